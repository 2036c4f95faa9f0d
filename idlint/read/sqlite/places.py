"""What SQLite does not remember: where each part of the schema was written, and its annotations."""

from dataclasses import dataclass, field, replace
from itertools import pairwise

from idlint.model.evidence import Annotation
from idlint.model.location import Location
from idlint.model.schema import fold
from idlint.read import annotations
from idlint.read.statements import Statement
from idlint.sql.opening import Opening
from idlint.sql.outline import ColumnOutline, outline_column, outline_table
from idlint.sql.tokens import Token


@dataclass(slots=True)
class TablePlaces:
    """Where a table, its columns and its keys were written. Names are folded."""

    location: Location
    columns: dict[str, Location] = field(default_factory=dict)
    #: By PRIMARY, UNIQUE or FOREIGN, and the key's columns.
    keys: dict[tuple[str, tuple[str, ...]], Location] = field(default_factory=dict)
    annotations: tuple[Annotation, ...] = ()
    complete: bool = True
    first_insert: Location | None = None
    #: INSERT ... VALUES statements, run or not, and the characters in those that were run.
    inserts: int = 0
    inserted_text: int = 0

    def column(self, name: str) -> Location:
        return self.columns.get(fold(name), self.location)

    def key(self, keyword: str, columns: tuple[str, ...]) -> Location:
        return self.keys.get((keyword, tuple(map(fold, columns))), self.column(columns[0]))


class SchemaPlaces:
    """The place of each table, index, view and trigger, kept up to date as SQLite accepts statements."""

    def __init__(self) -> None:
        self.tables: dict[str, TablePlaces] = {}
        #: Indexes, views and virtual tables share one namespace, and triggers have their own.
        self.objects: dict[str, Location] = {}
        self.triggers: dict[str, Location] = {}
        self.strays: list[Annotation] = []
        #: Tables that gave up their name in this file. One that takes the name is their rebuild.
        self._departed: dict[str, TablePlaces] = {}

    def find(self, table: str | None) -> TablePlaces | None:
        return self.tables.get(fold(table)) if table is not None else None

    def begin_file(self) -> None:
        self._departed.clear()

    def record(self, statement: Statement, head: Opening) -> None:
        """Take note of a statement that changed the schema."""
        name, table = head.name, self.find(head.own_table)
        if head.subject is None:
            return
        if (head.verb, head.noun) == ("CREATE", "TABLE"):
            self._arrive(name, _created(statement, head.subject))
        elif head.verb == "ALTER" and table:
            self._alter(statement, head, table)
        elif head.verb == "ALTER" and name in self.objects:
            self.objects[head.new_name] = self.objects.pop(name)
        elif head.verb == "CREATE":
            places = self.triggers if head.noun == "TRIGGER" else self.objects
            places[name] = statement.place(head.subject)
            self.annotate(statement, head)
        else:
            if table:
                self._departed[name] = self.tables.pop(name)
            self.strays += annotations.annotate(statement)

    def redefine(self, statement: Statement, head: Opening, column: ColumnOutline) -> None:
        if table := self.find(head.own_table):
            _define(table, statement, (column,))

    def annotate(self, statement: Statement, head: Opening) -> None:
        """Keep the annotations of a statement that defines no column."""
        if not statement.comments:
            return
        lines = [Location(comment.location.path, comment.target_line) for comment in statement.comments]
        index = head.subject if head.noun == "INDEX" else None
        found = annotations.annotate(statement, indexes=[(index.name, at) for at in lines if index])
        if table := self.find(head.own_table):
            table.annotations += found
        else:
            self.strays += found

    def _arrive(self, name: str, table: TablePlaces) -> None:
        if old := self._departed.pop(name, None):
            table.annotations = annotations.carry(old.annotations, table.annotations, table.columns)
            table.first_insert = old.first_insert or table.first_insert
        self.tables[name] = table

    def _alter(self, statement: Statement, head: Opening, table: TablePlaces) -> None:
        action, *rest = [token for token in statement.tokens() if token.start >= head.rest[0].start]
        is_constraint = rest[0].word in ("CONSTRAINT", "CHECK")
        rest = rest[1:] if rest[0].word == "COLUMN" and len(rest) > 1 else rest
        column = fold(rest[0].name)
        if action.word == "ADD" and not is_constraint:
            _define(table, statement, (outline_column(rest),))
            return
        if action.word == "RENAME" and rest[0].word == "TO":
            self._departed[head.name] = replace(self.tables.pop(head.name))
            self._arrive(fold(rest[1].name), table)
        elif action.word == "RENAME":
            column = fold(rest[-1].name)
            _rename_column(table, fold(rest[0].name), column)
        elif action.word == "DROP" and not is_constraint:
            table.columns.pop(column, None)
            table.keys = {key: place for key, place in table.keys.items() if column not in key[1]}
            table.annotations = annotations.keep_columns(table.annotations, table.columns)
        named = [(column, statement.place(rest[0]))] if column in table.columns else []
        table.annotations += annotations.annotate(statement, named)


def _created(statement: Statement, name: Token) -> TablePlaces:
    table = TablePlaces(statement.place(name))
    outline = outline_table(statement.text)
    _define(table, statement, outline.columns if outline else ())
    for clause in outline.constraints if outline else ():
        if clause.keyword in ("PRIMARY", "UNIQUE", "FOREIGN"):
            place = statement.place(clause.tokens[0], clause.tokens[-1])
            table.keys.setdefault((clause.keyword, tuple(map(fold, clause.columns))), place)
    return table


def _define(table: TablePlaces, statement: Statement, columns: tuple[ColumnOutline, ...]) -> None:
    for column in columns:
        table.columns[fold(column.name)] = statement.place(column.tokens[0])
    if statement.comments:
        # A definition may run over several lines, and a comment may stand on any of them.
        places = [(fold(c.name), statement.place(t)) for c in columns for t in _line_starts(statement, c)]
        table.annotations += annotations.annotate(statement, places)


def _line_starts(statement: Statement, column: ColumnOutline) -> list[Token]:
    """The column's first token on each of its lines."""
    later = (b for a, b in pairwise(column.tokens) if "\n" in statement.text[a.start : b.start])
    return [column.tokens[0], *later]


def _rename_column(table: TablePlaces, old: str, new: str) -> None:
    table.columns[new] = table.columns.pop(old, table.location)
    table.keys = {
        (keyword, tuple(new if name == old else name for name in columns)): place
        for (keyword, columns), place in table.keys.items()
    }
    table.annotations = annotations.rename_column(table.annotations, old, new)
