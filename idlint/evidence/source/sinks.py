"""The places where an application cuts a value short, or hands it out as a credential."""

from collections.abc import Iterator
from typing import NamedTuple

from idlint.evidence.source.operators import Part, joined
from idlint.evidence.source.steps import is_cut, operand
from idlint.model.evidence import UseKind
from idlint.source.definitions import binding_of
from idlint.source.grammar import Syntax
from idlint.source.names import pattern, plain
from idlint.source.strings import string_at, text_of
from idlint.source.tree import File, Node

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


class Sink(NamedTuple):
    value: Node
    kind: UseKind
    site: Node
    reason: str


def sinks(file: File) -> Iterator[Sink]:
    lower = file.text.encode().lower().decode()
    for site, value in _cuts(file, lower):
        if not is_only_shown(site):
            yield Sink(value, UseKind.CUT, site, "a part of it is cut off and used")
    for link in (link for link in _LINKS if link[:4] in lower):
        how = "is a bearer token" if link == "bearer " else "goes into a link that lets its holder in"
        for match in pattern(link + _HOLE).finditer(lower):
            ends = (p.value for p in _parts_at(file, match.start()) if p.before.lower().endswith(match[0]))
            yield from (Sink(value, UseKind.CREDENTIAL, value, f"it {how}") for value in ends)
    for sign, where in _HOLDERS.items():
        for match in pattern(sign).finditer(file.text):
            for given in filter(None, _given_to(file.at(match.start()))):
                value = next((item.value for item in given.items if plain(item.key) == "value"), given)
                yield Sink(value, UseKind.CREDENTIAL, value, f"it goes into {where}")


def is_only_shown(node: Node) -> bool:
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
    texts = (joined(string), joined(string.holder)) if string and not is_only_shown(string) else ()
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
