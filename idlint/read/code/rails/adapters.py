"""Which adapter a Rails schema is for, and the types that each adapter gives to columns."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from idlint.model.engine import Dialect
from idlint.read.dialects import named_in
from idlint.read.drivers import drivers_in
from idlint.read.project import Project

#: What only one adapter's dumper writes.
_DUMPED = {
    Dialect.SQLITE: r"(?m)^\s*create_virtual_table\b",
    Dialect.MYSQL: r"(?m)^\s*create_table .*(?:charset: |ENGINE=)",
    Dialect.POSTGRES: r"(?m)^\s*(?:enable_extension|create_enum)\b",
}
_OWN_TYPE = r"""(\w+)(?::|\] *=) *\{ *name: *["']([^"']+)["'](?:, *limit: *(\d+))?"""
_MYSQL_SIZES = ((2**8, "tiny"), (2**16, ""), (2**24, "medium"), (2**32, "long"))


@dataclass(frozen=True, slots=True)
class Adapter:
    #: The default primary key's type, and the clause with which a key of any integer type counts.
    key: str
    counts: str
    #: A name that is missing here is passed on as it is, as Active Record does.
    types: Mapping[str, str]
    #: Integer types by the most bytes that they hold. Without these, the limit goes in parentheses.
    integers: tuple[tuple[int, str], ...] = ()
    #: The types that take a `limit` in parentheses; None for all.
    limited: tuple[str, ...] | None = None
    #: Text and blobs come in sizes.
    has_sizes: bool = False

    def type(self, kind: str, options: Mapping[str, Any], own: Mapping[str, str]) -> str:
        name, limit = own.get(kind) or self.types.get(kind, kind), options.get("limit")
        if kind == "integer" and self.integers:
            name = next(name for most, name in self.integers if (limit or 4) <= most)
        elif self.has_sizes and name in ("text", "blob"):
            sizes = (size for most, size in _MYSQL_SIZES if (limit or 2**15) < most)
            is_short = kind == "binary" and limit and limit < 2**12
            name = f"varbinary({limit})" if is_short else f"{options.get('size') or next(sizes)}{name}"
        elif (precision := options.get("precision")) is not None:
            scale = f",{options['scale']}" if options.get("scale") is not None else ""
            name += f"({precision}{scale})"
        elif limit and (self.limited is None or kind in self.limited):
            name = f"{name.partition('(')[0]}({limit})"
        return name + " unsigned" * bool(options.get("unsigned")) + "[]" * bool(options.get("array"))


ADAPTERS = {
    Dialect.SQLITE: Adapter("integer", "PRIMARY KEY AUTOINCREMENT", {"string": "varchar", "binary": "blob"}),
    Dialect.MYSQL: Adapter(
        "bigint",
        "AUTO_INCREMENT PRIMARY KEY",
        {"string": "varchar(255)", "binary": "blob", "boolean": "tinyint(1)"},
        ((1, "tinyint"), (2, "smallint"), (3, "mediumint"), (4, "int"), (8, "bigint")),
        limited=("string", "float"),
        has_sizes=True,
    ),
    Dialect.POSTGRES: Adapter(
        "bigint",
        "PRIMARY KEY",
        {
            "string": "character varying",
            "binary": "bytea",
            "datetime": "timestamp",
            "bit_varying": "bit varying",
            "st_point": "geometry",
        },
        ((2, "smallint"), (4, "integer"), (8, "bigint")),
        limited=("string", "bit", "bit_varying", "vector"),
    ),
}


def written_for(name: str, text: str) -> Dialect | None:
    """The engine that a schema file shows by itself."""
    dumped = (dialect for dialect, sign in _DUMPED.items() if re.search(sign, text))
    return next(dumped, None) or named_in(Path(name).name)


def configured(project: Project, name: str) -> Dialect | None:
    """The engine of a schema file's database in `database.yml`, else the Gemfile's only driver."""
    root, file = _root(project, name), Path(name).name
    database = file.removesuffix("schema.rb").rstrip("_") or "primary"
    texts = [re.sub(r"(?m)^\s*#.*", "", project.read_hints(p)) for p in sorted(root.glob("config/database*"))]
    for text in texts:
        production = _block(text, "production:")
        own = _block(production, rf"{re.escape(database)}:") or production
        if found := _only(_adapters(text, own)):
            return found
    gems = re.findall(r"(?m)^\s*gem .*", project.read_hints(root / "Gemfile"))
    return _only(" ".join(re.findall(r"adapter:.*", "\n".join(texts)))) or _only(" ".join(gems))


def own_types(project: Project, name: str, dialect: Dialect) -> dict[str, str]:
    """The column types that the application's initializers add to an adapter."""
    found = {}
    for text in _initializers(project, name):
        for match in re.finditer(_OWN_TYPE, text):
            # The adapter is named on the same line, or by the module that patches it.
            lines = text[: match.start()].split("\n")
            heads = [lines[-1], *(line for line in lines[::-1] if re.match(r"\s*(?:module|class) ", line))]
            if next(filter(None, map(_only, heads[:2])), dialect) is dialect:
                found[match[1]] = match[2] + (f"({match[3]})" if match[3] else "")
    return found


def _initializers(project: Project, name: str) -> Iterator[str]:
    for path in sorted(_root(project, name).glob("config/initializers/**/*.rb")):
        if "native_database_types" in (text := project.read_hints(path)).lower():
            yield text


def _root(project: Project, name: str) -> Path:
    folder = project.path(name).parent
    return next((each for each in project.upwards(folder) if (each / "config").is_dir()), folder.parent)


def _block(text: str, heading: str) -> str:
    """The lines of YAML that are indented under a heading."""
    match = re.search(rf"(?m)^( *){heading}.*\n((?:\1 +.*\n?|\n)*)", text)
    return match[2] if match else ""


def _adapters(text: str, block: str) -> str:
    """What names the adapter in a block, or else in the blocks that it takes in."""
    for _ in range(4):
        if lines := [line for line in re.findall(r"(?:adapter|url):.*", block) if _only(line)]:
            return " ".join(lines)
        block = "".join(
            _block(text, rf"\w+: *&{anchor}\b") for anchor in set(re.findall(r"<<: *\*(\w+)", block))
        )
    return ""


def _only(text: str) -> Dialect | None:
    found = drivers_in(text)
    return found[0] if len(found) == 1 else None
