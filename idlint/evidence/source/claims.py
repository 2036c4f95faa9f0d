"""Turns the origins found for each key into evidence that cites them, and collects the key's uses."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

from idlint.evidence.source.changes import code_change
from idlint.evidence.source.origins import IdOrigin
from idlint.evidence.source.symbols import Symbols
from idlint.evidence.source.tables import Key, SchemaTable
from idlint.evidence.source.trace import Trace
from idlint.model.evidence import Confidence, Evidence, KeyUse, Source, UseKind
from idlint.model.generators import GENERATORS
from idlint.model.prose import first_few
from idlint.model.schema import Column, Kind
from idlint.source.tree import Node


class _Claim(NamedTuple):
    source: Source
    origin: IdOrigin
    #: The insert or the model that ties it to the table.
    tie: Node


class Claims:
    def __init__(self, symbols: Symbols) -> None:
        self._symbols = symbols
        self._claims: dict[Key, dict[tuple[Node, str], _Claim]] = {}
        self._uses: dict[Key, dict[tuple[UseKind, str], KeyUse]] = {}
        #: The keys that each call of a generator fills.
        self.filled_by: dict[Node, dict[Key, IdOrigin]] = {}
        #: Those to which some insert gives no value, so a model's default is in use whatever others give.
        self.defaulted: set[Key] = set()

    def add(
        self, target: SchemaTable, column: Column, source: Source, origins: Iterable[IdOrigin], tie: Node
    ) -> None:
        for origin in (origin for origin in origins if origin.maker.dialect in (None, target.schema.dialect)):
            claims = self._claims.setdefault((target, column.name), {})
            known = claims.get((origin.cited, origin.generator))
            if known is None or (known.origin.weak and not origin.weak):
                claims[origin.cited, origin.generator] = _Claim(source, origin, tie)
            key, made = (target, column.name), origin.maker.generator
            self.filled_by.setdefault(origin.cited, {})[key] = origin
            if made in ("hash", "uuid3", "uuid5"):
                self.use(key, UseKind.SUPPLIED, origin.cited, "it is derived from other values")
            elif origin.cut and made not in ("random", "secret", "timestamp"):
                self.use(key, UseKind.CUT, origin.cut, "only a part of the generated id is stored")

    def use(self, key: Key, kind: UseKind, site: Node, reason: str) -> None:
        use = KeyUse(kind, site.location, reason)
        self._uses.setdefault(key, {}).setdefault((kind, str(use.location)), use)

    def uses(self) -> dict[tuple[str, str, str], tuple[KeyUse, ...]]:
        return {(t.schema.path, t.table.name, c): (*uses.values(),) for (t, c), uses in self._uses.items()}

    def has(self, target: SchemaTable, column: Column, source: Source | None = None) -> bool:
        claims = self._claims.get((target, column.name), {}).values()
        return any(not claim.origin.weak and source in (None, claim.source) for claim in claims)

    def evidence(self, traces: Mapping[Key, list[Trace]]) -> dict[tuple[str, str, str], tuple[Evidence, ...]]:
        found = {}
        for (target, name), claims in self._claims.items():
            column, sites = target.table.column(name), {site for site, _ in claims}
            items = [self._evidence(claim, target, column, sites) for claim in claims.values()]
            known = {c.origin.wrapper.home for c in claims.values() if c.origin.wrapper}
            unexplained = (w for trace in traces.get((target, name), ()) for w in trace.unexplained)
            unknown = {wrapper.call for wrapper in unexplained if wrapper.home not in known}
            if len(unknown) >= len(sites):
                # Most rows get their key from a generator of the project's own, which may make anything.
                items = [replace(item, confidence=Confidence.POSSIBLE) for item in items]
            given = {item.generator.order for item in items if item.source is Source.CODE}
            if (target, name) in self.defaulted and given:
                items = [replace(e, source=Source.CODE) if given != {e.generator.order} else e for e in items]
            found[target.schema.path, target.table.name, name] = tuple(items)
        return found

    def _evidence(self, claim: _Claim, target: SchemaTable, column: Column, sites: set[Node]) -> Evidence:
        origin = claim.origin
        shared_with = sorted({t.table.name for t, _ in self.filled_by[origin.cited]} - {target.table.name})
        is_text = column.kind is not Kind.BLOB and column.kind is not Kind.UUID
        change = code_change(origin, column, sites, self._symbols)
        if change and shared_with:
            also = f"this line also makes the keys of {first_few(shared_with)}"
            change = replace(change, note="; ".join(filter(None, (change.note, also))))
        return Evidence(
            claim.source,
            GENERATORS[origin.generator],
            origin.cited.location,
            _note(claim),
            Confidence.POSSIBLE if origin.weak else Confidence.LIKELY,
            origin.size if is_text or origin.size == 16 else None,
            change,
            wrapped=origin.site.location if origin.wrapper else None,
        )


def _note(claim: _Claim) -> str:
    origin = claim.origin
    made = origin.shown
    if origin.wrapper:
        made = f"{origin.wrapper.name}, which calls {made} at {origin.site.location}"
    if claim.source is Source.MODEL:
        return f"the model {claim.tie.text} defaults to {made}"
    return f"{made}, stored at {claim.tie.location}"
