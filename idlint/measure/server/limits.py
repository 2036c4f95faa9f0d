"""What neither a server nor the stand-in may measure, because the figures would be about something else."""

from idlint.engine.rows import UnfillableError
from idlint.measure.job import Specimen
from idlint.model.schema import Storage


def require_innodb(specimen: Specimen) -> None:
    schema = specimen.plan.schema
    if schema.engine.has_storage_engines and schema.table(specimen.table).storage is not Storage.INNODB:
        raise UnfillableError(f"{specimen.table} is not an InnoDB table, and only InnoDB counts its pages")


def require_same_indexes(unbuilt_now: set[str], unbuilt_then: set[str], builder: str) -> None:
    """Dropping an index that was never built would seem to gain nothing."""
    if changed := unbuilt_now ^ unbuilt_then:
        raise UnfillableError(f"the index {min(changed)} cannot be built on {builder}")
