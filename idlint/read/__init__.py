"""Paths in, Schemas out: discovery, migration layouts, and a reader for each dialect."""
