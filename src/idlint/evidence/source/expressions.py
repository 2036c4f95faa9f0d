"""The little of an expression's grammar that all the languages share."""

from enum import Enum, auto
from typing import NamedTuple

from idlint.evidence.source.code import CLOSE, FILL, OPEN, File, Span, pattern

_LONGEST = 20_000
_LEADING = (
    r"(?:(?:await|new|try|return|yield|mut|ref|out|range|async|move)\b\s*\*?|[&*\\\s]|\.\.\.?"
    r"|\((?:string|String|UUID|Guid|array)\)(?=\s*[\w$]))*+"
)
_STEP = (
    r"(?P<dot>\s*+(?:(?:[?!&]|!!)?\.(?!\.)|\??->|::|\\)\s*+(?:::)?)?"
    r"(?:(?P<name>[\w$]++)|\s*+(?P<open>[(\[{\x01]))"
)


class Form(Enum):
    NAME = auto()
    CALL = "("
    INDEX = "["
    BLOCK = "{"
    TEXT = OPEN


class Step(NamedTuple):
    """One link of a chain such as `db.users[0].create(row)`."""

    form: Form
    #: The name itself, or what stands between the brackets.
    span: Span
    name: str = ""

    @property
    def start(self) -> int:
        return self.span.start - (self.form is not Form.NAME)

    @property
    def end(self) -> int:
        return self.span.end + (self.form is not Form.NAME)


Chain = tuple[Step, ...]


class Entry(NamedTuple):
    """An argument, or an item of a literal. `key` is empty for one that has only a position."""

    key: str
    value: Span
    spread: bool = False


def expression_at(file: File, start: int, *, commas: bool = False) -> Span:
    """The expression that starts at an offset; with `commas`, the list of them."""
    code, limit = file.code, min(len(file.code), start + _LONGEST)
    at = start = _skip(r"\s*", file, start)
    while (match := pattern(r"[()\[\]{}\x01\x02,;\n]").search(code, at, limit)) is not None:
        mark, at = match.group(), match.end()
        if mark in "([{" + OPEN:
            at = max(at, file.partner(match.start()) + 1)
        elif not ((mark == "," and commas) or (mark == "\n" and _continues(file, match.start()))):
            return Span(file, start, match.start()).cut(0)
    return Span(file, start, max(start, limit)).cut(0)


def _continues(file: File, newline: int) -> bool:
    if file.language.semicolons or file.before(newline, 80).endswith((*".+|&?:=\\", "=>", "->")):
        return True
    return bool(pattern(r"\s{1,400}+(?:\.(?!\.)|[?+:]|\|\||&[&.])").match(file.code, newline))


def _skip(what: str, file: File, at: int) -> int:
    match = pattern(what).match(file.code, at)
    return match.end() if match else at


def chain_of(span: Span) -> Chain:
    """The steps of an expression; none if it is more than a chain and a cast."""
    steps = chain_at(span.file, _skip(_LEADING, span.file, span.start), span.end)
    rest = span.file.code[steps[-1].end : span.end] if steps else ""
    return steps if pattern(r"[\s?!]*+(?:(?:as|satisfies)\s.*|\.\.\.)?").fullmatch(rest) else ()


def chain_at(file: File, at: int, end: int | None = None) -> Chain:
    """As many steps as follow one another from an offset."""
    code, steps = file.code, list[Step]()
    end = len(code) if end is None else end
    while len(steps) < 80 and (
        match := pattern(r"(?:[?!]++(?=\s*[.(\[{])|\s++(?=::))?" + _STEP).match(code, at, end)
    ):
        if match["name"]:
            # Only Go's `[]T` puts a name straight after a bracket.
            if steps and not match["dot"] and steps[-1].form is not Form.INDEX:
                break
            step = Step(Form.NAME, Span(file, *match.span("name")), match["name"])
        elif steps and "\n" in match.group() and not (match["open"] == "{" and file.language.type_first):
            break
        else:
            step = Step(Form(match["open"]), file.inside(match.start("open")))
        steps.append(step)
        at = step.end
    return tuple(steps)


def chain_start(file: File, name: int) -> int:
    """Where the chain begins in which a name stands at this offset."""
    at = name
    for _ in range(40):
        before = file.before(at, 400)
        dot = next((d for d in ("?->", "?.", "!.", "&.", "->", "::", ".", "\\") if before.endswith(d)), "")
        if not dot or before.endswith(".."):
            break
        at = operand_start(file, max(0, at - 400) + len(before[: -len(dot)].rstrip()))
    return at


def operand_start(file: File, end: int) -> int:
    """Where the name or literal begins that ends here, with any brackets that follow it."""
    code = file.code
    while end > 0 and code[end - 1] in ")]}" + CLOSE and file.partner(end - 1) < end - 1:
        end = file.partner(end - 1)
        if code[end] == OPEN:
            break
        # Blanked type arguments, or a macro's mark.
        while end > 0 and (code[end - 1] == "!" or (code[end - 1] == " " and file.text[end - 1] != " ")):
            end -= 1
    while end > 0 and (code[end - 1].isalnum() or code[end - 1] in "_$"):
        end -= 1
    return end


def word_before(file: File, offset: int) -> str:
    before = file.before(offset).removesuffix("!")
    match = pattern(r"[\w$]*+").match(before[::-1])
    return match.group()[::-1] if match else ""


def entries(inside: Span) -> list[Entry]:
    """`a`, `key: a`, `key=a`, `"key" => a` and `...a`, in any of the languages."""
    found = []
    for item in inside.split():
        head = item.file.code[item.start : min(item.end, item.start + 120)]
        key = pattern(r"(?::?([\w$]++)|\x01(\x03*+)\x02)\s*+(?::(?!:)|=>|=(?!=))").match(head)
        arrow = key and key[1] and key.group().endswith("=>") and head[0] != ":"
        if key and not arrow:
            name = item.text[slice(*key.span(key.lastindex or 0))]
            found.append(Entry(name, item.cut(key.end())))
        else:
            spread = head.startswith(("..", "*")) or item.code.endswith("...")
            found.append(
                Entry(
                    "", item, spread and not (head[0] == "*" and item.file.language.family in ("go", "rust"))
                )
            )
    return found


def text_of(span: Span) -> str | None:
    """The value of a plain string literal, or of a Ruby symbol."""
    code = span.code
    if pattern(r":\w+").fullmatch(code):
        return code[1:]
    if not pattern(rf"[a-z@]?{OPEN}{FILL}*+{CLOSE}").fullmatch(code):
        return None
    return span.text[code.index(OPEN) :].strip("#").strip("\"'`")


def last_name(span: Span) -> str:
    """What an expression is called: `id` for `user.id`."""
    return next((step.name for step in reversed(chain_of(span)) if step.name), "")
