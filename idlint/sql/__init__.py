"""SQL as text: tokens, names, and the outline of a SQLite CREATE TABLE. Nothing here runs it."""
