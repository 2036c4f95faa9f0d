"""What one step, such as `.hex`, `[:8]`, `str(x)` or putting it into a string, does to an id."""

import re
from typing import NamedTuple

from idlint.model.location import HOLE
from idlint.source.grammar import Syntax
from idlint.source.names import pattern, plain
from idlint.source.strings import is_joined, read_string, text_of
from idlint.source.tree import Node

# All are matched against plain names.
_KEEPS = (
    r"(?:to|as|into|get)?(?:str|string|s|text|owned|ref|slice|vec|bytes|hex(?:string)?|uuid|javauuid|simple|urn|int|hexdashstring"
    r"|hyphenated|rfc4122|binary|lower(?:case)?|upper(?:case)?)(?:invariant)?|uuidstring|(?:lower|upper)cased"
    r"|(?:down|up)case|strto(?:lower|upper)|trim|strip|(?:try)?into|clone|cloned|copied|deref|unwrap\w*|expect"
    r"|maperr|(?:with)?context|ok(?:or\w*)?|or\w*|getorelse|if(?:empty|blank)|some|must(?:parse)?|parse(?:str)?"
    r"|from(?:string)?|valueof|of(?:nullable)?|set|(?:to)?ptr|cast|resolve|await|presence|description|hexlify"
    r"|bin2hex|marshal(?:binary|text)|generate|next|collect|iter|stream|chars|list|array|tuple|freeze|unsafemake"
)
#: A method with one of these names gives a part of its receiver, and a function a part of its first argument.
_CUTS = (
    r"slice|(?:mb)?substr(?:ing)?(?:before|after)?(?:last)?|(?:take|drop)(?:last|first)?|skip|prefix|suffix"
    r"|left|right|truncate|first|last|nth|charat|at|r?split\w*|r?partition|components|explode|asspan|copyof\w*"
)
_PARTS = r"(?:get)?(?:least|most)significantbits|time(?:low|mid)|clockseq|asfields|asu64pair"
#: Bounds that only take off a known prefix, or that no id reaches.
_NO_LOSS = r"[(\[](?:[^,()]+\.[lL]ength\)|len\([^()]+\):\]|1\)|(?:0, ?|:|\.\.)(?:[4-9]\d|\d{3,})[)\]])$"
_BOUNDS = r"(?:\w|(?<=[\[(])) ?(?::|\.\.) ?[-=<]?\w|\w ?(?::|\.\.)\]|\[-?\d"
_ID_TYPE = r"[A-Z]\w*(?:Id|ID|Uuid|Key)"
_REORDERS = r"bytesle|tobytesle|reversed?|rev|strrev|tobytearray"
_REMOVES = r"replace(?:all)?|strreplace|delete|gsub|tr|replacingoccurrences"
_LIST = r"(?i)(?!\w*(?:bytes|chars|ss|us)$)\w*(?:s|list|array|batch|chunk)"

_FORMATS = frozenset({"Sprintf", "sprintf", "format", "formatted", "Format"})
_SLOT = r"%[-\d.]*+[a-zA-Z@]|\{(\w*+)[^{}]{0,20}+\}"
#: `%.8s` and `{:.8}` keep that many characters.
_PRECISION = r"%-?\d*\.\d{1,2}[sv]|:[<^>]?\d*\.\d{1,2}s?\}"


def operand(step: Node) -> Node | None:
    """The value that a step works on: its receiver, or for `substr(x)` and `Str::substr(x)` an argument."""
    if step.kind is Syntax.OPERATION:
        return step.parts[0].inner
    receiver = step.receiver
    is_static = receiver is None or pattern(r"[A-Z]\w*(?:Utils?|s)|Str|strings|_").fullmatch(receiver.text)
    values = (value for value in step.values if value.kind is not Syntax.STRING)
    return next(values, None) if step.kind is Syntax.CALL and is_static else receiver


def is_cut(step: Node) -> bool:
    """Whether a step gives a part of a string or a number, and not an element of a list."""
    name, whole = plain(step.name), operand(step)
    if whole is None or whole.kind is Syntax.COLLECTION or pattern(_LIST).fullmatch(whole.name):
        return False
    if step.kind is Syntax.OPERATION:
        return step.operator == "%" and whole.kind is not Syntax.STRING
    bounds = step.file.text[whole.end : step.end]
    if pattern(_NO_LOSS).search(bounds):
        return False
    if step.kind is Syntax.INDEX or name == "get":
        return bool(pattern(_BOUNDS).search(bounds)) and not any(map(text_of, step.values))
    is_rejoined = "split" in name and step.holder.name.startswith("join")
    return bool(pattern(_CUTS if step.items else _PARTS).fullmatch(name)) and not is_rejoined


def cut_length(step: Node) -> int | None:
    """The length of what a cut leaves, if that is plainly the start of the value."""
    whole = operand(step)
    bounds = step.file.text[whole.end if whole else step.start : step.end].replace(" ", "")
    start = r"(?:(?i:take|prefix|first|truncate)\(|\[0?(?::|\.\.)|[(\[,]0,)(\d{1,4})[)\]]$"
    return int(match[1]) if (match := pattern(start).search(bounds)) else None


def drops_dashes(step: Node) -> bool:
    name = plain(step.name)
    texts = [value.text if value.type == "regex" else text_of(value) for value in step.values]
    if name == "join" and step.receiver and step.receiver.name == "split":
        return texts == [""]
    if pattern(_REMOVES).fullmatch(name):
        given = [text for text in texts if text is not None]
        return bool(given) and given[0].strip("/g") == "-" and not any(given[1:])
    is_digits = name == "tostring" and texts in (["N"], ["n"])
    return is_digits or name in ("hex", "simple", "assimple", "tosimple")


def keeps_order(step: Node) -> bool:
    """Whether a step is known to give the whole of an id, in a form that sorts as the id does."""
    name, values = plain(step.name), step.values
    if not name or "split" in name or drops_dashes(step):
        return not (is_cut(step) or step.text.endswith("-1]"))
    if name == "tobytearray":
        return step.file.family != "csharp" or any(value.text == "true" for value in values)
    if name == "tostring":
        return all(text_of(value) in ("D", "d", "hex") for value in values)
    if "encode" in name or name == "decode":
        is_hex = bool(pattern(r"(?i)hex").search(step.text.partition("(")[0]))
        return is_hex or (name in ("encode", "decode") and all(text_of(value) for value in values))
    # A type such as `UserId(x)` only wraps it.
    named = step.receiver.name if step.receiver and name in ("new", "make") else step.name
    return bool(pattern(_KEEPS).fullmatch(name) or (values and pattern(_ID_TYPE).fullmatch(named)))


def reorders(step: Node) -> bool:
    return bool(pattern(_REORDERS).fullmatch(plain(step.name))) and not keeps_order(step)


class Part(NamedTuple):
    """A value that is put into a string."""

    #: The constant text between the previous value and this one.
    before: str
    value: Node
    is_cut: bool


class Joined(NamedTuple):
    #: The length of the constant text.
    constant: int
    parts: list[Part]


def is_constant(node: Node) -> bool:
    """A string, or a name that is written as a constant's or as a prefix's."""
    return text_of(node) is not None or bool(re.fullmatch(r"(?i:[\w$]*prefix\w*)|[A-Z][A-Z_\d]+", node.name))


def joined(node: Node) -> Joined | None:
    """The parts of a concatenation, an interpolated string or a format call."""
    if node.kind is Syntax.STRING or is_joined(node):
        string, parts, at = read_string(node), [], 0
        for place, value in string.holes.items():
            is_cut = pattern(rf"(?:![rs])?(?:{_PRECISION})").match(node.file.text, value.end)
            parts.append(Part(string.text[at:place], value, bool(is_cut)))
            at = place + 1
        return Joined(len(string.text) - len(parts), parts)
    if node.kind is Syntax.OPERATION and node.operator == "%":
        given = node.parts[-1].inner
        return _formatted(node.parts[0].inner, given.values if given.kind is Syntax.COLLECTION else [given])
    if node.kind is Syntax.CALL and node.name in _FORMATS and node.items:
        is_method = node.receiver and node.receiver.kind is Syntax.STRING
        template, *values = [node.receiver, *node.values] if node.receiver and is_method else node.values
        return _formatted(template, values)
    return None


def _formatted(template: Node, values: list[Node]) -> Joined | None:
    string = read_string(template)
    if template.kind is not Syntax.STRING or HOLE in string.text:
        return None
    rest, parts, at = iter(values), [], 0
    for slot in pattern(_SLOT).finditer(string.text):
        # Rust's `{name}` stands in the string itself.
        is_inline = slot[1] and slot[1].isidentifier() and template.file.family == "rust"
        if value := string.span(*slot.span(1)) if is_inline else next(rest, None):
            parts.append(Part(string.text[at : slot.start()], value, bool(re.search(_PRECISION, slot[0]))))
        at = slot.end()
    return Joined(len(pattern(_SLOT).sub("", string.text)), parts)
