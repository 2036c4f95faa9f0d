"""Applying a down migration after its up, and comparing the result with the schema before both."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from idlint.engine.process import Worker
from idlint.errors import IdlintError
from idlint.model.difference import Constraint, Difference
from idlint.model.history import Revision
from idlint.model.layout import Layout, Runner
from idlint.model.location import Location
from idlint.model.schema import ForeignKey, Index, ObjectKind, Origin, Schema
from idlint.read.project import Project
from idlint.read.reader import read
from idlint.read.scripts import SchemaSource, SqlFile, SqlScript, SqlText
from idlint.rehearse.compare import compare

_DOWN = "<down>"
_REFUSING = (
    r"(?i)\b(?:raise|signal|irreversible)\b|(?:cannot|can_?not|unable_to)_|not_(?:supported|reversible)"
)
_PARTIAL = (
    r"(?i)(?:--|/\*|#)[^\n]*\b(?:can\W?(?:no)?t|irreversible|intentional|on purpose|keep|leav|left|no-?op"
    r"|not (?:\w+ )?(?:support|drop|remov|restor|revers|recreat)|(?:do|does|is|wo)n\Wt)"
)


class Leftover(NamedTuple):
    """One way in which the schema after the down differs from that before the up."""

    table: str
    text: str
    #: It is a table or a column, and not a key, an index, a view or a trigger.
    is_structure: bool


def is_refused_on_purpose(revision: Revision[Schema]) -> bool:
    """Whether a down migration changes no schema, or stops itself."""
    ddl = [s for s in revision.down if re.match(r"(?i)create|alter|drop|rename", s.text)]
    stops = (
        s for s in revision.down if not re.match(r"(?is)create\b.*?\b(?:trigger|function|procedure)", s.text)
    )
    return not ddl or any(re.search(_REFUSING, statement.text) for statement in stops)


def is_said_to_be_partial(project: Project, revision: Revision[Schema]) -> bool:
    path = revision.down[0].location.path
    skipped = max((s.location.end_line for s in revision.up if s.location.path == path), default=0)
    lines = project.read_hints(project.path(path)).split("\n")[skipped:]
    return any(re.search(_PARTIAL, line[:1000]) for line in lines)


def undone(project: Project, revision: Revision[Schema], worker: Worker) -> Revision[Schema] | None:
    """The down migration as a revision of its own; None if the schema before it cannot be made again."""
    after, layout = revision.after, revision.after.layout
    scripts: list[SqlScript]
    if after.engine.is_embedded:
        pieces = [(f"{sql}\n;\n", place) for sql, place in _stored(after)]
        scripts = [SqlText.rendered(after.path, pieces)] if pieces else []
    elif layout.is_code:
        return None
    else:
        # A server's DDL, rendered from the model, would lack the names of some constraints.
        names = layout.files[: layout.files.index(revision.path) + 1]
        scripts = [SqlFile(name, project.path(name)) for name in names]
    # The body of a MySQL routine holds semicolons, and only its client has a delimiter of choice.
    end = (
        "$idlint$" if any(";" in s.text for s in revision.down) and after.engine.has_storage_engines else ";"
    )
    start = [(f"DELIMITER {end}\n", revision.down[0].location)] * (end != ";")
    scripts.append(
        SqlText.rendered(_DOWN, [*start, *((f"{s.text}\n{end}\n", s.location) for s in revision.down)])
    )
    series = Layout(Runner.NUMBERED, tuple(script.name for script in scripts))
    try:
        schema = read(
            SchemaSource(after.path, after.dialect, series, tuple(scripts)), frozenset({_DOWN}), worker
        )
    except IdlintError:
        return None
    [down] = schema.history
    return None if down.before.unchecked else replace(down, before=after, up=revision.down)


def _stored(schema: Schema) -> Iterator[tuple[str, Location]]:
    for table in schema.tables:
        yield table.sql, table.location
        yield from ((index.sql, index.location) for index in table.indexes if index.sql)
    yield from ((item.sql, item.location) for item in schema.objects)


def differences(before: Schema, undone: Schema) -> list[Leftover]:
    """How a schema differs from an earlier one, with tables and columns first."""
    return sorted(_differences(compare(before, undone)), key=lambda each: not each.is_structure)


def _differences(difference: Difference) -> Iterator[Leftover]:
    yield from (Leftover(t.name, f"the table {t.name} is left", True) for t in difference.added)
    yield from (Leftover(t.name, f"the table {t.name} is missing", True) for t in difference.dropped)
    for pair in difference.changed:
        yield from (Leftover(pair.name, f"{pair.name}.{name} is left", True) for name in pair.added)
        yield from (Leftover(pair.name, f"{pair.name}.{name} is missing", True) for name in pair.dropped)
        for name in pair.renulled:
            state = "is NOT NULL" if pair.new.column(name).not_null else "takes NULL"
            yield Leftover(pair.name, f"{pair.name}.{name} {state}", False)
        for items, state in ((pair.lost, "lacks"), (pair.gained, "has")):
            yield from (Leftover(pair.name, f"{pair.name} {state} {described(i)}", False) for i in items)
    # One whose text differs may well mean the same, so only its name is compared.
    was, now = ({(o.kind, o.name): o for o in s.objects} for s in (difference.before, difference.after))
    for kind, name in sorted(was.keys() ^ now.keys()):
        item, state = (was[kind, name], "missing") if (kind, name) in was else (now[kind, name], "left")
        yield Leftover(
            item.table if kind is ObjectKind.TRIGGER else "", f"the {kind} {name} is {state}", False
        )


def described(item: Constraint) -> str:
    """An index, key or CHECK in a few words, with its article."""
    if isinstance(item, ForeignKey):
        return f"the foreign key from ({', '.join(item.columns)}) to {item.parent}"
    if isinstance(item, Index):
        on = f"on ({', '.join(item.columns)})"
        if item.origin is Origin.STATEMENT:
            return f"the {'unique ' * item.unique}index {item.name} {on}"
        return (
            f"the {'primary' if item.origin is Origin.PRIMARY_KEY else 'unique'} key {on}"
            if item.unique
            else f"the index {on}"
        )
    text = " ".join(item.split())
    return f"the CHECK ({text if len(text) <= 60 else text[:57] + '...'})"
