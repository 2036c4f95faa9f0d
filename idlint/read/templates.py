"""Turns templated SQL into plain SQL of the same length, so that every position still holds.

A condition counts as true. A tag becomes a name or a value only where the words around it show which it is;
any other is left as it is, and its statement is reported as unread.
"""

import re

from idlint.model.engine import Dialect
from idlint.read.syntax import SYNTAX, compiled

# Go and Jinja, Flyway and the shell, format strings, and `{#if ...}` blocks.
TAG = r"\{\{[^{}\n]{0,300}\}\}|\{%[^%\n]{0,300}%\}|\$\{[\w.:-]{1,100}\}|\{\w{1,100}\}|\{[#/:][^{}\n]{0,300}\}"

_QUOTED_NAME = rf"""(?P<mark>["`])\w{{0,100}}(?:(?:{TAG})\w{{0,100}}){{1,4}}(?P=mark)"""
_DEEPEST_BLOCK = 100
_CONTROL = r"\{[{%#/:][-\s#/]*(if|with|unless|range|for|else|elif|end|endif|endfor)(?:_\d+)?\b"
_BEFORE_NAME = r"\b(?:TABLE|INDEX|VIEW|TRIGGER|EXISTS|ON|REFERENCES|INTO|FROM|JOIN|UPDATE|TO|CONSTRAINT)\s+\Z"
_BEFORE_VALUE = r"(?:\b(?:DEFAULT|SELECT|THEN|ELSE|LIMIT|LIKE)\s+|[=<>]\s*|\w\()\Z"
_IN_DATA_STATEMENT = r"\b(?:VALUES|SELECT|SET)\b[^;]*\Z"


def render(sql: str, dialect: Dialect) -> str:
    if "{" not in sql or not compiled(TAG).search(sql):
        return sql
    syntax = SYNTAX[dialect]
    comment = rf"(?:{syntax.line_comment})[^\n]*|/\*.*?(?:\*/|\Z)"
    never_closed = rf"(?!\$)(?:{syntax.opening}).*"
    pattern = rf"(?P<template>(?:{TAG})\.?|{_QUOTED_NAME})|{comment}|{syntax.quoted}|{never_closed}"
    parts: list[str] = []
    #: For each open block, whether its present branch is left out.
    dropping: list[bool] = []
    done = 0
    for match in compiled(pattern).finditer(sql):
        if not match["template"]:
            continue
        between = sql[done : match.start()]
        parts.append(_blank(between) if True in dropping else between)
        done = match.end()
        if _follow_block(match[0], dropping) or True in dropping:
            parts.append(_blank(match[0]))
        elif mark := match["mark"]:
            name = compiled(TAG).sub("", match[0][1:-1]) or _name_in(match[0])
            parts.append(f"{mark}{name}{mark}".ljust(len(match[0])))
        else:
            before = sql[max(0, match.start() - 500) : match.start()]
            parts.append(_stand_in(match[0], before, sql[done : done + 1]))
    return "".join(parts) + sql[done:]


def _blank(text: str) -> str:
    return re.sub(r"[^\n]", " ", text)


def _follow_block(tag: str, dropping: list[bool]) -> bool:
    """Whether the tag only steers the template. If so, `dropping` is brought up to date."""
    control = compiled(_CONTROL).match(tag)
    if control is None:
        return tag.endswith("#}") or tag.lstrip("{- ").startswith("/*")
    word = control[1].lower()
    if word.startswith("end") or "/" in control[0]:
        del dropping[-1:]
    elif word.startswith("el"):
        dropping[-1:] = [True]
    elif len(dropping) < _DEEPEST_BLOCK:
        dropping.append(False)
    return True


def _name_in(tag: str) -> str:
    """A call's string argument, as in `{{ table "users" }}`; else the words of the tag."""
    argument = re.search(r'"(\w+)"', tag)
    return argument[1] if argument else re.sub(r"\W+", "_", tag).strip("_")


def _stand_in(tag: str, before: str, after: str) -> str:
    """What takes a tag's place, at the tag's own length."""
    size, name, is_call = len(tag), _name_in(tag), '"' in tag
    joins_left, joins_right = bool(re.match(r"\w", before[-1:])), bool(re.match(r"\w", after))
    if tag.endswith("."):
        return " " * size  # A schema's name.
    if joins_left and joins_right:
        return name.center(size, "_")
    if not is_call and (joins_left or joins_right):
        return " " * size  # An optional prefix or suffix.
    if is_call or compiled(_BEFORE_NAME).search(before[-100:]):
        return name.rjust(size) if joins_right else name.ljust(size)
    if compiled(_BEFORE_VALUE).search(before[-100:]) or compiled(_IN_DATA_STATEMENT).search(before):
        return "1".ljust(size)
    return tag
