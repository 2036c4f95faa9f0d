"""Rails: `schema.rb`, and the DDL that Active Record makes of it."""
