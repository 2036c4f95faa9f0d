"""Ties each place that cuts an id short, or makes it a credential, to the key whose id it is."""

from collections.abc import Callable, Iterator

from idlint.evidence.names import is_named_like_id, is_shaped_like_generated_id, words
from idlint.evidence.source.claims import Claims
from idlint.evidence.source.models import CallModel, is_model, models_of
from idlint.evidence.source.operators import Joined
from idlint.evidence.source.origins import Origin
from idlint.evidence.source.search import DEFAULT, Way
from idlint.evidence.source.sinks import is_only_shown, sinks
from idlint.evidence.source.symbols import Symbols
from idlint.evidence.source.tables import Key, Tables
from idlint.evidence.source.trace import BRIEF, Trace
from idlint.evidence.source.variables import local_bindings
from idlint.model.evidence import UseKind
from idlint.source.definitions import SELF, Class, Function, class_at, function_of, owner_at
from idlint.source.grammar import Syntax
from idlint.source.names import pattern, plain
from idlint.source.strings import read_string, strings, text_of
from idlint.source.tree import File, Node

_STEPS = 60
_DECORATION = (
    r"(?i)_?(?:entity|model|row|record|dto|data|db|info|obj|repo(?:sitory)?|dao|store|service|table)$"
)
_SQL_CUT = r"(?i:\b(?:substr(?:ing)?|left|right)\(\s*+(?:\w++\.)?\W?(\w++))"
_SECRET = r"(?i)token|secret|session|invit|reset|share|api_?key|nonce"


class Uses:
    def __init__(self, symbols: Symbols, tables: Tables, claims: Claims) -> None:
        self._symbols, self._tables, self._claims = symbols, tables, claims
        keys = (column for target in tables.all for column in target.keys)
        #: Whether any key could be told to change.
        self.is_needed = bool(claims.filled_by) or any(map(is_shaped_like_generated_id, keys))

    def read(self, file: File) -> None:
        for sink in sinks(file):
            trace = _UseTrace(self._symbols, self._owners)
            made = [
                key
                for origin in trace.value(sink.value, Way(hops=2))
                for key in self._claims.filled_by.get(origin.cited, ())
            ]
            for key in (*made, *trace.keys):
                self._claims.use(key, sink.kind, sink.site, sink.reason)
        is_likely = any(
            sign in file.text for sign in ("SUBSTR", "substr(", "substring(", "LEFT(", "left(", "RIGHT(")
        )
        for query in (
            strings(file, r"(?i:\b(?:substr(?:ing)?|left|right)\((?=[^,()\n]{0,40}id\W?[ ,]))")
            if is_likely
            else ()
        ):
            for cut in pattern(_SQL_CUT).finditer(query.text):
                for key in (
                    key for table in _tables_in(query.text) for key in self._owners(table, cut[1], file.path)
                ):
                    self._claims.use(
                        key, UseKind.CUT, query.span(*cut.span()), "a query cuts off a part of it"
                    )

    def _owners(self, noun: str, field: str, path: str) -> list[Key]:
        """The keys that a field is, in a thing of this name: `newWorkspaceRow` is a row of `workspaces`."""
        parts = words(pattern(_DECORATION).sub("", noun).lstrip("$@") or "_")
        found = (
            self._tables.meant(name, path)
            for name in (noun, *("_".join(parts[n:]) for n in range(len(parts))))
            if name
        )
        return [
            (target, column.name)
            for target in next(filter(None, found), [])
            for column in target.keys
            if plain(field)
            in map(plain, (column.name, self._tables.fields.get((target, column.name), column.name)))
            or (
                plain(field) == "id"
                and target.table.primary_key == (column.name,)
                and is_named_like_id(column)
            )
        ]

    def read_shared(self, strangers: list[CallModel]) -> None:
        """Note each line that also makes the key of something which is in no schema of this run."""
        others = {
            origin.cited: model.table
            for model in strangers
            for origin in Trace(self._symbols, BRIEF).value(model.columns, Way(("id", DEFAULT)))
        }
        for site, keys in self._claims.filled_by.items():
            base = next(iter(keys.values())).default_of
            heirs = (
                heir
                for found in self._symbols.types(base, site.file)[:1]
                for heir in self._strange_heirs(found, 3)
            )
            if other := others.get(site) or next(heirs, ""):
                for key in keys:
                    self._claims.use(
                        key,
                        UseKind.SHARED,
                        site,
                        f"the line that makes it also makes the ids of {other}, which is not in this schema",
                    )

    def _strange_heirs(self, base: Class, depth: int) -> Iterator[str]:
        """The models and tokens that inherit from a class which has no table, and have none either."""
        for use in (
            self._symbols.uses(base.name, base.file, r"\b")
            if depth and not models_of(base, self._tables)
            else ()
        ):
            heir = class_at(use)
            if heir and use in heir.bases and not models_of(heir, self._tables):
                is_base = any(
                    class_at(at)
                    for at in self._symbols.uses(heir.name, heir.file, r"\b")
                    if (found := class_at(at)) and at in found.bases
                )
                if is_base:
                    yield from self._strange_heirs(heir, depth - 1)
                elif is_model(heir) or pattern(_SECRET).search(heir.name):
                    yield heir.name


def _tables_in(query: str) -> list[str]:
    return pattern(r"(?i)\b(?:from|into|update)\s++\W?(\w++)").findall(query)


class _UseTrace(Trace):
    """Also notes each key that a value is read back from, as `workspace.id` is from `workspaces`."""

    is_thorough = False

    def __init__(self, symbols: Symbols, owners: Callable[[str, str, str], list[Key]]) -> None:
        super().__init__(symbols, _STEPS)
        self._owners = owners
        self.keys: list[Key] = []

    def value(self, node: Node, way: Way) -> list[Origin]:
        if self.is_spent:
            return []
        named = self._named(node, way)
        known = len(self.keys)
        # A name is believed unless what stands behind it, close by, shows otherwise.
        found = [o for o in super().value(node, way._replace(hops=0) if named else way) if not o.default_of]
        if not found and len(self.keys) == known:
            self.keys += named
        return found

    def text(self, text: Joined, way: Way) -> list[Origin]:
        return self.values((part.value for part in text.parts), way)

    def callers(self, function: Function) -> list[Node]:
        return [call for call in super().callers(function) if not is_only_shown(call)]

    def _named(self, node: Node, way: Way) -> list[Key]:
        path = node.file.path
        if way.wants_whole:
            # `workspace_id`, and in a method of the model its bare `id`.
            *noun, field = words(node.name.lstrip("$@") or "_")
            is_own = not noun and node.kind is Syntax.NAME and node.file.language.implicit_this
            return self._owners(
                owner_at(node) if is_own and not local_bindings(node).closed else "_".join(noun), field, path
            )
        found = (self._owners(noun, way.field, path) for noun in _nouns(node))
        return next(filter(None, found), []) if way.field and len(way.path) == 1 else []


def _nouns(node: Node) -> Iterator[str]:
    """What an expression for a row calls it: by its name, its type, or the table in its query."""
    if node.kind is Syntax.NAME:
        yield owner_at(node) if node.text in SELF else local_bindings(node).type
        yield from (
            f.owner for f in map(function_of, node.ancestors()) if f.receiver and f.receiver.name == node.text
        )
    for link in reversed(node.chain if node.kind is Syntax.CALL else [node]):
        yield pattern(r"(?:_by_|By[A-Z]).*").sub("", link.name)
        for value in link.values[:2]:
            if value.kind is Syntax.STRING:
                yield from _tables_in(read_string(value).text)
            if plain(link.name) in ("from", "selectfrom", "insert", "query", "get", "select", "table"):
                yield text_of(value) or value.name
