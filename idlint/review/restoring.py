"""Putting back into a migration's file what its rebuild forgot."""

import re

from idlint.edit.sqlite.text import add_constraint, outline
from idlint.engine.process import Worker
from idlint.model.finding import Repair
from idlint.model.layout import Runner
from idlint.model.review import ReviewedMigration
from idlint.model.schema import ForeignKey, Index, Origin, SchemaObject, Table, fold
from idlint.read.project import Project
from idlint.review.intent import Droppable
from idlint.review.lost_objects import CarelessRebuild, is_separate
from idlint.review.rehearsal import is_harmless
from idlint.review.runner.conventions import CONVENTIONS
from idlint.sql.names import identifier
from idlint.sql.outline import outline_table
from idlint.sql.tokens import text_of


def restoring(
    project: Project, migration: ReviewedMigration, rebuild: CarelessRebuild, worker: Worker
) -> Repair | None:
    """None unless the file can be edited safely, and then runs on generated rows without harm."""
    revision, creating = migration.revision, rebuild.creating
    if revision.before.layout.is_code:
        return None
    current = project.read_hints(project.path(revision.path))
    added = [item.sql for item in rebuild.lost if isinstance(item, Index | SchemaObject) and item.sql]
    inline = [item for item in rebuild.lost if not is_separate(item)]
    # A template's statements differ from its text.
    if rebuild.last.text not in current or (inline and current.count(creating.text) != 1):
        return None
    if inline and outline_table(creating.text) is None:
        return None
    table = creating.text
    for item in inline:
        table = add_constraint(table, _clause(item, rebuild))
    repaired = _inserted(current, rebuild.last.location.end_line, added, revision.before.layout.runner)
    statements = []
    for statement in revision.up:
        statements += [
            table if statement is creating else statement.text,
            *added * (statement is rebuild.last),
        ]
    if repaired is None or not is_harmless(worker, revision, migration.setup, statements):
        return None
    them = "it" if len(rebuild.lost) == 1 else "them"
    advice = f"Give {them} to the new table; rehearsed on generated rows, with nothing lost."
    return Repair(revision.path, current, repaired.replace(creating.text, table, 1), advice)


def _inserted(text: str, after_line: int, statements: list[str], runner: Runner) -> str | None:
    if not statements:
        return text
    lines = text.split("\n")
    head, tail = "\n".join(lines[:after_line]), "".join(f"\n{line}" for line in lines[after_line:])
    if not re.search(r";\s*(?:--.*)?$", lines[after_line - 1]):
        return None
    marks = CONVENTIONS[runner]
    for sql in statements:
        if cut := marks.separator:
            head += f"\n{sql};{cut}" if head.endswith(cut) else f"\n{cut}\n{sql};"
        elif marks.begin and ";" in sql and head.rfind(marks.begin) <= head.rfind(marks.end):
            head += f"\n{marks.begin}\n{sql};\n{marks.end}"
        else:
            head += f"\n{sql};"
    # Drizzle would send what follows its last breakpoint, even if that is nothing.
    return (head if tail.strip() else head.removesuffix(marks.separator)) + tail


def _clause(item: Droppable, rebuild: CarelessRebuild) -> str:
    """It, as a table constraint."""
    if isinstance(item, ForeignKey):
        return _foreign_key(item, rebuild.pair.old)
    if isinstance(item, Index):
        is_primary = item.origin is Origin.PRIMARY_KEY and not rebuild.pair.new.primary_key
        terms = (
            identifier(part.column or "")
            + (f" COLLATE {identifier(part.collation)}" if part.collation else "")
            for part in item.parts
        )
        return f"{'PRIMARY KEY' if is_primary else 'UNIQUE'} ({', '.join(terms)})"
    return f"CHECK ({item})"


def _foreign_key(key: ForeignKey, table: Table) -> str:
    """In the user's own words, which may defer it."""
    written = outline(table.sql)
    for clause in written.constraints:
        if clause.keyword == "FOREIGN" and list(map(fold, clause.columns)) == list(map(fold, key.columns)):
            return text_of(table.sql, clause.tokens)
    references = next(c for c in written.column(key.columns[0]).clauses if c.keyword == "REFERENCES")
    return f"FOREIGN KEY ({identifier(key.columns[0])}) {text_of(table.sql, references.body)}"
