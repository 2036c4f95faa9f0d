"""The state of a trace: what is still to be taken from a value, and the calls that led here."""

from typing import NamedTuple

from idlint.evidence.source.code import Span
from idlint.evidence.source.names import plain
from idlint.evidence.source.origins import Wrapper
from idlint.evidence.source.outline import Function
from idlint.evidence.source.variables import Path

#: In a path: the default of a column's definition, by any of the names that ORMs give it.
DEFAULT = "<default>"
_MOST_HOPS = 5
_DEFAULTS = frozenset(
    {
        "default",
        "defaultfn",
        "defaultfactory",
        "defaultfunc",
        "defaultvalue",
        "insertdefault",
        "clientdefault",
    }
    | {"factory", "oncreate"}
)


class Frame(NamedTuple):
    """A call that the trace has entered, so that a parameter means this call's argument."""

    function: Function
    arguments: Span
    #: The wrapper that had been entered before it.
    wrapper: Wrapper | None


class Way(NamedTuple):
    path: Path = ()
    frames: tuple[Frame, ...] = ()
    wrapper: Wrapper | None = None
    depth: int = 0
    #: How often the trace has fanned out, to every caller of a function or every maker of a type.
    hops: int = 0

    @property
    def field(self) -> str:
        """The field that is wanted next, if it is a field."""
        return self.path[0] if self.path and isinstance(self.path[0], str) else ""

    @property
    def position(self) -> int | None:
        return self.path[0] if self.path and isinstance(self.path[0], int) else None

    @property
    def wants_whole(self) -> bool:
        """The value itself is wanted, or the first of Go's `value, err`."""
        return self.path in ((), (0,))

    @property
    def may_fan_out(self) -> bool:
        return self.hops < _MOST_HOPS

    def fan_out(self) -> "Way":
        return self._replace(frames=(), wrapper=None, hops=self.hops + 1)

    def wants(self, name: str) -> bool:
        return (
            plain(name) in _DEFAULTS
            if self.field == DEFAULT
            else bool(name) and plain(name) == plain(self.field)
        )

    def take(self, *path: str | int) -> "Way":
        return self._replace(path=(*path, *self.path))

    def taken(self) -> "Way":
        return self._replace(path=self.path[1:])

    def enter(self, function: Function, arguments: Span) -> "Way":
        return self._replace(frames=(*self.frames, Frame(function, arguments, self.wrapper)))
