"""Scripts that make proposals true in a live database, their rehearsal, and their place in a project."""
