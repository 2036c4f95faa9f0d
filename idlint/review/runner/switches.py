"""The lines of a project that turn foreign keys on or off."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from idlint.model.location import Location
from idlint.review.runner.drivers import Driver
from idlint.review.runner.files import RunnerFiles
from idlint.source.tree import Node

_VALUE = r"""[ \t"'`&\\]*+(?:(?P<on>on|true|yes|1)\b|(?P<off>off|false|no|0)\b)?"""
_SWITCH = (
    r"(?i)(?:(?P<pragma>pragma(?:_update)?\W{1,12}(?:none\W{1,6}|main\.)?foreign_keys[\"']?\s*[=(,])"
    r"|(?P<url>[?&;](?:_fk|_?foreign_keys)=|_pragma=foreign_keys(?:[=(]|%28|%3d))"
    r"|(?P<tag>\bsqlite_foreign_keys\b)"
    r"|(?:(?<![\w.])_fk|(?<![\w])_?foreign[_ ]?keys|enforce_?foreign_?keys|foreign_?keys_?enabled"
    r"|enable_?foreign_?key(?:s|_?constraints)|foreignKeyConstraintsEnabled|ENABLE_FKEY)"
    rf"[\"'\]]{{0,2}}[ \t]*[=(,:]){_VALUE}"
)


@dataclass(frozen=True, slots=True, eq=False)
class Switch:
    #: None if the value is worked out at run time, or the driver may not understand it.
    is_on: bool | None
    location: Location
    #: It is a statement, which acts on a connection that is open. Any other is an option for opening one.
    is_statement: bool = False
    #: None in a configuration file.
    node: Node | None = None
    #: In a configuration file, its whole line.
    line: str = ""


def switches(files: RunnerFiles, family: str, drivers: Sequence[Driver]) -> Iterator[Switch]:
    for match, place in files.configured(_SWITCH):
        if _is_switch(match):
            line = match.string.split("\n")[place.line - 1]
            yield Switch(_value(match, drivers), place, line=line)
    seen = set()
    for word in ("foreign", "_fk"):
        for match, file in files.written(family, word, _SWITCH):
            if _is_switch(match) and (file.path, match.start()) not in seen:
                seen.add((file.path, match.start()))
                place = Location(file.path, file.locate(*match.span()).line)
                yield Switch(_value(match, drivers), place, bool(match["pragma"]), file.at(match.start()))


def _is_switch(match: re.Match[str]) -> bool:
    """Whether a mention of foreign keys sets them. One with no value is more likely a list of keys."""
    if match["on"] or match["off"] or match["url"] or match["tag"]:
        return True
    if pragma := match["pragma"]:
        return not pragma.endswith(",") or "_update" in pragma
    around = match.string[max(match.start() - 4, 0) : match.end() + 1]
    return bool(re.search(r"(?i)(?:\.|enforce_?)foreign_?keys\((?!\))", around))


def _value(match: re.Match[str], drivers: Sequence[Driver]) -> bool | None:
    if match["url"] and not all(each.option and re.search(each.option, match["url"]) for each in drivers):
        return None
    return True if match["on"] else False if match["off"] else None
