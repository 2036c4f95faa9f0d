"""A correctness finding is proved only if SQLite really takes the bad row."""

import pytest

from idlint.engine.process import Worker
from idlint.measure.proof import prove
from idlint.model.finding import Claim, Fault
from tests.measure.schemas import schema_of

PAIR, NULL_NAME = (Fault.REPEATS, ("a", "b")), (Fault.ADMITS_NULL, ("name",))


@pytest.fixture(scope="module")
def proof_of():
    schema = schema_of("""
        CREATE TABLE p (id INTEGER PRIMARY KEY, code TEXT);
        CREATE TABLE loose (id INTEGER PRIMARY KEY, a INT REFERENCES p, b INT REFERENCES p);
        CREATE TABLE ignoring (a INT, b INT, UNIQUE (a, b) ON CONFLICT IGNORE);
        CREATE TABLE guarded (a INT NOT NULL, b INT NOT NULL);
        CREATE TRIGGER guard BEFORE INSERT ON guarded
        WHEN EXISTS (SELECT 1 FROM guarded WHERE a = new.a AND b = new.b)
        BEGIN SELECT RAISE(ABORT, 'no'); END;
        CREATE TABLE named (name TEXT PRIMARY KEY);
        CREATE TABLE clustered (name TEXT PRIMARY KEY) WITHOUT ROWID;
        CREATE TABLE child (code TEXT REFERENCES p (code));
    """)
    with Worker() as worker:
        yield lambda table, claim: prove(schema, Claim(claim[0], table, claim[1]), worker)


@pytest.mark.parametrize(
    ("table", "claim", "result"),
    [
        ("loose", PAIR, "accepted: 2 rows with the same a, b"),
        ("named", NULL_NAME, "accepted: 2 rows with NULL in name"),
        ("child", (Fault.REJECTS_ROWS, ("code",)), "foreign key mismatch"),
    ],
)
def test_a_true_claim_is_shown(proof_of, table, claim, result):
    assert result in proof_of(table, claim).result


@pytest.mark.parametrize(
    ("table", "claim"), [("ignoring", PAIR), ("guarded", PAIR), ("dropped", PAIR), ("clustered", NULL_NAME)]
)
def test_a_false_claim_has_no_proof(proof_of, table, claim):
    assert proof_of(table, claim) is None
