"""The places that cut an id short or hand it out as a credential, each tied to the key whose id it is."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from idlint.evidence.source.claims import Claims
from idlint.evidence.source.models import CallModel, is_model, models_of
from idlint.evidence.source.origins import IdOrigin
from idlint.evidence.source.search import DEFAULT, Goal
from idlint.evidence.source.steps import Joined, Part, is_cut, joined, operand
from idlint.evidence.source.symbols import Symbols
from idlint.evidence.source.tables import Key, Tables
from idlint.evidence.source.trace import BRIEF, Trace
from idlint.evidence.source.variables import local_bindings
from idlint.model.evidence import UseKind
from idlint.model.names import is_named_like_id, words
from idlint.source.definitions import Class, Function, binding_of, class_at, is_self, owner_at
from idlint.source.grammar import Syntax
from idlint.source.names import pattern, plain
from idlint.source.strings import read_string, string_at, strings, text_of
from idlint.source.tree import File, Node

_DECORATION = r"(?i)_?(?:entity|model|row|record|dto|data|db|info|obj|repo(?:sitory)?|dao|store|service)$"
_SQL_CUT = r"\((?i:(?<=substr\()|(?<=substring\()|(?<=left\()|(?<=right\())\s*+(?:\w++\.)?\W?(\w*(?i:id))\b"
_SQL_SIGNS = ("SUBSTR", "substr", "LEFT(", "left(", "RIGHT(", "right(")
_SQL_TABLE = r"(?i)\b(?:from|into|update)\s++\W?(\w++)"
_NAMES_TABLE = ("from", "selectfrom", "insert", "query", "get", "select", "table")

_PRECISION = r"\.\d\d?[sv}](?<![^%:]\.\d.)"
# Patterns on the lower-case text choose the places worth parsing. Each starts with a literal, for speed.
_CUT_SIGNS = (
    r"\.(?:(?:slice|substr\w*|take|prefix|suffix|drop|truncate|charat|asspan|left|right)(?:first|last)?\((?!\))"
    r"|(?:first|last)\(\d|get\(\d*\.\.|(?:r?split\w*|r?partition|components)\([^\n]{0,20}-[\"'/]"
    r"|(?:get)?(?:least|most)significantbits|time_low|as_fields)",
    r"\[(?:-?\d*+(?::|\.\.[=.<]?)-?\w++|-?\d++:|\d, ?\d++|\d(?<=(?:id|ex)\[\d))\]",
    r"substr\(",
    r"explode\(.-",
    r"% (?=\w)",
    _PRECISION,
)
_ID = r"(?:ID|Id|(?<![A-Za-z])id|(?i:uuid|guid|ulid|nanoid|cuid))(?![a-z])"
_HEADING = r"(?:\b(?:def|fn|func|fun|function|static|private|public)\b[^\n(]*+\(|(?m:^)(?=[^\n]*=>))[^\n]*?"
_FEW_CALLS = r"[^(]*+(?:\([^(]*+){0,6}$"
_SHORT = r"[^\n]*?(?:\(|0, ?|:|\.\.|-|% )(?:[2-9]|[123]\d|[A-Za-z_]+)(?:[)\]:;]|$)|.*-[\"']"
_HOLE = r"""(?=[$#]?\{|\$\w|\\\(|%[sv]|["'`]\s*+[+.])"""
_LINK_WORDS = "invit reset share verif confirm magic activat unsubscribe join recover"
_LINKS = (
    *(rf"{word}(?<=[-_/?&]{word})[-\w]*+(?:/|=|\?\w++=)" for word in _LINK_WORDS.split()),
    *("token=", "secret=", "bearer "),
)
_SETS = r"\w*cookie|(?:set|add|with|create|build|make|write|put|new|append|issue)\w*cookies?\w*"
_SETS += r"|set|append|add|new|build|from|put|queue|make|value|serialize"
_HOLDERS = {
    r"ookie(?=\w*+(?:\s?[(\[{]|\.|::|->|[\"'])|(?<=\.cookie) =)": "a cookie",
    r"uthorization(?=[\"':])": "an authorization header",
    r"ession(?=\W{1,3}\w*(?i:token|sid|session_?id|secret)\W{1,4}=[^=])": "a session",
}
_SHOWS = (
    r"(?i)_*(?:log|logf|\w*logger|logging|console|tracing|slog|e?print\w*|puts|debugf?|infof?|warn\w*|errorf)"
)


class _Sink(NamedTuple):
    value: Node
    kind: UseKind
    site: Node
    reason: str


def read_uses(file: File, symbols: Symbols, tables: Tables, claims: Claims) -> None:
    for sink in islice(_sinks(file), 500):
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
        return [call for call in super().callers(function) if not _is_only_shown(call)]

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


def _sinks(file: File) -> Iterator[_Sink]:
    lower = file.text.encode().lower().decode()
    for site, value in _cuts(file, lower):
        if not _is_only_shown(site):
            yield _Sink(value, UseKind.CUT, site, "a part of it is cut off and used")
    for link in (link for link in _LINKS if link[:4] in lower):
        how = "is a bearer token" if link == "bearer " else "goes into a link that lets its holder in"
        for match in pattern(link + _HOLE).finditer(lower):
            ends = (p.value for p in _parts_at(file, match.start()) if p.before.lower().endswith(match[0]))
            yield from (_Sink(value, UseKind.CREDENTIAL, value, f"it {how}") for value in ends)
    for sign, where in _HOLDERS.items():
        for match in pattern(sign).finditer(file.text):
            for given in filter(None, _given_to(file.at(match.start()))):
                value = next((item.value for item in given.items if plain(item.key) == "value"), given)
                yield _Sink(value, UseKind.CREDENTIAL, value, f"it goes into {where}")


def _is_only_shown(node: Node) -> bool:
    """In a log line, or as text on a page."""
    for outer in node.ancestors():
        if outer.kind in (Syntax.BLOCK, Syntax.FUNCTION, Syntax.BINDING) or outer.type == "jsx_attribute":
            return False
        names = (link.name for link in outer.chain if outer.kind is Syntax.CALL)
        if outer.type == "jsx_element" or any(map(pattern(_SHOWS).fullmatch, names)):
            return True
    return False


def _cuts(file: File, lower: str) -> Iterator[tuple[Node, Node]]:
    for match in (match for sign in _CUT_SIGNS for match in pattern(sign).finditer(lower)):
        is_symbol = file.family == "ruby" and match[0].startswith("[:")
        if not is_symbol and _may_be_of_an_id(file.text, match.start()):
            node = file.at(match.start() + (match[0][0] == "."))
            step = node.call or node.holder
            if is_cut(step) and (value := operand(step)):
                yield step, value
            elif pattern(_PRECISION).fullmatch(match[0]):
                yield from ((p.value, p.value) for p in _parts_at(file, match.start()) if p.is_cut)


def _may_be_of_an_id(text: str, at: int) -> bool:
    """An id is named on the line or just above, or a short helper takes the start of its input."""
    above, rest = text[max(0, at - 300) : at], text[at : at + 40].partition("\n")[0]
    line = pattern(r"\n(?!\s*(?:\.|$))").split(above)[-1][-100:] + rest
    if pattern(_ID).search(line) or pattern(_HEADING + _ID + _FEW_CALLS).search(above[-200:]):
        return "isArray" not in line
    is_short = pattern(_SHORT).match(rest)
    given = pattern(rf"{_HEADING}\n|\b(?=\w+ ?:?=[^\n]*{_ID})\w+").findall(above + "\n") if is_short else []
    names = pattern(r"(?<![\w.])[a-z]\w*(?=[.\[,]| %)").findall(line)
    return not set(pattern(r"\w+").findall(" ".join(given))).isdisjoint(names)


def _parts_at(file: File, offset: int) -> list[Part]:
    """The values that are put into the string at an offset."""
    string = string_at(file, offset)
    texts = (joined(string), joined(string.holder)) if string and not _is_only_shown(string) else ()
    return [part for text in texts if text for part in text.parts]


def _given_to(word: Node) -> list[Node | None]:
    """The `x` of `set_cookie("a", x)`, `cookies[:a] = x`, `Cookie{Value: x}` and `"Authorization": x`."""
    string = word.within(Syntax.STRING)
    if plain((text_of(string) or "") if string else word.text) in ("set-cookie", "authorization"):
        key = string or word
        bound = binding_of(key.holder.outermost)
        is_pair = string or key.holder.kind is Syntax.COLLECTION
        return [bound.right] if bound else [key.following] if is_pair else []
    if word.kind is not Syntax.NAME or "uthorization" in word.text:
        return []
    whole = word.outermost
    bound = binding_of(whole) if whole.receiver else None
    calls = (c for c in whole.calls if c.end > word.end and pattern(_SETS).fullmatch(plain(c.name)))
    return [bound.right] if bound else [value for call in calls for value in call.values]
