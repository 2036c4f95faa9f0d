"""Finding out what a user's migration does: how it is run, and what is lost when it runs."""
