"""Marks for the fields of Options and Settings, from which flags, keywords and the settings file follow."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields
from typing import Any, TypeVar

_Mark = TypeVar("_Mark")


@dataclass(frozen=True, slots=True)
class Parsed:
    """How a field's value is made from what the user wrote. `parse` raises ValueError."""

    parse: Callable[[Any], object]
    #: The TOML type: `str`, `bool`, `list` for one string or several, or None to leave that to `parse`.
    written: type | None = str

    def __get_pydantic_core_schema__(self, _type: object, _handler: object) -> object:
        from pydantic_core import core_schema as core

        text = core.str_schema(strict=True)
        texts = core.no_info_before_validator_function(listed, core.list_schema(text))
        schemas: dict[object, Any] = {
            str: text,
            bool: core.bool_schema(strict=True),
            list: texts,
            None: core.any_schema(),
        }
        return core.no_info_after_validator_function(self.parse, schemas[self.written])


@dataclass(frozen=True, slots=True)
class Flag:
    """A field that is a flag of these commands. With no metavar it is a switch, or `--no-...` if it is on."""

    metavar: str | None
    help: str
    commands: tuple[str, ...] = ("check", "migrate", "compare")
    #: It takes all the values that follow it, up to the next flag.
    takes_several: bool = False


def listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def marked(owner: Any, kind: type[_Mark]) -> Iterator[tuple[str, _Mark]]:
    """Each field of a dataclass that has such a mark, with the mark."""
    for field in fields(owner):
        yield from ((field.name, m) for m in getattr(field.type, "__metadata__", ()) if isinstance(m, kind))
