"""What the user tells idlint: the settings file and `idlint:` comments."""
