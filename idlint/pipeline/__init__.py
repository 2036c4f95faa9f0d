"""The steps from paths to a result, in order. `idlint` re-exports the public functions."""
