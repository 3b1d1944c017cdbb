"""Byte layouts: the npy header, TFRecord framing, Example messages and the manifest."""
