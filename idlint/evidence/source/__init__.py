"""What the project's source says about its keys. The source is read, and never run."""

import gc
from collections.abc import Sequence

from idlint.evidence.source.facts import SourceFacts
from idlint.model.schema import Schema
from idlint.read.project import Project

__all__ = ["SourceFacts", "scan"]


def scan(project: Project, schemas: Sequence[Schema]) -> SourceFacts:
    """Find the generator of each primary key column, and of each unique key of one column."""
    sources = project.sources
    own = {path for schema in schemas for path in schema.layout.files if path.endswith(".sql")}
    if not schemas or all(own.issuperset(paths) for paths in sources.paths.values()):
        return SourceFacts()

    from idlint.evidence.source.survey import SourceScan

    # Every node lives until the scan ends, so collecting meanwhile costs time and frees nothing.
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        return SourceScan(sources, schemas).facts()
    finally:
        if was_collecting:
            gc.enable()
