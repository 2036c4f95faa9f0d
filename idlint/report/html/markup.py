"""The page around a report, and its small parts. htpy escapes every string that it is given."""

import re
from base64 import b64encode
from collections.abc import Iterable, Sequence
from importlib.resources import files

import htpy as h
from markupsafe import Markup

from idlint import __version__
from idlint.report.visible import visible, visible_lines

#: Should a name ever slip through as markup, the browser still runs nothing and fetches nothing.
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'"
_ICON = b"""<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16"><path fill="#0f8a7a"
d="M1 1h6v6H1zM9 1h6v6H9zM1 9h6v6H1z"/><path fill="#e06a1b" d="M9 9h6v6H9z"/></svg>"""
_DIFF_TAGS = {"+": h.ins, "-": h.del_}


def document(title: str, content: h.Node, footnote: str = "") -> str:
    style = (files("idlint.report.html") / "style.css").read_text(encoding="utf-8")
    icon = f"data:image/svg+xml;base64,{b64encode(_ICON).decode()}"
    head = h.head[
        h.meta(charset="utf-8"),
        h.meta(http_equiv="Content-Security-Policy", content=_POLICY),
        h.meta(name="viewport", content="width=device-width, initial-scale=1"),
        h.title[f"idlint: {visible(title)}"],
        h.link(rel="icon", href=icon),
        h.style[Markup(style)],
    ]
    themes = (
        h.label[h.input(f"#{theme}", type="radio", name="theme", checked=theme == "auto"), theme]
        for theme in ("auto", "light", "dark")
    )
    body = h.body[
        h.header[
            h.span(".brand")[h.img(src=icon, alt=""), "idlint"],
            h.div(".themes", role="radiogroup", aria_label="Colours")[themes],
        ],
        h.main[content],
        h.footer[footnote and [prose(footnote), " "], f"Made by idlint {__version__}."],
    ]
    # ASCII survives any terminal or redirection on its way to the file.
    return str(h.html(lang="en")[head, body]).encode("ascii", "xmlcharrefreplace").decode() + "\n"


def prose(sentence: str) -> h.Node:
    """A sentence, with whatever is in backticks set as code."""
    pieces = re.split("`([^`]+)`", visible(sentence))
    return [h.code[piece] if position % 2 else piece for position, piece in enumerate(pieces)]


def code(name: object) -> h.Element:
    return h.code[visible(str(name))]


def block(text: str) -> h.Element:
    return h.pre[h.code["\n".join(visible_lines(text))]]


def diff(lines: Iterable[str]) -> h.Element:
    return h.pre(".diff")[h.code[(_DIFF_TAGS.get(line[:1], h.span)[visible(line), "\n"] for line in lines)]]


def chip(word: str) -> h.Element:
    """A severity or a verdict. The style sheet knows each by its word."""
    return h.span(class_=["chip", word])[word]


def table(headings: Sequence[h.Node], rows: Iterable[h.Element], kind: str = "numbers") -> h.Element:
    """A table in a box of its own, which scrolls sideways on a narrow screen."""
    head = h.thead[h.tr[(h.th(scope="col")[heading] for heading in headings)]]
    return h.div(".scroll", tabindex="0")[h.table(class_=kind)[head, h.tbody[rows]]]


def row(heading: h.Node, cells: Iterable[h.Node], kind: str | None = None) -> h.Element:
    """A cell that is not a `td` already is put in one."""
    wrapped = (cell if isinstance(cell, h.Element) else h.td[cell] for cell in cells)
    return h.tr(class_=kind)[h.th(scope="row")[heading], wrapped]


def folded(summary: h.Node, content: h.Node) -> h.Element:
    return h.details(".fold")[h.summary[summary], content]
