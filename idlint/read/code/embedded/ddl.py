"""The statements of a string, with just enough of each to choose among them. The replay reads the rest."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from idlint.model.engine import Dialect
from idlint.model.location import HOLE
from idlint.read.code.embedded.purpose import Purpose
from idlint.read.splitter import Splitter
from idlint.source.names import pattern
from idlint.source.spliced import Spliced
from idlint.source.tree import Node
from idlint.sql.tokens import TokenKind, blanked, closing, split_commas, tokenize

_PART = rf"""(?:[\w${HOLE}]+|"[^"]+"|`[^`]+`|\[[^\]]+\]|'[^']+')"""
_NAME = rf"(?:if\s+(?:not\s+)?exists\s+)?(?:only\s+)?(?:{_PART}\.)?({_PART})"
_HEAD = (
    r"(create|alter|drop)\s+((?:(?:or\s+replace|unique|virtual|temp\w*|unlogged|materialized|fulltext)\s+)*)"
    rf"(\w+)\s+(?:concurrently\s+)?{_NAME}"
)
_KEY_WORDS = (
    r"(?:constraint|primary|unique|foreign|index|key|check|fulltext|default|not|identity|expression)\b"
)
#: What must follow the name. Without it the string is prose, such as "create table users failed".
_SHAPES = {
    ("create", "table"): rf"\s*(?:\(|{HOLE}|(?:as|using|like|partition\s+of)\b)",
    ("create", "index"): rf"\s*(?:{HOLE}|on\b|using\b|\S+\s*\(|\S+\s+using\b)",
    ("create", "view"): rf"\s*(?:\(|{HOLE}|as\b)",
    ("create", "trigger"): rf"\s*(?:{HOLE}|(?:before|after|instead|insert|update|delete)\b)",
    ("alter", "table"): (
        rf"\s*(?:{HOLE}|(?:add|drop|rename|alter|modify|change|set|enable|disable|force|owner|convert|engine"
        r"|validate|attach|detach|replica)\b)"
    ),
    ("drop", "table"): rf"\s*(?:$|,|{HOLE}|cascade|restrict)",
    ("drop", "index"): rf"\s*(?:$|,|{HOLE}|on\b|cascade|restrict)",
}


@dataclass(frozen=True, eq=False)
class Embedded:
    """One statement. Names are in lower case, with no quotes and no schema."""

    #: With its comments and its semicolon.
    sql: Spliced
    #: In lower case, with neither.
    code: str
    node: Node
    purpose: Purpose
    verb: str = ""
    kind: str = ""
    name: str = ""
    is_temporary: bool = False
    #: What follows its name.
    rest: str = field(default="", repr=False)

    @property
    def path(self) -> str:
        return self.node.file.path

    @property
    def creates_table(self) -> bool:
        return (self.verb, self.kind) == ("create", "table") and not self.is_temporary

    @cached_property
    def table(self) -> str:
        """The one that it makes, changes, indexes or watches."""
        if self.kind in ("index", "trigger") and self.verb == "create":
            on = pattern(rf"\bon\s+{_NAME}").search(self.code)
            return _bare(on[1]) if on else HOLE
        return self.name if self.kind == "table" else ""

    @cached_property
    def parents(self) -> set[str]:
        return set(map(_bare, pattern(rf"\b(?:references|partition\s+of)\s+{_NAME}").findall(self.rest)))

    @cached_property
    def columns(self) -> set[str]:
        """Those that it creates or adds."""
        if self.verb == "alter":
            return self._clauses("add")
        tokens = tokenize(self.rest) if self.kind == "table" and self.rest.lstrip().startswith("(") else []
        items = split_commas(tokens[1 : closing(tokens, 0)]) if tokens else []
        return {
            item[0].name
            for item in items
            if item[0].word not in ("CONSTRAINT", "PRIMARY", "FOREIGN", "UNIQUE", "CHECK")
        }

    @cached_property
    def dropped_columns(self) -> set[str]:
        return self._clauses("drop") if self.verb == "alter" else set()

    @cached_property
    def renamed(self) -> tuple[str, str] | None:
        """A column's old name and its new one. For the table itself the old one is empty."""
        found = pattern(rf"\s*rename\s+(?:(?:column\s+)?({_PART})\s+)??to\s+({_PART})").match(self.rest)
        return (_bare(found[1] or ""), _bare(found[2])) if found and self.kind == "table" else None

    @property
    def renames_table(self) -> bool:
        return self.renamed is not None and not self.renamed[0]

    @property
    def is_idempotent(self) -> bool:
        return pattern(r"\bif\s+(?:not\s+)?exists\b|\bor\s+replace\b").search(self.code) is not None

    def _clauses(self, verb: str) -> set[str]:
        clause = rf"(?:^|,)\s*{verb}\s+(?:column\s+|(?!{_KEY_WORDS})){_NAME}"
        return set(map(_bare, pattern(clause).findall(self.rest)))


def statements_of(node: Node, sql: Spliced, purpose: Purpose) -> Iterator[Embedded]:
    dialect = Dialect.POSTGRES if re.search(r"\$\w*\$", sql.text) else Dialect.SQLITE
    for piece in Splitter([sql.text], dialect, "up"):
        passage = piece.passage
        text = passage.text[piece.start : piece.end]
        if not text or piece.is_command:
            continue
        code = blanked(text, lambda token: token.kind is TokenKind.COMMENT).lower().strip()
        whole = sql.cut(passage.offset, passage.offset + len(passage.text))
        head = pattern(_HEAD).match(code)
        if not head and _depends_on_program(code):
            whole = whole.with_spans([(piece.end - 1, piece.end, text[-1] + " " + HOLE)])
        whole = whole.followed_by("\n" if passage.text[piece.end :].lstrip().startswith(";") else "\n;\n")
        if not head:
            if not re.match(r"create|alter|drop", code):
                yield Embedded(whole, code, node, purpose)
        elif pattern(_SHAPES.get((head[1], head[3]), "")).match(code, head.end()):
            if head.group(1, 3) == ("create", "table"):
                whole = _without_unknown_defaults(whole, head[4])
            is_temporary = "temp" in head[2] or bool(re.search(r"\btemp\.", head[0]))
            yield Embedded(
                whole, code, node, purpose, head[1], head[3], _bare(head[4]), is_temporary, code[head.end() :]
            )


def _without_unknown_defaults(sql: Spliced, table: str) -> Spliced:
    """The rest of the table can still be read. A statement with a hole follows, for the replay to report."""
    unknown = list(re.finditer(rf"(?i)\bdefault\s+('?){HOLE}\1(?=[\s,)])", sql.text))
    known = sql.with_spans((*match.span(), " ") for match in unknown)
    if not unknown or HOLE in known.text:
        return sql
    report = Spliced.standing_for(f"ALTER TABLE {table} {HOLE};\n", *sql.places[unknown[0].start()])
    return Spliced.joined([known, report])


def _depends_on_program(code: str) -> bool:
    """Whether the program binds values to it, or takes its rows to do something with them."""
    bare = re.sub(r"'[^']*'", "", code)
    if not re.match(r"insert|update|delete|replace|with|select", bare):
        return False
    return bare.startswith("select") or re.search(r"\?|\$\d|(?<![:\w])[:@$][a-z]", bare) is not None


def _bare(name: str) -> str:
    return name.strip("\"'`[]")


class Outline:
    """The names that statements leave behind, which show whether a further one fits."""

    def __init__(self) -> None:
        self.tables: dict[str, set[str]] = {}
        #: The table of each index and trigger.
        self.objects: dict[str, str] = {}

    def is_done(self, statement: Embedded) -> bool:
        """Whether what a statement does has been done already."""
        known = self.tables if statement.kind == "table" else self.objects
        if statement.verb in ("create", "drop"):
            return (statement.name in known) == (statement.verb == "create") and statement.name != "on"
        columns = self.tables.get(statement.table)
        if columns is None:
            return statement.renamed is not None
        if statement.renamed:
            old, new = statement.renamed
            return old not in columns if old else new in self.tables
        return bool(statement.columns & columns or statement.dropped_columns - columns)

    def apply(self, statement: Embedded) -> None:
        name = statement.name
        if self.is_done(statement) or HOLE in name:
            return
        if statement.kind != "table":
            if statement.verb == "create":
                self.objects[name] = statement.table
            elif statement.verb == "drop":
                self.objects.pop(name, None)
        elif statement.verb == "create":
            self.tables[name] = set(statement.columns)
        elif statement.verb == "drop":
            del self.tables[name]
            self.objects = {key: table for key, table in self.objects.items() if table != name}
        elif statement.renamed and statement.renames_table:
            new = statement.renamed[1]
            self.tables[new] = self.tables.pop(name)
            self.objects = {key: new if table == name else table for key, table in self.objects.items()}
        elif name in self.tables:
            self.tables[name] ^= {*statement.columns, *statement.dropped_columns, *(statement.renamed or ())}

    def facts(self) -> set[tuple[str, str]]:
        columns = ((table, column) for table, names in self.tables.items() for column in ("", *names))
        return {*columns, *(("", name) for name in self.objects)}


def outline_of(statements: list[Embedded]) -> Outline:
    outline = Outline()
    for statement in statements:
        outline.apply(statement)
    return outline
