"""Turns datasets into files, and keeps those files safe."""
