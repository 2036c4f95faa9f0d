"""What a migration does: how it changes a schema, and what is lost when its statements are run on rows."""
