"""EF Core: the model snapshot, and the DDL that a provider makes of it."""
