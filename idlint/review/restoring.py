"""Putting back into a migration's file what its rebuild forgot."""

from idlint.edit.sqlite.text import add_constraint, outline
from idlint.engine.process import Worker
from idlint.model.finding import Repair
from idlint.model.review import ReviewedMigration
from idlint.model.schema import ForeignKey, Index, Origin, SchemaObject, Table, fold
from idlint.read.project import Project
from idlint.review.intent import Droppable
from idlint.review.lost_objects import CarelessRebuild, is_separate
from idlint.review.rehearsal import is_harmless
from idlint.review.rewriting import MigrationFile
from idlint.sql.names import identifier
from idlint.sql.outline import outline_table
from idlint.sql.tokens import text_of


def restoring(
    project: Project, migration: ReviewedMigration, rebuild: CarelessRebuild, worker: Worker
) -> Repair | None:
    """The migration with what it forgot. None unless that can be written in, and then does no harm."""
    revision, creating, file = migration.revision, rebuild.creating, MigrationFile(project, migration)
    added = [item.sql for item in rebuild.lost if isinstance(item, Index | SchemaObject) and item.sql]
    inline = [item for item in rebuild.lost if not is_separate(item)]
    if inline and outline_table(creating.text) is None:
        return None
    table = creating.text
    for item in inline:
        table = add_constraint(table, _clause(item, rebuild))
    repaired = file.rewritten({creating: [table]} if inline else {}, {rebuild.last: added})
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
    return file.repair(repaired, advice)


def _clause(item: Droppable, rebuild: CarelessRebuild) -> str:
    """A lost key or CHECK, written as a table constraint."""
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
    """A foreign key's clause as the old table had it, so that DEFERRABLE and the like are kept."""
    written = outline(table.sql)
    for clause in written.constraints:
        if clause.keyword == "FOREIGN" and list(map(fold, clause.columns)) == list(map(fold, key.columns)):
            return text_of(table.sql, clause.tokens)
    references = next(c for c in written.column(key.columns[0]).clauses if c.keyword == "REFERENCES")
    return f"FOREIGN KEY ({identifier(key.columns[0])}) {text_of(table.sql, references.body)}"
