"""SQLAlchemy's and SQLModel's models as tables, and Alembic's revisions as changes to them."""
