"""Scripts that make proposals true in a live database, and their place in a project."""
