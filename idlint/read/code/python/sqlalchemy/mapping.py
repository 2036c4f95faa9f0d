"""Which classes and calls SQLAlchemy makes tables of, and whose `MetaData` each belongs to."""

import re

from idlint.read.code.python.program import PythonProgram
from idlint.read.code.python.sqlalchemy.tables import COLUMNS
from idlint.read.code.python.values import (
    Dotted,
    ExternalName,
    PyCall,
    PyClass,
    Value,
    label,
    package,
    truth,
)

_PACKAGES = ("sqlalchemy", "sqlmodel", "flask_sqlalchemy")
_ROOTS = ("DeclarativeBase", "DeclarativeBaseNoMeta")
_DECORATORS = ("mapped", "mapped_as_dataclass")
#: Bases from libraries that bring no column.
PLAIN_BASES = (
    *(*_ROOTS, "declarative_base", "generate_base", "Model", "SQLModel", "MappedAsDataclass", "AsyncAttrs"),
    *(
        "object",
        "Generic",
        "ABC",
        "Protocol",
        "BaseModel",
        "UserMixin",
        "AnonymousUserMixin",
        "SerializerMixin",
    ),
)
_SQLMODEL = ExternalName("SQLModel")


def is_table(value: Value) -> bool:
    return isinstance(value, PyCall) and label(value) == "Table" and package(value) in _PACKAGES


def owners_of(program: PythonProgram, value: Value) -> list[Value]:
    """What leads from a model to its `MetaData`, which comes last if it is written anywhere."""
    found = [value]
    while len(found) < 20 and (step := _towards_metadata(program, found[-1])) is not None:
        found.append(step)
    return found


def _towards_metadata(program: PythonProgram, value: Value) -> Value:
    if isinstance(value, PyClass):
        if own := next(
            filter(
                None,
                (value.get(n) for n in ("metadata", "registry") if isinstance(value.get(n), PyCall | Dotted)),
            ),
            None,
        ):
            return own
        if any(label(base) in _ROOTS for base in value.bases):
            return None
        bases = [*filter(_is_mapping, value.decorators), *filter(_leads_to_root, value.bases)]
        return next(iter(bases), ExternalName(package(value)))
    if label(value) == "SQLModel" and package(value) == "sqlmodel":
        return program.stored.get(Dotted(value, "metadata"), _SQLMODEL)
    if isinstance(value, Dotted):
        return value.owner if value.name in ("metadata", "Model", "Table", "registry", *_DECORATORS) else None
    if isinstance(value, PyCall) and label(value) in ("generate_base", *_DECORATORS):
        return value.callee.owner
    if isinstance(value, PyCall) and label(value) != "MetaData":
        base = value.kwargs.get("model_class")
        return value.kwargs.get("metadata") or (
            base if isinstance(base, PyClass) and _leads_to_root(base) else None
        )
    return None


def _is_mapping(decorator: Value) -> bool:
    return label(decorator) in (*_DECORATORS, "as_declarative") and package(decorator) == "sqlalchemy"


def _leads_to_root(base: Value) -> bool:
    if isinstance(base, PyClass):
        return any(map(_is_mapping, base.decorators)) or any(map(_leads_to_root, base.bases))
    return package(base) in _PACKAGES and label(base) in (
        *_ROOTS,
        "declarative_base",
        "generate_base",
        "Model",
        "SQLModel",
    )


def may_be_mapped(made: PyClass) -> bool:
    if truth(made.scope.names.get("__abstract__")) or any(label(base) in _ROOTS for base in made.bases):
        return False
    if any(label(base) == "SQLModel" for base in made.foreign_bases):
        return made.keywords.get("table") is True
    if any(label(each) in _DECORATORS and _is_mapping(each) for each in made.decorators):
        return True
    has_stranger = any(
        label(base) not in PLAIN_BASES or label(base) == "Model" for base in made.foreign_bases
    )
    has_columns = any(label(value) in COLUMNS for value in made.scope.names.values())
    return any(map(_leads_to_root, made.bases)) or (
        has_stranger and has_columns and "__tablename__" in made.scope.names
    )


def default_name(made: PyClass) -> str | None:
    if "table" in made.keywords:
        return made.name.lower()
    if any(label(base) == "Model" for base in made.foreign_bases):
        return re.sub(r"((?<=[a-z0-9])[A-Z]|(?!^)[A-Z](?=[a-z]))", r"_\1", made.name).lower().lstrip("_")
    return None
