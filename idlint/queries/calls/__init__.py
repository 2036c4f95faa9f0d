"""The calls of ORMs and query builders, each written as plain SQL."""
