"""What the project's source says about its keys."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from idlint.model.evidence import Evidence, KeyUse, Mention
from idlint.model.location import Location, Unchecked


@dataclass(frozen=True, slots=True)
class SourceFacts:
    #: By schema path, table and column: all the evidence found, whether or not it agrees.
    keys: Mapping[tuple[str, str, str], tuple[Evidence, ...]] = field(default_factory=dict)
    #: By schema path, table and column: what the code does with the id.
    uses: Mapping[tuple[str, str, str], tuple[KeyUse, ...]] = field(default_factory=dict)
    #: By schema path and table.
    mentions: Mapping[tuple[str, str], tuple[Mention, ...]] = field(default_factory=dict)
    #: By schema path and table: the ORM model that owns the DDL.
    models: Mapping[tuple[str, str], Location] = field(default_factory=dict)
    #: By schema path: page_size, cache_size and journal_mode, where the application plainly sets them.
    pragmas: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    skipped: tuple[Unchecked, ...] = ()
    #: By schema path, table and column: what that model calls it.
    fields: Mapping[tuple[str, str, str], str] = field(default_factory=dict)
    #: By schema path and table: the models that no other file names.
    unused_models: frozenset[tuple[str, str]] = frozenset()
