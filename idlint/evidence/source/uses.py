"""Ties each place that cuts an id short, or makes it a credential, to the key whose id it is."""

from collections.abc import Iterator
from itertools import islice

from idlint.evidence.names import is_named_like_id, words
from idlint.evidence.source.claims import Claims
from idlint.evidence.source.models import CallModel, is_model, models_of
from idlint.evidence.source.operators import Joined
from idlint.evidence.source.origins import IdOrigin
from idlint.evidence.source.search import DEFAULT, Goal
from idlint.evidence.source.sinks import is_only_shown, sinks
from idlint.evidence.source.symbols import Symbols
from idlint.evidence.source.tables import Key, Tables
from idlint.evidence.source.trace import BRIEF, Trace
from idlint.evidence.source.variables import local_bindings
from idlint.model.evidence import UseKind
from idlint.source.definitions import Class, Function, class_at, is_self, owner_at
from idlint.source.grammar import Syntax
from idlint.source.names import pattern, plain
from idlint.source.strings import read_string, strings, text_of
from idlint.source.tree import File, Node

_DECORATION = r"(?i)_?(?:entity|model|row|record|dto|data|db|info|obj|repo(?:sitory)?|dao|store|service)$"
_SQL_CUT = r"\((?i:(?<=substr\()|(?<=substring\()|(?<=left\()|(?<=right\())\s*+(?:\w++\.)?\W?(\w*(?i:id))\b"
_SQL_SIGNS = ("SUBSTR", "substr", "LEFT(", "left(", "RIGHT(", "right(")
_SQL_TABLE = r"(?i)\b(?:from|into|update)\s++\W?(\w++)"
_NAMES_TABLE = ("from", "selectfrom", "insert", "query", "get", "select", "table")


def read_uses(file: File, symbols: Symbols, tables: Tables, claims: Claims) -> None:
    for sink in islice(sinks(file), 500):
        trace = _UseTrace(symbols, tables, claims)
        trace.value(sink.value, Goal(hops=2))
        for key in trace.keys:
            claims.use(key, sink.kind, sink.site, sink.reason)
    for query in strings(file, _SQL_CUT) if any(sign in file.text for sign in _SQL_SIGNS) else ():
        for cut in pattern(_SQL_CUT).finditer(query.text):
            for table in pattern(_SQL_TABLE).findall(query.text):
                for key in _owners(tables, table, cut[1], file):
                    claims.use(key, UseKind.CUT, query.span(*cut.span()), "a query cuts off a part of it")


def read_shared(strangers: list[CallModel], symbols: Symbols, tables: Tables, claims: Claims) -> None:
    """Note each line that also makes the key of something which is in no schema of this run."""
    made = ((Trace(symbols, BRIEF).value(m.columns, Goal(("id", DEFAULT))), m.table) for m in strangers)
    others = {origin.cited: table for origins, table in made for origin in origins}
    for site, keys in claims.filled_by.items():
        bases = symbols.types(next(iter(keys.values())).default_of, site.file)[:1]
        other = others.get(site) or next(_unmapped_subclasses(bases, symbols, tables, 3), "")
        reason = f"the line that makes it also makes the ids of {other}, which is not in this schema"
        for key in keys if other else ():
            claims.use(key, UseKind.SHARED, site, reason)


def _unmapped_subclasses(bases: list[Class], symbols: Symbols, tables: Tables, depth: int) -> Iterator[str]:
    """The names of subclasses that are models or tokens, and have no table in this run."""
    for base in (base for base in bases if depth and not models_of(base, tables)):
        uses = symbols.uses(base.name, base.file, r"\b")
        heirs = [heir for use in uses if (heir := class_at(use)) and use in heir.bases]
        if heirs:
            yield from _unmapped_subclasses(heirs, symbols, tables, depth - 1)
        elif depth < 3 and (is_model(base) or pattern(r"Token|Secret|Invit|Reset|Key$").search(base.name)):
            yield base.name


def _owners(tables: Tables, noun: str, field: str, file: File) -> list[Key]:
    """The keys that a field is, in a thing of this name: `newWorkspaceRow` is a row of `workspaces`."""
    parts = words(pattern(_DECORATION).sub("", noun).lstrip("$@") or "_")
    names = (noun, *("_".join(parts[n:]) for n in range(len(parts)))) if noun else ()
    return [
        (target, column.name)
        for target in next(filter(None, (tables.meant(name, file.path) for name in names)), [])
        for column in target.keys
        if plain(field) in map(plain, (column.name, tables.fields.get((target, column.name), column.name)))
        or (plain(field) == "id" and target.table.primary_key == (column.name,) and is_named_like_id(column))
    ]


class _UseTrace(Trace):
    """Finds the keys that a value is made for, or is read back from, as `note.id` is from `notes`."""

    is_thorough = False

    def __init__(self, symbols: Symbols, tables: Tables, claims: Claims) -> None:
        super().__init__(symbols, BRIEF)
        self._tables, self._filled_by = tables, claims.filled_by
        self.keys: list[Key] = []

    def value(self, node: Node, goal: Goal) -> list[IdOrigin]:
        made = (pair for link in node.chain for pair in self._filled_by.get(link, {}).items())
        # A base model's line fills every table, so there only a name can tell whose id this is.
        self.keys += (key for key, origin in made if goal.wants_whole and not origin.default_of)
        named, known = [] if self.is_spent else self._named(node, goal), len(self.keys)
        # A name is believed unless what stands behind it, close by, shows otherwise.
        found = [o for o in super().value(node, goal._replace(hops=0) if named else goal) if not o.default_of]
        self.keys += named if not found and len(self.keys) == known else ()
        return found

    def text(self, text: Joined, goal: Goal) -> list[IdOrigin]:
        return self.values((part.value for part in text.parts), goal)

    def callers(self, function: Function) -> list[Node]:
        return [call for call in super().callers(function) if not is_only_shown(call)]

    def _named(self, node: Node, goal: Goal) -> list[Key]:
        if goal.wants_whole:
            # `note_id`, and in a method of the model its bare `id`.
            *noun, field = words(node.name.lstrip("$@") or "_")
            is_own = not noun and node.kind is Syntax.NAME and node.file.language.implicit_this
            owner = owner_at(node) if is_own and not local_bindings(node).parameter else "_".join(noun)
            return _owners(self._tables, owner, field, node.file)
        found = (_owners(self._tables, noun, goal.field, node.file) for noun in _nouns(node))
        return next(filter(None, found), []) if goal.field and len(goal.path) == 1 else []


def _nouns(node: Node) -> Iterator[str]:
    """What an expression for a row calls it: by its name, its type, or the table in its query."""
    if node.kind is Syntax.NAME:
        yield owner_at(node) if is_self(node) else local_bindings(node).type
    for link in reversed(node.chain if node.kind is Syntax.CALL else [node]):
        yield pattern(r"(?:_by_|By[A-Z]).*").sub("", link.name)
        for value in link.values[:2]:
            yield from pattern(_SQL_TABLE).findall(read_string(value).text)
            yield (text_of(value) or value.name) if plain(link.name) in _NAMES_TABLE else ""
