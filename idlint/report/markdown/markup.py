"""GitHub's Markdown, in which users' names and SQL cannot become a link, a mention or a tag.

Backslashes are not enough: GitHub finds mentions, references, addresses and emoji after it has parsed the
page. It leaves code alone, so whatever is not plainly prose is set as code.
"""

import html
import re
from collections.abc import Callable, Iterable, Sequence

from idlint.report.visible import visible

_PIECE = re.compile(r"`([^`]+)`|[^ `]+|`")
# Sentence punctuation stays outside the code span, and so does a parenthesis that the word does not match.
_WORD = re.compile(r"""([("']*)(.*?(?:\([^()]*\))?)([)"'.,;:?]*)""")
_PROSE = re.compile(r"[^\W_]+(?:[-'/][^\W_]+)*|[-+]?[0-9]+(?:[.,][0-9]+)*[^\W_]*%?|")
# What GitHub would link to an issue or a commit.
_REFERENCE = re.compile(r"gh-[0-9]|(?=[0-9]*[a-f])[0-9a-f]{7}", re.IGNORECASE)
_LIST_MARK = re.compile(r"^([0-9]+)([.)])(?= |$)")


def code(value: str) -> str:
    """A name, as inline code."""
    value = visible(value) or " "
    fence = "`" * (_longest_backticks(value) + 1)
    pad = " " if value.strip() and (value[0] in "` " or value[-1] in "` ") else ""
    return f"{fence}{pad}{value}{pad}{fence}"


def prose(sentence: str, as_code: Callable[[str], str] = code) -> str:
    """A sentence that may hold names. What it has in backticks stays code. Inside HTML, pass `html_code`."""
    words, end, sentence = [], 0, visible(sentence).strip()
    pieces = list(_PIECE.finditer(sentence))
    for word in _touching(pieces):
        words.append(sentence[end : word[0].start()] + _word(word, as_code))
        end = word[-1].end()
    return _LIST_MARK.sub(r"\1\\\2", "".join(words))


def block(text: str, language: str) -> str:
    """Lines of code, in a fence that nothing in them can close."""
    fence = "`" * max(3, _longest_backticks(text) + 1)
    lines = ("\t".join(map(visible, line.split("\t"))) for line in text.rstrip("\n").split("\n"))
    return "\n".join((fence + language, *lines, fence))


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Cells must be Markdown already. A bar ends a cell even inside code, unless it is escaped."""
    lines = (header, ["---"] * len(header), *rows)
    return "\n".join("| " + " | ".join(cell.replace("|", r"\|") for cell in line) + " |" for line in lines)


def folded(summary: str, body: str) -> str:
    """`summary` is HTML, in which Markdown means nothing: put names in it with `html_code`."""
    return f"<details><summary>{summary}</summary>\n\n{body}\n\n</details>"


def html_code(value: str) -> str:
    return f"<code>{html.escape(visible(value))}</code>"


def _touching(pieces: list[re.Match[str]]) -> list[list[re.Match[str]]]:
    """Pieces with no space between them. Each run makes one span at most, since two would merge."""
    runs: list[list[re.Match[str]]] = []
    for piece in pieces:
        if runs and runs[-1][-1].end() == piece.start():
            runs[-1].append(piece)
        else:
            runs.append([piece])
    return runs


def _word(pieces: list[re.Match[str]], as_code: Callable[[str], str]) -> str:
    parts = _WORD.fullmatch("".join(piece[0] for piece in pieces))
    assert parts is not None
    before, word, after = parts.groups()
    if quoted := re.fullmatch("`([^`]+)`", word):
        return before + as_code(quoted[1]) + after
    if not word:
        return before + after if len(before + after) == 1 else as_code(before + after)
    is_prose = _PROSE.fullmatch(word) and not _REFERENCE.search(word)
    return before + (word if is_prose else as_code(word)) + after


def _longest_backticks(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)
