"""The end of a trace: a call of a known generator, and what was done to its value."""

import re
from dataclasses import dataclass, replace

from idlint.evidence.source.catalog import BY_NAME, MAKERS, Maker, find_maker
from idlint.evidence.source.steps import cut_length, drops_dashes, is_cut, keeps_order, reorders
from idlint.evidence.source.variables import global_bindings
from idlint.model.generators import GENERATORS, Order
from idlint.source.definitions import Function, functions_named
from idlint.source.grammar import Syntax
from idlint.source.imports import imports_of, qualified
from idlint.source.names import plain
from idlint.source.tree import Node


@dataclass(frozen=True, slots=True)
class Wrapper:
    """A function of the project's own that hands a generator's value on."""

    name: str
    #: The call of it that fills the key.
    call: Node
    #: Where it is defined.
    home: Node
    function: Function | None = None


@dataclass(frozen=True, slots=True)
class IdOrigin:
    maker: Maker
    #: The generator's call, or its bare name where it is passed as a function.
    site: Node
    #: A name in `GENERATORS`. It is not the maker's once the value has been cut short.
    generator: str
    size: int | None = None
    wrapper: Wrapper | None = None
    #: The type whose default or hook this is.
    default_of: str = ""
    #: Something unknown may come before it in the value, or the tie to the column is a guess.
    weak: bool = False
    #: Every step from here to the column is known to keep the whole value, in order.
    intact: bool = True
    #: The step that drops a part of the value.
    cut: Node | None = None

    @property
    def cited(self) -> Node:
        """The call that a reader should look at, and that advice would change."""
        return self.wrapper.call if self.wrapper else self.site

    @property
    def shown(self) -> str:
        """The call as written, unless its arguments are long or hold a string, which may be a salt."""
        text = " ".join(self.site.text.split())
        is_safe = text[0] == "@" or not re.search("[\"'`]", text)
        return text if len(text) <= 60 and is_safe else text.partition("(")[0][:60] + "(...)"

    @property
    def length(self) -> int | None:
        """Its length as text."""
        is_fixed = self.generator not in ("random", "secret", "hash", "timestamp")
        return self.size or (GENERATORS[self.generator].text_size if is_fixed else None)


def recognise(node: Node, *, by_name: bool = False, head: str = "") -> IdOrigin | None:
    """The known generator that a chain starts with. `head` is what its first name stands for, if known."""
    chain, file, names = node.chain, node.file, list[str]()
    for link in chain:
        if not link.name:
            break
        names.append(link.name)
        if link.kind is Syntax.CALL:
            break
    # Ruby calls a method with no brackets, so the generator's name may end before the chain's names do.
    fewest = min(2, len(names)) if file.family == "ruby" else len(names)
    for size in range(len(names), max(fewest - 1, 0), -1):
        dotted = ".".join((head, *names[1:size])) if head else qualified(file, names[:size])
        if maker := find_maker(BY_NAME if by_name else MAKERS.get(file.family, ()), dotted):
            break
    else:
        return None
    site = chain[size - 1]
    if maker.no_arguments and (site.kind is not Syntax.CALL or site.items):
        return None
    is_own = size == 1 and not head and names[0] not in imports_of(file)
    if is_own and (global_bindings(file, names[0]) or any(functions_named(file, names[0]))):
        return None
    given = site.values[-1].text if site.items and maker.unit else ""
    length = re.fullmatch(r"(?:\{\s*length:\s*)?(\d{1,3})[\s,}]*", given)
    characters = int(length[1]) * maker.unit if length else None
    origin: IdOrigin | None = IdOrigin(maker, site, maker.generator, characters)
    for step in chain[size:]:
        origin = reshaped(origin, step) if origin else None
    return origin


def reshaped(origin: IdOrigin, step: Node) -> IdOrigin | None:
    """The origin after one step; None if that takes the order away and leaves no certain kind."""
    generator, name = GENERATORS[origin.generator], plain(step.name)
    if is_cut(step):
        size = cut_length(step)
        kept = ("hash" if generator.is_uuid else origin.generator) if generator.stays_random else "random"
        if generator.order is not Order.RANDOM and not (size and generator.order is Order.ORDERED):
            return None
        kept = kept if generator.order is Order.RANDOM else "timestamp"
        return replace(origin, generator=kept, size=size, intact=False, cut=step)
    is_keeping = keeps_order(step)
    origin = origin if is_keeping else replace(origin, intact=False)
    if generator.is_uuid and drops_dashes(step):
        return replace(origin, size=32)
    if origin.generator == "uuid7" and name == "tobytearray" and not is_keeping:
        return replace(origin, size=16, generator="uuid7-dotnet")
    if generator.is_uuid and name in ("bytes", "bytesle", "asbytes", "tobytearray", "getbytes"):
        origin = replace(origin, size=16)
    if reorders(step) and generator.order is not Order.RANDOM:
        return replace(origin, weak=True)
    # In base 64 or the like, a UUID is no longer one.
    is_recoded = generator.is_uuid and not is_keeping and any(step.search(r"(?i)b(?:ase)?_?\d\d|btoa"))
    return replace(origin, generator=as_part(origin.generator), size=None) if is_recoded else origin


def as_part(generator: str) -> str:
    """Joined to other values, a UUID is no longer one, and cannot be kept in 16 bytes."""
    return {"uuid4": "random", "uuid7": "timestamp", "uuid5": "hash"}.get(generator, generator)
