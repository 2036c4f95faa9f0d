import pytest

INSERT = '"INSERT INTO notes (id) VALUES (?)"'


def only_change(app, files, *schema):
    [item] = app.key(files, *schema).evidence
    return item.change


@pytest.mark.parametrize(
    ("path", "heading", "line", "becomes", "needs"),
    [
        ("a.py", "import uuid", f"db.execute({INSERT}, [str(uuid.uuid4())])", "str(uuid.uuid7())", "Python"),
        ("a.ts", "", f"db.run({INSERT}, crypto.randomUUID());", ", uuidv7());", '"uuid"'),
        ("a.rs", "", f"fn a() {{ db.execute({INSERT}, [Uuid::new_v4()]); }}", "[Uuid::now_v7()]", "v7"),
        ("a.rb", "", f"db.execute({INSERT}, [SecureRandom.uuid])", "[SecureRandom.uuid_v7(", "Ruby 3.3"),
        ("a.php", "<?php", f"$db->run({INSERT}, [Str::uuid()]);", "[Str::uuid7()]", "Laravel"),
        (
            "a.go",
            'package a\nimport "github.com/google/uuid"',
            f"func a() {{ db.Exec({INSERT}, uuid.NewString()) }}",
            ", uuid.Must(uuid.NewV7()).String()) }",
            "google/uuid",
        ),
    ],
)
def test_the_change_is_shown_on_the_line_that_makes_the_key(app, path, heading, line, becomes, needs):
    change = only_change(app, f"=== {path}\n{heading}\n{line}\n")
    assert (change.location.path, change.location.text) == (path, line)
    assert becomes in change.replacement
    assert needs in change.note


def test_a_default_that_is_named_is_replaced_by_a_name(app):
    files = """
        === models.py
        import uuid
        class Note(models.Model):
            id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    """
    assert (
        only_change(app, files).replacement
        == "    id = models.UUIDField(primary_key=True, default=uuid.uuid7)"
    )


def test_an_orm_that_owns_the_schema_is_changed_in_its_model(app):
    facts = app.scan("=== schema.prisma\nmodel notes {\n  id String @id @default(uuid())\n}\n")
    [item] = facts.keys["schema.sql", "notes", "id"]
    assert str(facts.models["schema.sql", "notes"]) == "schema.prisma:1"
    assert (item.source, item.change.replacement) == ("model", "  id String @id @default(uuid(7))")


def test_a_shared_wrapper_is_left_alone_and_its_other_callers_are_listed(app):
    files = f"""
        === ids.py
        import uuid
        def new_id():
            return str(uuid.uuid4())
        === notes.py
        from ids import new_id
        def add(db):
            db.execute({INSERT}, (new_id(),))
        def copy(db):
            db.execute({INSERT}, (new_id(),))
        === links.py
        from ids import new_id
        def share():
            return "/s/" + new_id()
    """
    changes = [item.change for item in app.key(files).evidence]
    assert [str(change.location) for change in changes] == ["notes.py:3", "notes.py:5"]
    for change in changes:
        assert change.replacement.endswith("(new_ordered_id(),))")
        assert "ids.py:2" in change.note
        assert [str(caller) for caller in change.other_callers] == ["links.py:3"]


@pytest.mark.parametrize("value", ["secrets.token_hex(16)", "uuid.uuid7()", "uuid.uuid4().hex[:8]"])
def test_a_secret_an_ordered_id_and_a_shortened_id_get_no_change(app, value):
    assert only_change(app, f"=== a.py\nimport secrets, uuid\ndb.execute({INSERT}, [{value}])\n") is None


def test_a_column_too_narrow_for_a_uuid_gets_no_change(app):
    files = f'=== a.ts\nimport {{ nanoid }} from "nanoid";\ndb.run({INSERT}, nanoid(12));\n'
    [item] = app.key(files, "CREATE TABLE notes (id VARCHAR(12) PRIMARY KEY);").evidence
    assert item.size == 12
    assert item.change is None


def test_a_string_given_to_a_generator_is_not_repeated(app):
    files = f'=== a.py\nimport hmac\ndb.execute({INSERT}, [hmac.new(b"pepper", body).hexdigest()])\n'
    [item] = app.key(files).evidence
    assert item.generator.name == "hash"
    assert "pepper" not in item.note


def test_a_base_model_names_the_other_tables_that_its_line_fills(app):
    sql = "CREATE TABLE notes (id TEXT PRIMARY KEY); CREATE TABLE invites (id TEXT PRIMARY KEY);"
    files = """
        === models.py
        import uuid
        class Keyed:
            id = Column(primary_key=True, default=uuid.uuid4)
        class Note(Keyed):
            __tablename__ = "notes"
        class Invite(Keyed):
            __tablename__ = "invites"
    """
    assert "also makes the keys of invites" in only_change(app, files, sql).note


def inserting(path, heading, value):
    call = {
        "php": f"$db->run({INSERT}, [{value}]);",
        "rs": f"fn a() {{ db.execute({INSERT}, [{value}]); }}",
        "java": f"class A {{ void a() {{ db.update({INSERT}, {value}); }} }}",
        "kt": f"fun a() {{ db.update({INSERT}, {value}) }}",
        "cs": f"class A {{ void B() {{ db.Execute({INSERT}, {value}); }} }}",
    }.get(path.rpartition(".")[2], f"db.execute({INSERT}, [{value}])")
    return f"=== {path}\n{heading}\n{call}\n"


@pytest.mark.parametrize(
    ("path", "heading", "value", "becomes", "needs"),
    [
        ("a.php", "<?php", "new UuidV4()", "new UuidV7()", r"`use Symfony\Component\Uid\UuidV7;`"),
        ("a.php", "<?php", r"\Ramsey\Uuid\Uuid::uuid4()", r"[\Ramsey\Uuid\Uuid::uuid7()", "ramsey"),
        ("a.php", "<?php\nuse Symfony\\Component\\Uid\\Uuid as Id;", "Id::v4()", "Id::v7()", "symfony"),
        ("a.rs", "use sqlx::types::Uuid as Id;", "Id::new_v4().simple()", "[Id::now_v7().simple()", "v7"),
        ("a.java", "", "IdUtil.simpleUUID()", 'Epoch().toString().replace("-", "")', "uuid.UuidCreator;`"),
        ("a.java", "import my.UuidCreator;", "UUID.randomUUID()", " com.github.f4b6a3.uuid.Uuid", "creator"),
        ("a.kt", "", "kotlin.uuid.Uuid.random()", " kotlin.uuid.Uuid.generateV7()", "Kotlin 2.3"),
        ("a.cs", "", 'Guid.NewGuid().ToString("N")', 'NewSequential().ToString("N")', "UUIDNext"),
    ],
)
def test_the_change_keeps_the_type_and_the_names_of_its_file(app, path, heading, value, becomes, needs):
    change = only_change(app, inserting(path, heading, value))
    assert becomes in change.replacement
    assert needs in change.note


@pytest.mark.parametrize(
    ("path", "heading", "value", "column"),
    [
        ("a.ts", 'import { nanoid } from "nanoid";', "nanoid()", "VARCHAR(21)"),
        ("a.ts", 'import { nanoid } from "nanoid";', "`note_${nanoid()}`", "VARCHAR(36)"),
        ("a.ts", 'import { customAlphabet } from "nanoid";', 'customAlphabet("0123456789", 8)()', "TEXT"),
        ("a.ts", 'import { v4 } from "uuid";', "v4(null, Buffer.alloc(16))", "BLOB"),
        ("a.py", "import uuid", "uuid.uuid4().bytes_le", "BLOB"),
        ("a.py", "import shortuuid", "shortuuid.uuid()[:8]", "TEXT"),
        ("a.py", "import shortuuid", "shortuuid.uuid(name=url)", "TEXT"),
        ("a.py", "import shortuuid", "shortuuid.ShortUUID().random(length=8)", "TEXT"),
        ("a.java", "", "UUID.randomUUID().getLeastSignificantBits()", "BIGINT"),
        ("a.cs", "", "Guid.NewGuid().ToByteArray()", "BLOB"),
    ],
)
def test_no_change_is_shown_where_a_uuid7_would_not_fit_or_keep_its_order(app, path, heading, value, column):
    key = app.key(inserting(path, heading, value), f"CREATE TABLE notes (id {column} PRIMARY KEY);")
    assert [item.change for item in key.evidence if item.change] == []


def test_django_is_given_no_lambda(app):
    files = """
        === models.py
        import shortuuid
        class Note(models.Model):
            id = models.CharField(primary_key=True, default=shortuuid.uuid)
    """
    assert only_change(app, files) is None
