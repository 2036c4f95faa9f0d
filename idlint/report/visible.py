"""Users' text with its control characters spelt out, so that it cannot steer a terminal or hide anything."""

import re

# C0 and C1 controls, line separators, marks that reorder text, and halves of surrogate pairs.
_HIDDEN = re.compile("[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def visible(text: str) -> str:
    """One line, in which each control character is spelt out as an escape."""
    return _HIDDEN.sub(lambda match: ascii(match.group())[1:-1], text)


def cut(text: str, longest: int, mark: str = "...") -> str:
    """The visible text, ending in `mark` if it had to be shortened."""
    text = visible(text)
    return text if len(text) <= longest else text[: longest - len(mark)] + mark


def visible_lines(text: str) -> list[str]:
    """The lines of a piece of SQL or code, with tabs as spaces."""
    return [visible(line.expandtabs(4)) for line in text.replace("\r\n", "\n").split("\n")]
