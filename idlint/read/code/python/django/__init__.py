"""Django's models as tables, with what only its migrations know."""
