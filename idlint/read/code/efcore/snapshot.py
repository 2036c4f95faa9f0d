"""The entities of a model snapshot, each with the chains of builder calls that describe it."""

import re
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from idlint.model.location import Location
from idlint.read.code.description import Description, UnfollowedError, statements
from idlint.source.grammar import Syntax
from idlint.source.strings import text_of
from idlint.source.tree import File, Node

_CONSTANTS = {"true": True, "false": False, "null": None}
_NESTED = ("OwnsOne", "OwnsMany", "ComplexProperty", "ComplexCollection")


class Fluent(NamedTuple):
    """A statement such as `b.Property<int>("Id").IsRequired()`."""

    name: str
    #: The arguments of each call, by its name. An enum's member is its bare name; a closure stays a node.
    calls: dict[str, list[Any]]
    #: What stands in the first call's angle brackets.
    type: str
    location: Location

    @property
    def values(self) -> list[Any]:
        return self.calls[self.name]

    def given(self, *names: str) -> Any:
        """The first argument of the first of these calls that it has."""
        return next((self.calls[name][0] for name in names if self.calls.get(name)), None)

    def says(self, name: str) -> bool:
        return name in self.calls and self.calls[name][:1] != [False]


@dataclass(eq=False)
class Entity:
    name: str
    location: Location
    chains: list[Fluent] = field(default_factory=list)
    #: For an owned or complex type: its owner, and the owner's call that declares it.
    owner: "Entity | None" = None
    declared: Fluent | None = None

    def all(self, *names: str) -> list[Fluent]:
        return [chain for chain in self.chains if chain.name in names]

    def first(self, name: str) -> Fluent | None:
        return next(iter(self.all(name)), None)


def read_entities(file: File, found: Description) -> tuple[Entity, list[Entity]]:
    """The model's own settings, and its entities, with each owner before what it owns."""
    model, entities = Entity("", Location(file.path)), dict[object, Entity]()

    def read(block: Node, into: Entity) -> None:
        for statement in (each for each in statements(block) if not each.type.startswith("preproc")):
            with found.following(statement.location):
                into.chains.append(Fluent("", {"": []}, "", statement.location))
                into.chains[-1] = chain = fluent(statement)
                if chain.name == "Entity" or chain.name in _NESTED:
                    name, owner = chain.values[0], None if into is model else into
                    key = (owner, name, chain.values[1]) if owner else name
                    entity = entities.setdefault(
                        key, Entity(name, chain.location, owner=owner, declared=chain)
                    )
                    read(chain.values[-1], entity)

    for word in file.mentions("BuildModel"):
        if method := word.within(Syntax.FUNCTION):
            read(method, model)
    return model, list(entities.values())


def fluent(statement: Node) -> Fluent:
    calls = statement.calls
    if not calls:
        raise UnfollowedError("this is not one of the calls that EF Core generates")
    first, values = calls[0], calls[0].values
    place = first.file.locate(first.start, first.end)
    place = (
        place
        if place.end is None
        else first.file.locate(first.start, values[0].end if values else first.start + 1)
    )
    # A provider's extension is written as a static call, with the builder as its first argument.
    is_static = statement.chain[0].text.endswith("Extensions")
    # Seed rows are stored values, and say nothing about the tables.
    own = {
        call.name: []
        if call.name == "HasData"
        else [_value(v) for v in call.values[is_static and call is first :]]
        for call in calls
    }
    if is_static and values[0].calls:
        inner = fluent(values[0])
        return inner._replace(calls=inner.calls | own)
    generic = re.match(r"[\w.]+<(.*?)>\(", first.text)
    return Fluent(first.name, own, generic[1] if generic else "", place)


def _value(node: Node) -> Any:
    if node.type == "cast_expression" or node.text in _CONSTANTS:
        return _CONSTANTS.get(node.text)
    if number := re.fullmatch(r"(-?\d+)(\.\d+)?[a-zA-Z]{0,2}", node.text):
        return float(number[1] + number[2]) if number[2] else int(number[1])
    if node.type.endswith("array_creation_expression"):
        return [
            _value(value) for value in node.values if value.parent and value.parent.kind is Syntax.COLLECTION
        ]
    if node.kind is Syntax.STRING:
        return text_of(node)
    return node.name if node.kind is Syntax.MEMBER else node
