"""Reads SQLite by letting SQLite run the statements, in a sandbox, and asking it what they made."""
