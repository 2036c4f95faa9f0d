"""SQLAlchemy's and SQLModel's models, and Alembic's revisions."""

from pathlib import Path

from idlint.read.code.python.search import PythonSearch
from idlint.read.scripts import SchemaSource
from idlint.read.selection import Selector


def find(selector: Selector, top: Path) -> list[SchemaSource]:
    search = PythonSearch(selector.project, top)
    has_revisions = any(
        "/versions/" in f"/{name}" and name.endswith(".py") for name in search.project.files()
    )
    if not has_revisions and not search.having(b"import", b"sqlalchemy", b"sqlmodel", b"alembic"):
        return []
    from idlint.read.code.python.sqlalchemy.project import sqlalchemy_schemas

    return list(sqlalchemy_schemas(search, selector.dialect))
