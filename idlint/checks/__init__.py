"""The rules: one module for each folder of `rules/`, and what they share."""
