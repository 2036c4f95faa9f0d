"""Drizzle: its table definitions, and the DDL that drizzle-kit makes of them."""
