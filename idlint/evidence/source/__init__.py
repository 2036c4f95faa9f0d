"""What the project's source says about its keys. The source is read, and never run."""

import gc
from collections.abc import Sequence
from dataclasses import replace

from idlint.evidence.source.facts import SourceFacts
from idlint.model.schema import Schema
from idlint.read.project import Project
from idlint.source.files import Sources

__all__ = ["SourceFacts", "scan"]


def scan(project: Project, schemas: Sequence[Schema]) -> SourceFacts:
    """Find the generator of each primary key column, and of each unique key of one column."""
    facts = _facts(project.sources, schemas)
    return replace(facts, skipped=(*dict.fromkeys(project.skipped), *facts.skipped))


def _facts(sources: Sources, schemas: Sequence[Schema]) -> SourceFacts:
    own = {path for schema in schemas for path in schema.layout.files if path.lower().endswith(".sql")}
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
