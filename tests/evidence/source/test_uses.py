"""Each file under uses/ holds small projects. A project starts with `#### KIND: what it shows`.

KIND is the only use of `notes.id` that must be found, or `none`. The line that it must cite ends in `<-`.
"""

from pathlib import Path

import pytest

from tests.evidence.source.test_cases import cases, marked

INSERT = '"INSERT INTO notes (id) VALUES (?)"'


@pytest.mark.parametrize(("kind", "files"), list(cases(Path(__file__).parent / "uses")))
def test_what_the_code_does_with_an_id_is_found_with_its_line(app, kind, files):
    uses = app.scan(files.replace(" <-\n", "\n")).uses.get(("schema.sql", "notes", "id"), ())
    assert {use.kind for use in uses} == {kind} - {"none"}
    assert {(use.location.path, use.location.line) for use in uses} == marked(files)


@pytest.mark.parametrize(
    ("path", "code", "is_offered"),
    [
        ("a.py", "import uuid\nk = uuid.uuid4()\ndb.execute(Q, [k.hex])", True),
        ("a.py", "import uuid\nk = uuid.uuid4()\ndb.execute(Q, ['n_' + str(k).replace('-', '')])", True),
        ("a.py", "import uuid\nk = uuid.uuid4()\ndb.execute(Q, [k.bytes_le])", False),
        ("a.py", "import uuid\ndb.execute(Q, [base64.b64encode(uuid.uuid4().bytes)])", False),
        ("a.py", "import uuid\ndb.execute(Q, [str(uuid.uuid4())[::-1]])", False),
        ("a.py", "import uuid\ndb.execute(Q, [uuid.uuid4().scrambled()])", False),
        ("a.py", "import uuid\ndb.execute(Q, [f'{tenant}:{uuid.uuid4()}'])", False),
        ("a.js", "db.run(Q, crypto.randomUUID().split('-').join(''))", True),
        ("a.js", "db.run(Q, btoa(crypto.randomUUID()))", False),
        ("a.kt", "fun a() { db.update(Q, UUID.randomUUID().toString()) }", True),
        ("a.kt", "fun a() { val k = UUID.randomUUID()\n db.update(Q, k.leastSignificantBits) }", False),
        ("a.cs", "class A { void B() { var k = Guid.NewGuid(); db.Execute(Q, k.ToByteArray()); } }", False),
    ],
)
def test_code_is_offered_only_if_every_step_keeps_the_whole_id_in_order(app, path, code, is_offered):
    [item] = app.key(f"=== {path}\n{code.replace('Q', INSERT)}\n").evidence
    assert (item.change is not None) == is_offered


def test_a_default_that_a_spread_leaves_in_use_is_evidence_beside_the_code(app):
    files = """
        === schema.prisma
        model notes {
          id String @id @default(cuid())
        }
        === a.ts
        const fromApi = (title) => prisma.notes.create({ data: { id: crypto.randomUUID(), title } });
        const fromPage = (input) => prisma.notes.create({ data: { ...input } });
    """
    key = app.key(files)
    assert key.conflict
    assert {item.generator.name for item in key.evidence} == {"cuid", "uuid4"}


@pytest.mark.parametrize(
    ("path", "is_evidence"),
    [
        ("scripts/fill.py", False),
        ("packages/db/tools/fill.py", False),
        ("dev/fill.py", False),
        ("loadtest/fill.py", False),
        ("locustfile.py", False),
        ("app/demo_data.py", False),
        ("app/seed_db.py", False),
        ("scripts/import_customers.py", True),
        ("src/agent/tools/notes.py", True),
    ],
)
def test_a_script_that_makes_up_rows_is_no_evidence(app, path, is_evidence):
    key = app.key(f"=== {path}\nimport uuid\ndb.execute({INSERT}, [uuid.uuid4()])\n")
    assert bool(key.evidence) == is_evidence
