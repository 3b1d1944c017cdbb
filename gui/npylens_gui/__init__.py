"""The npylens window. It shows what core works out, and reads no data on the main thread."""
