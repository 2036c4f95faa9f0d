"""Findings, their proposals, and the report that holds them."""

from dataclasses import dataclass, field
from enum import StrEnum
from functools import reduce
from operator import or_
from pathlib import Path

from idlint.model.edits import Edit
from idlint.model.evidence import CodeChange, Confidence, Evidence
from idlint.model.location import Location, Unchecked
from idlint.model.measurement import SIZE_ALONE, Criteria, Measurement, Outcome, Verdict, untried
from idlint.model.profile import Profile
from idlint.model.schema import Schema

NOT_RUN = untried("the benchmark was not run")


class Severity(StrEnum):
    ERROR = "error"
    WARNING = "warning"
    NOTE = "note"

    @property
    def rank(self) -> int:
        """0 for the most severe."""
        return list(Severity).index(self)


class ProposalKind(StrEnum):
    TIME_ORDERED_KEY = "time-ordered-key"
    INTEGER_KEY = "integer-key"
    USE_ROWID = "use-rowid"
    ADD_UNIQUE = "add-unique"
    BINARY_UUID = "binary-uuid"
    DROP_SURROGATE_KEY = "drop-surrogate-key"
    ROWID_ALIAS = "rowid-alias"
    DROP_INDEX = "drop-index"
    ADD_INDEX = "add-index"
    PUBLIC_ID = "public-id"
    NOT_NULL_KEY = "not-null-key"
    USE_WITHOUT_ROWID = "use-without-rowid"
    DROP_TIMESTAMP = "drop-timestamp"


@dataclass(frozen=True, slots=True)
class JointEdits:
    """Edits from several proposals that gain little one by one, and so are measured as one change."""

    edits: tuple[Edit, ...]
    #: It replaces the proposal's title above the figures.
    title: str
    #: A phrase for the measurement's assumptions, which says what was measured and why.
    note: str


@dataclass(frozen=True, slots=True)
class Proposal:
    id: str
    kind: ProposalKind
    table: str
    edits: tuple[Edit, ...]
    #: Two or three words, to head a row of figures: "UUIDv7".
    title: str
    #: What to do, and what application code must change.
    advice: str
    #: It breaks existing queries.
    changes_code: bool = False
    #: The changed tables' statements as they are, and as proposed. Equal when only code changes.
    current_ddl: str = ""
    ddl: str = ""
    #: Ids of proposals that must be applied with this one. Their edits are among `edits` already.
    requires: tuple[str, ...] = ()
    code_changes: tuple[CodeChange, ...] = ()
    #: The least engine version, e.g. "PostgreSQL 18".
    needs: str | None = None
    #: Why it must not be made as things stand. Such a proposal is never recommended.
    obstacle: str | None = None
    criteria: Criteria = SIZE_ALONE
    #: What is measured in place of `edits`, which are among these.
    measured_with: JointEdits | None = None
    #: Phrases for the measurement's assumptions, on what its figures leave out.
    caveats: tuple[str, ...] = ()
    #: The application's queries that it makes slower. Such a proposal is never recommended.
    slows: tuple[Location, ...] = ()
    outcome: Outcome = NOT_RUN

    @property
    def verdict(self) -> Verdict:
        return self.outcome.verdict

    @property
    def measurement(self) -> Measurement | None:
        return self.outcome.measurement


class Fault(StrEnum):
    #: Two rows can agree in the columns.
    REPEATS = "repeats"
    #: A row can have NULL in the columns.
    ADMITS_NULL = "admits null"
    #: No row can be written, because what the columns refer to is not unique.
    REJECTS_ROWS = "rejects rows"


@dataclass(frozen=True, slots=True)
class Claim:
    """What the engine must be made to do, to show that a finding is true."""

    fault: Fault
    table: str
    columns: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Proof:
    """Statements that an engine was made to run, and what came of them."""

    engine: str
    statements: tuple[str, ...]
    result: str


@dataclass(frozen=True, slots=True)
class Repair:
    """A migration's file as it is, and as it should be, with `\\n` for every line end."""

    path: str
    current: str
    repaired: str
    #: One sentence: what the change does, and how it was rehearsed.
    advice: str
    #: The file's own line end, and whether it starts with a byte-order mark.
    newline: str = "\n"
    has_mark: bool = False
    #: It is UTF-8 with LF or CRLF throughout. A tool that patches bytes would damage any other file.
    is_patchable: bool = True


@dataclass(frozen=True, slots=True)
class Finding:
    rule: str
    #: The path of its schema.
    schema: str
    #: Empty where no table suffers. It can also be one that the schema no longer has.
    table: str
    columns: tuple[str, ...]
    location: Location
    severity: Severity
    confidence: Confidence
    #: One line, with no full stop.
    message: str
    #: A few words to put under the excerpt.
    label: str = ""
    #: What to do besides the proposals, e.g. how to declare an unknown key.
    help: str = ""
    #: What a list of like findings says to do, where the rule's usual remedy would be wrong.
    remedy: str = ""
    #: Best first.
    proposals: tuple[Proposal, ...] = ()
    evidence: tuple[Evidence, ...] = ()
    #: The index that the finding is about, if it is about one.
    index: str | None = None
    #: It is about right and wrong, so no benchmark can refute it.
    correctness: bool = False
    #: The benchmark tries to prove it. A rule that has run the engine itself sets `proof` instead.
    claim: Claim | None = None
    proof: Proof | None = None
    #: The migration that a review found it in. Such findings come first.
    migration: str | None = None
    repair: Repair | None = None
    #: A SELECT that lists the real rows on which the migration would fail.
    rows_query: str | None = None
    #: Why a speed or size finding dropped to a note.
    withdrawn: str | None = None
    #: The table whose warning has the same cause, and stands for this one, which is then a note.
    folded_into: str | None = None
    #: Its table is thought to grow, which ranks a speed or size finding higher.
    grows: bool = False
    #: Sibling schemas, for other dialects, that have the same finding.
    also_in: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Recommendation:
    """All that should be done to one table, measured as a whole."""

    schema: str
    table: str
    proposals: tuple[Proposal, ...]
    edits: tuple[Edit, ...]
    current_ddl: str
    ddl: str
    #: The baseline lacks this table, so its statement can simply be edited.
    is_new: bool = False
    outcome: Outcome = NOT_RUN

    @property
    def criteria(self) -> Criteria:
        """It is judged on all that any of its proposals is."""
        return reduce(or_, (proposal.criteria for proposal in self.proposals))


@dataclass(frozen=True, slots=True)
class Report:
    """What `check` found. Every format is rendered from this."""

    #: The project's folder, to which paths are relative.
    root: Path
    schemas: tuple[Schema, ...]
    #: Ranked, with each table's findings together.
    findings: tuple[Finding, ...]
    recommendations: tuple[Recommendation, ...] = ()
    #: By schema path.
    profiles: dict[str, Profile] = field(default_factory=dict)
    #: Source files that gave no evidence because they could not be read.
    skipped: tuple[Unchecked, ...] = ()
    #: Findings left out because the baseline has them, and because the user ignores them.
    known: int = 0
    suppressed: int = 0
    #: (schema, table) of the tables that the baseline lacks.
    new_tables: frozenset[tuple[str, str]] = frozenset()
    #: None when nothing was measured.
    measured_seconds: float | None = None
    #: The least severity that fails the run; None for never.
    fail_on: Severity | None = Severity.ERROR
    #: Input that was left unchecked fails the run.
    strict: bool = False

    def count(self, severity: Severity) -> int:
        return sum(finding.severity is severity for finding in self.findings)

    def schema(self, path: str) -> Schema:
        return next(schema for schema in self.schemas if schema.path == path)

    def recommended(self, schema: str, table: str) -> Recommendation | None:
        return next((r for r in self.recommendations if (r.schema, r.table) == (schema, table)), None)

    @property
    def unchecked(self) -> tuple[Unchecked, ...]:
        return tuple(item for schema in self.schemas for item in schema.unchecked)

    @property
    def exit_code(self) -> int:
        if self.strict and self.unchecked:
            return 2
        limit = self.fail_on
        return int(limit is not None and any(f.severity.rank <= limit.rank for f in self.findings))
