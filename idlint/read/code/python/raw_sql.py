"""The SQL that a migration runs between its framework's operations, applied to the same tables.

It cannot be left to the replay: a later operation may change, or drop, what the statement made.
"""

import re

from idlint.model.location import HOLE, Location
from idlint.read.code.description import UnfollowedError
from idlint.read.code.python.database import ColumnState, DatabaseState, TableState
from idlint.read.code.tables import ModelKey, ModelReference, Sql
from idlint.read.statements import split
from idlint.sql.tokens import Token, TokenKind, closing, split_commas, text_of, tokenize

_KEPT = ("VIEW", "TRIGGER", "VIRTUAL", "FUNCTION", "PROCEDURE")
_KINDS = ("TABLE", "INDEX", *_KEPT)
_CONSTRAINTS = ("CONSTRAINT", "PRIMARY", "UNIQUE", "FOREIGN", "CHECK", "KEY", "INDEX", "EXCLUDE")
_AFTER_TYPE = {
    *_CONSTRAINTS,
    "NOT",
    "NULL",
    "DEFAULT",
    "REFERENCES",
    "COLLATE",
    "GENERATED",
    "AS",
    "AUTO_INCREMENT",
}
#: Changes of a table that touch none of its columns and keys.
_IDLE = ("OWNER", "ENABLE", "DISABLE", "FORCE", "VALIDATE", "SET", "RESET", "REPLICA", "CONVERT", "CLUSTER")
_UNREAD = "this SQL changes the table in a way that is not followed"


def execute(database: DatabaseState, sql: str, place: Location) -> None:
    for statement in split(sql, place.path, database.dialect):
        if statement.text and not statement.holds_data:
            _Change(database, statement.text, place).apply()


class _Change:
    def __init__(self, database: DatabaseState, sql: str, place: Location) -> None:
        self.database, self.sql, self.place = database, sql, place
        self.rest = tokenize(sql, database.dialect)

    def apply(self) -> None:
        words = [token.word for token in self.rest[:6]]
        kind = next((word for word in words if word in _KINDS), "")
        if not words or "TEMP" in words[:2] or "TEMPORARY" in words[:2]:
            return
        if words[0] in ("CREATE", "ALTER", "DROP") and kind:
            del self.rest[: words.index(kind) + 1]
            self._take("TABLE"), self._take("CONCURRENTLY")
            is_guarded = self._take("IF NOT EXISTS") or self._take("IF EXISTS")
            self._take("ONLY")
            if HOLE in self.sql and kind not in _KEPT:
                self._doubt()
            elif kind == "INDEX":
                self._index(words[0], is_unique="UNIQUE" in words[:2])
            elif kind == "TABLE":
                self._table(words[0], is_guarded)
            elif words[0] == "DROP":
                self.database.objects.pop(self._name(), None)
            elif words[0] == "CREATE" and HOLE not in self.sql:
                self.database.objects[self._name()] = self.sql, self.place
        elif HOLE in self.rest[0].text or words[0] in ("DO", "RENAME"):
            self._doubt()

    def _doubt(self) -> None:
        reason = "this SQL is built at run time" if HOLE in self.sql else _UNREAD
        subject = r"(?i)\b(?:TABLE(?: IF(?: NOT)? EXISTS)?(?: ONLY)?|INDEX\b.{0,200}?\bON)\s+\W?([\w█.]+)"
        names = re.findall(subject, " ".join(self.sql.split()))
        if any(HOLE in name for name in names) or (not names and not re.match(r"(?i)DO\b", self.sql)):
            self.database.doubts[self.place] = reason
        for name in (name for name in names if HOLE not in name):
            self.database.table(name.removeprefix("public."), self.place).doubts[self.place] = reason

    def _take(self, words: str) -> bool:
        wanted = words.split()
        if found := [token.word for token in self.rest[: len(wanted)]] == wanted:
            del self.rest[: len(wanted)]
        return found

    def _peek(self) -> str:
        return self.rest[0].word if self.rest else ""

    def _spelt(self, token: Token) -> str:
        return token.name.lower() if token.word and self.database.dialect.engine.lowers_names else token.name

    def _name(self) -> str:
        name = self._spelt(self.rest.pop(0))
        return f"{name}.{self._name()}".removeprefix("public.") if self._take(".") else name

    def _list(self) -> list[list[Token]]:
        if self._peek() != "(":
            raise UnfollowedError(_UNREAD)
        end = closing(self.rest, 0)
        items, self.rest = split_commas(self.rest[1:end]), self.rest[end + 1 :]
        return items

    def _terms(self) -> list[str | Sql]:
        return [self._spelt(t[0]) if len(t) == 1 else Sql(text_of(self.sql, t)) for t in self._list()]

    def _until(self, words: set[str]) -> str:
        end = 0
        while end < len(self.rest) and self.rest[end].word not in words:
            end = closing(self.rest, end) + 1
        text, self.rest = text_of(self.sql, self.rest[:end]), self.rest[end:]
        return text

    def _index(self, verb: str, *, is_unique: bool) -> None:
        name = "" if self._peek() == "ON" else self._name().rpartition(".")[2]
        if verb == "DROP":
            for each in (name, *(self._spelt(item[-1]) for item in split_commas(self.rest))):
                self.database.drop_index(each)
        elif verb == "ALTER" and self._take("RENAME TO"):
            new = self._name()
            for key in (k for table in self.database.named.values() for k in table.keys if k.name == name):
                key.name = new
        elif verb == "CREATE" and self._take("ON"):
            self._take("ONLY")
            table = self.database.table(self._name(), self.place)
            with table.following(self.place):
                using = self._name() if self._take("USING") else ""
                key = ModelKey(self._terms(), self.place, "UNIQUE " * is_unique + "INDEX", name, using)
                key.clauses = self._until({"WHERE"})
                key.where = text_of(self.sql, self.rest[1:])
                self.database.add_key(table, key)

    def _table(self, verb: str, is_guarded: bool) -> None:
        name, database = self._name(), self.database
        if verb == "DROP":
            for each in (name, *(self._spelt(item[0]) for item in split_commas(self.rest))):
                database.drop(each)
                database.objects.pop(each, None)
        elif verb == "ALTER":
            table = database.table(name, self.place)
            for action in split_commas(self.rest):
                self.rest = action
                with table.following(self.place):
                    self._alter(table)
        elif not (is_guarded and name in database.named and database.named[name].columns):
            table = database.create(name, self.place)
            with table.following(self.place):
                items = self._list()
                table.options = text_of(self.sql, self.rest)
                for item in items:
                    self.rest = item
                    self._add(table)

    def _alter(self, table: TableState) -> None:
        if self._take("ADD"):
            self._take("COLUMN")
            if not (self._take("IF NOT EXISTS") and self.rest[0].name in table.columns):
                self._add(table)
        elif self._take("RENAME TO"):
            self.database.rename(table, self._name())
        elif self._take("RENAME CONSTRAINT"):
            old, _, new = self._name(), self._take("TO"), self._name()
            for each in (*table.keys, *table.references):
                if isinstance(each, ModelKey | ModelReference) and each.name == old:
                    each.name = new
        elif self._take("RENAME"):
            _, old, _, new = self._take("COLUMN"), self._name(), self._take("TO"), self._name()
            self.database.rename_column(table, old, new)
        elif self._take("DROP"):
            self._drop(table)
        elif self._take("ALTER"):
            self._take("COLUMN")
            self._alter_column(table.column(self._name()))
        elif self._peek() not in _IDLE:
            raise UnfollowedError(_UNREAD)

    def _drop(self, table: TableState) -> None:
        is_constraint = any(self._take(words) for words in ("CONSTRAINT", "FOREIGN KEY", "INDEX", "KEY"))
        self._take("COLUMN")
        is_guarded, name = self._take("IF EXISTS") or table.is_partial, self._name()
        if is_constraint and not table.drop_constraint(name) and not is_guarded:
            raise UnfollowedError(f"no constraint {name} of {table.name} was found")
        if not is_constraint and (name in table.columns or not is_guarded):
            table.drop_column(name)

    def _alter_column(self, column: ColumnState) -> None:
        if self._take("TYPE") or self._take("SET DATA TYPE"):
            column.type = self._until({"USING", "COLLATE"})
        elif (is_set := self._take("SET NOT NULL")) or self._take("DROP NOT NULL"):
            column.not_null = is_set
        elif self._take("SET DEFAULT") or self._take("DROP DEFAULT"):
            column.default = text_of(self.sql, self.rest)
        elif not (self._take("SET STATISTICS") or self._take("SET STORAGE")):
            raise UnfollowedError(_UNREAD)

    def _add(self, table: TableState) -> None:
        is_named_key = self._peek() in ("KEY", "INDEX") and not self.database.dialect.engine.indexes_prefixes
        if self._peek() in _CONSTRAINTS and not is_named_key:
            self._constraint(table, None)
            return
        if self.rest[0].kind not in (TokenKind.WORD, TokenKind.QUOTED) or self._peek() == "LIKE":
            raise UnfollowedError(_UNREAD)
        column = ColumnState(self._name(), self._until(_AFTER_TYPE), self.place)
        table.columns[column.name] = column
        while self.rest:
            if self._take("NOT NULL"):
                column.not_null = True
            elif self._peek() in ("CONSTRAINT", "PRIMARY", "UNIQUE", "CHECK", "REFERENCES"):
                self._constraint(table, column.name)
            elif self._take("AUTOINCREMENT"):
                table.never_reuses_ids = True
            elif self._take("DEFAULT"):
                column.default = self._until(_AFTER_TYPE) or ("NULL" if self._take("NULL") else "")
            elif not self._take("NULL"):
                column.clauses += f" {self.rest.pop(0).text} {self._until(_AFTER_TYPE - {'DEFAULT'})}"

    def _constraint(self, table: TableState, column: str | None) -> None:
        name = self._name() if self._take("CONSTRAINT") else ""
        kind = next((k for k in ("PRIMARY KEY", "UNIQUE", "KEY", "INDEX") if self._take(k)), "")
        if kind:
            if not column and self._peek() != "(":
                self._take("KEY"), self._take("INDEX")
                name = name if self._peek() == "(" else self._name()
            terms: list[str | Sql] = [column] if column else self._terms()
            self.database.add_key(
                table, ModelKey(terms, self.place, "INDEX" if kind == "KEY" else kind, name)
            )
            self._take("ASC")
        elif self._take("CHECK"):
            table.checks.append((name, text_of(self.sql, self._list()[0]), self.place))
        elif column or self._take("FOREIGN KEY"):
            columns = [column] if column else [str(term) for term in self._terms()]
            _, parent = self._take("REFERENCES"), self._name()
            targets = [str(term) for term in self._terms()] if self._peek() == "(" else []
            action = r"(?i)(?:\s*(?:ON \w+ (?:SET |NO )?\w+|(?:NOT )?DEFERRABLE|INITIALLY \w+))*"
            clauses = re.findall(action, " ".join(token.text for token in self.rest))[0]
            del self.rest[: len(clauses.split())]
            self.database.add_reference(
                table, ModelReference(columns, parent, targets, self.place, clauses, name)
            )
        else:
            raise UnfollowedError(_UNREAD)
