"""The default that a Rails initializer gives to the primary key of every model."""

from collections.abc import Iterator
from dataclasses import replace

from idlint.evidence.source.origins import IdOrigin, recognise
from idlint.evidence.source.symbols import Symbols
from idlint.evidence.source.tables import SchemaTable, Tables
from idlint.model.layout import Runner
from idlint.model.schema import Column, Kind
from idlint.source.files import Sources
from idlint.source.grammar import Syntax
from idlint.source.names import pattern
from idlint.source.tree import Node

_INITIALIZERS = "config/initializers/"
_DEFAULT = r"(?:with_user_default\(|attribute[ (](?:primary_key|:id)\b[^\n]*default: *)(?=->)"


def key_defaults(sources: Sources, tables: Tables) -> Iterator[tuple[SchemaTable, Column, Node]]:
    """Each key that has no DEFAULT and is not text, with its application's lambda."""
    for name in (name for name in sources.paths.get("ruby", ()) if _INITIALIZERS in name):
        file, root = sources.file(name), name.partition(_INITIALIZERS)[0]
        matches = pattern(_DEFAULT).finditer(file.text) if "primary_key" in file.text else ()
        for default in filter(None, (file.at(match.end()).within(Syntax.FUNCTION) for match in matches)):
            for target in tables.all:
                if target.schema.layout.runner is Runner.RAILS and target.schema.path.startswith(root):
                    keys = (key for key in target.keys if target.table.primary_key == (key.name,))
                    yield from (
                        (target, k, default) for k in keys if not k.default and k.kind is not Kind.TEXT
                    )


def encoded(symbols: Symbols, default: Node) -> list[IdOrigin]:
    """The only generator in the method that a lambda calls. A type of one's own goes on to encode the id."""
    links = (Syntax.CALL, Syntax.MEMBER)
    called = (
        symbols.functions(node)
        if (node := next((n for n in default.walk() if n.kind in links), None))
        else []
    )
    steps = (step for function in called for step in function.node.walk() if step.kind in links)
    found = list(filter(None, map(recognise, steps)))
    return [replace(found[0], weak=True, size=None)] if len({each.generator for each in found}) == 1 else []
