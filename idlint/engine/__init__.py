"""The database engines, each behind a sandbox, and the rows that fill them."""
