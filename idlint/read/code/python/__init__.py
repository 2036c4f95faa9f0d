"""Schemas in Python: Django, SQLAlchemy, SQLModel and Alembic.

`program.py` works out what names stand for, from the syntax alone. A call that leaves the project is only
noted, with its arguments, and the packages for the frameworks make tables of those notes.
"""
