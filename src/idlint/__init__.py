"""idlint: a schema linter that measures its advice and rehearses its migrations."""

__version__ = "0.1.0"
