"""Where the application's queries depend on how a table is built: on an index or a rowid."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from idlint.evidence.source.statements import excerpt
from idlint.evidence.source.tables import SchemaTable, bare_name
from idlint.model.evidence import Mention, MentionKind
from idlint.model.schema import Origin, Schema
from idlint.source.files import Sources
from idlint.source.grammar import Syntax
from idlint.source.strings import String, strings
from idlint.source.tree import File
from idlint.sql.tokens import TokenKind, blanked, scan

_QUERY_FILES = ("sql", "sqldelight")
_STATEMENTS = ("expression_statement", "block", "module")
_QUOTE = r"[\"'`\[\]]?"
_TABLE = rf"(?:{_QUOTE}\w+{_QUOTE}\.)?{_QUOTE}(\w+){_QUOTE}"
_INSERT = rf"(?i)\b(?:insert(?:\s+or\s+\w+)?|replace)\s+into\s+{_TABLE}"
_READ = rf"(?i)\b(?:from|join|update|into)\s+{_TABLE}"
_QUERY = (
    r"(?i)\b(?:select|insert|update|delete|from|join|where|order\s+by|returning|reindex|cluster|analyze)\b"
)
_DDL = r"(?i)\s*(?:create\s+(?:\w+\s+){0,2}?(?:index|table)|drop|alter|comment\s+on)\b"
#: In SQL, in an optimizer's hint, or as the name of an ORM's method.
_HINT = (
    r"(?i)indexed[\s_]*by|(?:use|force|ignore)[\s_]*(?:index|key\b)|on[\s_]*conflict[\s_]*on[\s_]*constraint"
    r"|/\*\+|with_(?:statement_)?hint|optimizer_hints|add_?query_?hint|on_conflict_do|onconstraint|unique_by"
)
_HINT_WORDS = (
    "indexedby useindex forceindex ignoreindex usekey forcekey ignorekey onconstraint /*+ withhint"
    " statementhint optimizerhint queryhint onconflictdo uniqueby"
)
_ROWID = rf"(?i)(?:(\w+){_QUOTE}\.{_QUOTE})?(?<!without )\b(rowid|_rowid_|oid)\b"
# LAST_INSERT_ID() in capitals is MySQL's.
_LAST_ROWID = r"(?i)(?!(?-i:LAST_INSERT_ID))last_?(?:insert(?:ed)?_?(?:row_?)?|row_?)id|execlastid"

_Found = Iterator[tuple[SchemaTable, Mention]]


def find_mentions(sources: Sources, schemas: Sequence[Schema]) -> dict[tuple[str, str], tuple[Mention, ...]]:
    """By schema path and table. Only files that have one of the words in question are parsed."""
    search = _Search(sources, schemas)
    found: dict[tuple[str, str], dict[Mention, None]] = {}
    for owner, mention in (*search.index_hints(), *search.rowids()):
        found.setdefault((owner.schema.path, owner.table.name), {})[mention] = None
    return {table: tuple(mentions) for table, mentions in found.items()}


class _Search:
    def __init__(self, sources: Sources, schemas: Sequence[Schema]) -> None:
        self._sources, self._families = sources, (*sources.families, *_QUERY_FILES)
        # Code keeps a table's queries in the file that creates it.
        own = {path for schema in schemas if not schema.layout.is_code for path in schema.layout.files}
        paths = (p for family in self._families for p in sources.paths.get(family, ()) if p not in own)
        self._squeezed = {path: sources.data(path).lower().translate(None, b" \t\r\n_") for path in paths}
        self._tables: dict[str, list[SchemaTable]] = {}
        self._indexes: dict[str, list[tuple[SchemaTable, str]]] = {}
        for owner in (SchemaTable(schema, table) for schema in schemas for table in schema.tables):
            self._tables.setdefault(bare_name(owner.table.name), []).append(owner)
            for index in (index for index in owner.table.indexes if index.origin is not Origin.PRIMARY_KEY):
                self._indexes.setdefault(bare_name(index.name), []).append((owner, index.name))
        #: MySQL names an index after its column, and that word is in many a query.
        self._common = set(self._tables)
        self._common.update(c.name.lower() for s in schemas for t in s.tables for c in t.columns)

    def _files(self, words: str) -> list[File]:
        """Those that have one of the words, whatever its case and the spaces or underscores in it."""
        wanted = words.encode().split()
        return [self._sources.file(p) for p, data in self._squeezed.items() if any(w in data for w in wanted)]

    def _named(self, pattern: str, text: str) -> list[SchemaTable]:
        return [owner for name in re.findall(pattern, text) for owner in self._tables.get(name.lower(), ())]

    def index_hints(self) -> _Found:
        if not self._indexes:
            return
        hinting = {file.path: file for file in self._files(_HINT_WORDS) if re.search(_HINT, file.text)}
        given = " ".join(
            file.text[hint.end() : hint.end() + 100].partition(")")[0]
            for file in hinting.values()
            for hint in re.finditer(_HINT, file.text)
        )
        variables = set(re.findall(r"\w+", given))
        rare = self._indexes.keys() - self._common
        holders = (self._sources.holding_any(family, rare) for family in self._families)
        for file in dict.fromkeys((*hinting.values(), *(f for found in holders for f in found))):
            words = {word for form in (r"\w+", r"[\w$-]+") for word in re.findall(form, file.text.lower())}
            names = words & (self._indexes.keys() if file.path in hinting else rare)
            if names and file.path in self._squeezed:
                wanted = rf"(?i)(?<![\w$])(?:{'|'.join(map(re.escape, sorted(names)))})(?![\w$])"
                for query in _queries(file, wanted):
                    yield from self._hints_in(query, wanted, variables)

    def _hints_in(self, query: String, wanted: str, variables: set[str]) -> _Found:
        if re.match(_DDL, query.text):
            return
        code = query.node.file.text[max(0, query.node.start - 120) : query.node.start]
        # A constant, or Drizzle's `const byRoom = index("...")`, that some hint is given.
        held = re.search(r"(\w+)\s*(?::[^=\n]*)?:?=\s*(?:\w*[iI]ndex\(\s*)?$", code)
        for match in re.finditer(wanted, query.text):
            name = match.group().lower()
            is_alone = query.text.strip().lower() == name
            hint = re.split(_HINT, code if is_alone else query.text[: match.start()])
            is_hinted = len(hint) > 1 and not re.search(r"(?i)[);]|\*/|\b(?:where|on|join|set)\b", hint[-1])
            is_named = name not in self._common and any(re.search(p, query.text) for p in (_QUERY, _HINT))
            if is_hinted or (bool(held and held[1] in variables) if is_alone else is_named):
                owners, read = self._indexes.get(name, []), self._named(_READ, query.text)
                for owner, index in [o for o in owners if o[0] in read] or owners:
                    yield owner, Mention(MentionKind.INDEX_HINT, (index,), query.locate(*match.span()))

    def rowids(self) -> _Found:
        if not any(o.schema.engine.has_rowid for owners in self._tables.values() for o in owners):
            return
        holders = (self._sources.holding_any(family, ("rowid", "oid")) for family in self._families)
        for file in (file for found in holders for file in found if file.path in self._squeezed):
            for query in _queries(file, r"(?i)\b(?:_rowid_|rowid|oid)\b"):
                yield from self._rowids_in(query, file)
        for file in self._files("lastinsert lastrowid execlastid"):
            yield from self._last_rowids(file)

    def _rowids_in(self, query: String, file: File) -> _Found:
        if re.match(_DDL, query.text) or not (re.search(_QUERY, query.text) or query.text.lower() == "rowid"):
            return
        # A piece such as `ORDER BY rowid` may be added to any query of its file.
        whole = query.text if re.search(_READ, query.text) else file.text
        listed = self._named(rf"(?i),\s*{_TABLE}", re.split(r"(?i)\bfrom\b", query.text + " from")[1])
        for match in re.finditer(_ROWID, query.text):
            alias = (match[1] or "").lower()
            for owner in (*self._named(_READ, whole), *listed):
                name = bare_name(owner.table.name)
                is_meant = alias in ("", "new", "old", name) or re.search(
                    rf"(?i)\b{re.escape(name)}{_QUOTE}\s+(?:as\s+)?{_QUOTE}{alias}\b", whole
                )
                is_column = any(column.name.lower() == match[2].lower() for column in owner.table.columns)
                if is_meant and not is_column and owner.schema.engine.has_rowid:
                    yield owner, Mention(MentionKind.ROWID, (), query.locate(*match.span()))

    def _last_rowids(self, file: File) -> _Found:
        """Each read of the last rowid, for the tables inserted into in its function, or else in its file."""
        inserts = _queries(file, r"(?i)\binto\b")
        text = _blanked(file.text) if file.family in _QUERY_FILES else file.text
        for match in re.finditer(_LAST_ROWID, text):
            if file.family in _QUERY_FILES:
                before = (query for query in inserts if query.node.start <= match.start())
                near = [query for query in before if re.search(_INSERT, query.text)][-1:]
            elif file.is_comment(match.start()):
                continue
            else:
                function = file.at(match.start()).within(Syntax.FUNCTION)
                near = [query for query in inserts if function and function.holds(query.node.start)]
            for owner in (o for query in near or inserts for o in self._named(_INSERT, query.text)):
                if owner.schema.engine.has_rowid:
                    yield owner, Mention(MentionKind.ROWID, (), file.locate(*match.span()))


def _queries(file: File, wanted: str) -> list[String]:
    """The statements of a query file, or of the strings that match a pattern, with their comments blanked."""
    if file.family in _QUERY_FILES:
        return [excerpt(file, text, at) for at, text in _statements(file.text)]
    return [
        String(string.node, text, string.offsets[at : at + len(text)], {})
        for string in strings(file, wanted)
        # A Python docstring is a comment.
        if not (file.family == "python" and string.node.parent and string.node.parent.type in _STATEMENTS)
        for at, text in _statements(string.text)
    ]


def _statements(sql: str) -> list[tuple[int, str]]:
    code, ends = _blanked(sql), [token.start for token in scan(sql) if token.word == ";"]
    return [(end + 1, code[end + 1 : following]) for end, following in pairwise([-1, *ends, len(sql)])]


def _blanked(sql: str) -> str:
    """Without comments, except optimizer hints and sqlc's names of queries."""
    return blanked(sql, lambda t: t.kind is TokenKind.COMMENT and not t.text.startswith(("/*+", "-- name:")))
