"""The text of a string at run time: with the constants that are put into it, and HOLE for any other value."""

import re
from itertools import count

from idlint.model.location import HOLE
from idlint.source.constants import constant, enum_case, sole_argument
from idlint.source.files import Sources
from idlint.source.grammar import Syntax
from idlint.source.names import pattern
from idlint.source.spliced import Spliced
from idlint.source.strings import is_joined, read_string
from idlint.source.tree import Node

_FIELD = r"%(?:\((?P<key>\w+)\)|\[(?P<nth>\d+)\]|(?P<java>\d+)\$)?[sdvqw@]|\$?\{(?P<name>\w*)\}|%%|\{\{|\}\}"
_FORMATTERS = r"(?i)s?printf|format(?:ted|cp|doc|_args)?|sqlite3_mprintf"
#: The start of a call whose template is its second argument, after a stream or a locale.
_TEMPLATE_SECOND = r"(?i)(?:\w+\.)?fprintf\(|write(?:ln)?!|[\w.]*format\(\s*[\w.]*(?:locale|culture)"
#: Calls and members that give back their text, for all that SQL cares.
_UNCHANGED = (
    r"(?i)trim\w*|strip\w*|dedent|cleandoc|squish|freeze|to_?(?:string|owned|s)|into|as_str|rawvalue|text|raw"
)
_DEEPEST, _LONGEST = 6, 2**20


class StringValues:
    """Works out each expression once, however many strings it is put into."""

    def __init__(self, sources: Sources, *, follows_calls: bool = False) -> None:
        """With `follows_calls`, a parameter that is always given the same literal counts as a constant."""
        self._sources, self._follows_calls = sources, follows_calls
        self._values: dict[Node, Spliced | None] = {}
        #: The strings that have been put into a longer one.
        self.absorbed: set[Node] = set()

    def filled(self, node: Node, depth: int = 0) -> Spliced:
        """A string with its own holes filled, and with the fields of the call that formats it."""
        string, file = read_string(node), node.file
        text = Spliced(string.text, [(file, at) for at in string.offsets])
        text = text.with_spans(
            (at, at + 1, self.of(hole, depth + 1) or HOLE) for at, hole in string.holes.items()
        )
        if node.holder.name in ("trimMargin", "stripMargin"):
            text = text.with_spans((*m.span(), " ") for m in re.finditer(r"(?m)^[ \t]*\|", text.text))
        given = _format_arguments(node)
        if given is None:
            return text
        turn = count()

        def change(field: re.Match[str]) -> tuple[int, int, Spliced | str]:
            if field[0] in ("%%", "{{", "}}"):
                return *field.span(), field[0][0]
            nth = field["nth"] or field["java"]
            key = str(int(nth) - 1) if nth else field["key"] or field["name"] or str(next(turn))
            # `${}` makes a numbered parameter, which keeps its sign.
            start = field.start() + field[0].startswith("$")
            at = text.places[start][1] + 1
            is_from_scope = file.family == "rust" and field["name"] and not key.isdigit()
            argument = given.get(key) or (file.span(at, at + len(key)) if is_from_scope else None)
            value = argument and self.of(argument, depth + 1)
            return (start, field.end(), value) if value else (*field.span(), HOLE)

        return text.with_spans(map(change, pattern(_FIELD).finditer(text.text)))

    def of(self, node: Node, depth: int = 1) -> Spliced | None:
        """The text of any expression; None if it is neither a string nor a whole number."""
        node = node.inner
        if node not in self._values:
            # A constant that is defined by itself has no value.
            self._values[node] = None
            value = self._evaluate(node, depth) if depth < _DEEPEST else None
            self._values[node] = value if value and len(value.text) < _LONGEST else None
        return self._values[node]

    def _evaluate(self, node: Node, depth: int) -> Spliced | None:
        if node.text.isdigit():
            return Spliced.copied(node.file, node.start, node.end)
        if node.kind is Syntax.STRING or is_joined(node):
            self.absorbed.add(node)
            return self.filled(node, depth)
        is_raw = node.name == "rawValue"
        if case := enum_case((is_raw and node.receiver) or node, is_raw=is_raw):
            is_name = case.kind is Syntax.NAME
            return Spliced.copied(case.file, case.start, case.end) if is_name else self.of(case, depth)
        if node.receiver and pattern(_UNCHANGED).fullmatch(node.name) and not node.values:
            return self.of(node.receiver, depth)
        if node.kind is Syntax.CALL:
            operands = (
                each for each in (node.receiver, *node.values[:1]) if each and each.kind is Syntax.STRING
            )
            is_plain = any(pattern(each).fullmatch(node.name) for each in (_FORMATTERS, _UNCHANGED))
            return next((self.of(each, depth) for each in operands if is_plain), None)
        value = constant(self._sources, node)
        if value is None and self._follows_calls:
            value = sole_argument(self._sources, node)
        return self.of(value, depth + 1) if value else None


def _format_arguments(node: Node) -> dict[str, Node] | None:
    """By position and by name, if the string is the template of a call or of `%`."""
    holder = node.holder
    if holder.kind is Syntax.OPERATION and holder.operator == "%" and holder.parts[0].inner is node:
        right = holder.parts[-1].inner
        if right.kind is not Syntax.COLLECTION:
            return {"0": right}
        items = right.items
    else:
        call = holder.holder if holder.kind is Syntax.MEMBER else holder
        if call.kind is not Syntax.CALL:
            return None
        is_second = bool(pattern(_TEMPLATE_SECOND).match(call.file.text, call.start))
        if not (is_second or pattern(_FORMATTERS).fullmatch(call.name)):
            return None
        if call.receiver is not node and call.values[is_second:][:1] != [node]:
            return None
        items = call.items if call.receiver is node else call.items[1 + is_second :]
    return {item.key or str(number): item.value for number, item in enumerate(items)}
