"""Bytes: open files, maps, compressed streams, the cache and durable writes."""
