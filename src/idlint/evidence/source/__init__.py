"""What the project's source says about its keys. The source is read as text, and never run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from idlint.model.evidence import Evidence, KeyUse, Mention
from idlint.model.location import Location, Unchecked
from idlint.model.schema import Schema
from idlint.read.project import Project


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


def scan(project: Project, schemas: Sequence[Schema]) -> SourceFacts:
    """Find the generator of each primary key column, and of each unique key of one column."""
    from idlint.evidence.source.files import Sources
    from idlint.source import files as source

    parsed = source.Sources(project.root, project.files())
    own = {path for schema in schemas for path in schema.layout.files if path.endswith(".sql")}
    if not schemas or all(own.issuperset(paths) for paths in parsed.paths.values()):
        return SourceFacts()

    from idlint.evidence.source.mentions import find_mentions
    from idlint.evidence.source.survey import Survey

    return replace(Survey(Sources(project), schemas).facts(), mentions=find_mentions(parsed, schemas))
