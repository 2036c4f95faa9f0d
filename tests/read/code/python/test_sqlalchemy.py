import re
from pathlib import Path

import pytest

from idlint.model.engine import Dialect
from tests.read.code.python.projects import SQLALCHEMY, checked, incomplete, revision, said
from tests.read.workspace import names, unchecked

MODELS = f"""{SQLALCHEMY}
class Team(Base):
    __tablename__ = "team"
    id: Mapped[int] = mapped_column(primary_key=True)
class Player(Base):
    __tablename__ = "player"
    id: Mapped[int] = mapped_column(primary_key=True)
    team_id: Mapped[int] = mapped_column(sa.ForeignKey("team.id"))
"""
FIRST = """
op.create_table("team", sa.Column("id", sa.Integer, primary_key=True))
op.create_table("player", sa.Column("id", sa.Integer, primary_key=True),
                sa.Column("team_id", sa.ForeignKey("team.id")))
"""
INDEX = 'op.create_index("by_team", "player", ["team_id"])'
FIELD = MODELS.splitlines()[-1].strip()


def history(*bodies):
    return {
        f"db/versions/{n}.py": revision(str(n), str(n - 1) if n else None, b) for n, b in enumerate(bodies)
    }


@pytest.mark.parametrize(
    "default", ["uuid.uuid4", "lambda: uuid.uuid4().hex", "Guid.generate", "kinds.Guid.generate"]
)
def test_a_keys_default_is_traced(folder, default):
    kinds = "import uuid\nclass Guid:\n    @staticmethod\n    def generate():\n        return uuid.uuid4()\n"
    key = f"id = mapped_column(sa.CHAR(32), primary_key=True, default={default})"
    models = f"{SQLALCHEMY}from app import kinds\nfrom .kinds import Guid\n"
    models += f'class A(Base):\n    __tablename__ = "a"\n    {key}\n'
    report = checked(folder, {"app/kinds.py": kinds, "app/models.py": models})
    assert said(report, "text-uuid") == said(report, "random-index-key") == [("a", key)]


def test_revisions_say_what_exists_and_models_say_where(folder):
    declared = MODELS.replace('"team.id")', '"team.id"), index=True')
    report = checked(folder, {"models.py": declared, **history(FIRST)})
    assert [schema.path for schema in report.schemas] == ["db/versions"]
    assert said(report, "unindexed-foreign-key") == [("player", declared.splitlines()[-1].strip())]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (history(FIRST, INDEX), []),
        (history(FIRST, INDEX, 'op.drop_index("by_team")'), [("player", FIELD)]),
        (history(FIRST, INDEX, 'op.drop_index("by_team", "team")'), [("player", FIELD)]),
        (history(INDEX), []),
        (history(f"if outdated():\n    {INDEX}"), []),
        (history('op.add_column("player", sa.Column("team_id", sa.Integer))'), [("player", FIELD)]),
        (
            history(FIRST, f'if str(op.get_bind().engine.url).startswith("mysql"):\n    {INDEX}'),
            [("player", FIELD)],
        ),
        (history(FIRST, f'if op.get_context().dialect.name != "sqlite":\n    return\n{INDEX}'), []),
    ],
)
def test_models_and_revisions_give_one_schema(folder, files, expected):
    report = checked(folder, {"models.py": MODELS, **files})
    assert [(sorted(names(s)), s.unchecked) for s in report.schemas] == [(["player", "team"], ())]
    assert said(report, "unindexed-foreign-key") == expected


def test_a_database_that_is_made_from_the_models_and_stamped_has_their_indexes(folder):
    declared = MODELS.replace('"team.id")', '"team.id"), index=True')
    start = "Base.metadata.create_all(engine)\ncommand.stamp(config, 'head')\n"
    assert checked(folder, {"models.py": declared, "start.py": start, **history(FIRST)}).findings == ()


@pytest.mark.parametrize(
    ("body", "doubted"),
    [
        (f"if op.get_bind().scalar('SELECT 1'):\n    {INDEX}", ["player"]),
        (f"if op.get_bind().scalar('SELECT 1'):\n    return\n{INDEX}", ["player"]),
        ('op.create_index("i", "player", columns())', ["player"]),
        ('op.execute(f"CREATE INDEX i ON player ({column()})")', ["player"]),
        ('op.execute("ALTER TABLE player MODIFY team_id BIGINT")', ["player"]),
        ('op.drop_constraint("unheard_of", "player")', ["player"]),
        ('for name in tables():\n    op.create_index("i", name, ["id"])', ["team", "player"]),
        ("op.execute(statement())", ["team", "player"]),
        ("def broken(:", ["team", "player"]),
    ],
)
def test_what_is_not_followed_is_reported_and_leaves_its_table_incomplete(workspace, body, doubted):
    schema = workspace.write(history(FIRST, body)).one()
    assert [each.location.path for each in schema.unchecked] == ["db/versions/1.py"]
    assert incomplete(schema) == doubted


def test_each_metadata_is_a_database(workspace):
    cache = 'cache = sa.MetaData()\nsa.Table("team", cache, sa.Column("key", sa.Text, primary_key=True))\n'
    schemas = workspace.write({"models.py": MODELS + cache}).read()
    assert sorted(map(names, schemas)) == [["team"], ["team", "player"]]
    assert len({schema.path for schema in schemas}) == 2


def test_nothing_is_claimed_about_a_database_that_another_program_creates(workspace):
    own = 'own = sa.MetaData()\nsa.Table("log", own, sa.Column("id", sa.Integer))\n'
    schemas = workspace.write({"models.py": f"{MODELS}{own}def start(e):\n    own.create_all(e)\n"}).read()
    assert sorted(map(incomplete, schemas)) == [[], ["team", "player"]]


def test_naming_the_revisions_reads_the_models_too(workspace):
    workspace.write({"app/models.py": MODELS, "migrations/versions/1.py": revision("1", None, FIRST)})
    for named in ("migrations", "migrations/versions/1.py", "app", "app/models.py"):
        schema = workspace.one(named)
        assert (schema.path, schema.tables[0].location.path) == ("migrations/versions", "app/models.py")


def test_flask_names_tables_and_binds(workspace):
    models = """from flask_sqlalchemy import SQLAlchemy
db = SQLAlchemy()
class HTTPRequestLog(db.Model):
    id = db.Column(db.Integer, primary_key=True)
class Slow(HTTPRequestLog):
    took = db.Column(db.Float)
class Other(db.Model):
    __bind_key__ = "side"
    id = db.Column(db.Integer, primary_key=True)
seen = db.Table("seen", db.Column("log_id", db.ForeignKey("http_request_log.id")))
"""
    schemas = workspace.write({"models.py": models}).read()
    assert sorted(map(names, schemas)) == [["other"], ["seen", "http_request_log"]]


def test_a_librarys_mixin_and_a_table_in_a_function_are_reported(workspace):
    models = MODELS.replace("Player(Base)", "Player(library.Audited, Base)")
    models += 'def late(m):\n    return sa.Table("late", m, sa.Column("id", sa.Integer))\n'
    schema = workspace.write({"models.py": "import library\n" + models}).one()
    assert [line for line, _ in unchecked(schema)] == [10, 15]
    assert incomplete(schema) == ["player"]


def test_a_type_that_only_postgres_has_settles_a_guess(workspace):
    models = f"from sqlalchemy.dialects.postgresql import JSONB\n{MODELS}    data = mapped_column(JSONB)\n"
    assert workspace.write({"models.py": models}).one().dialect is Dialect.POSTGRES


def test_the_url_names_the_engine(workspace):
    schema = workspace.write(
        {"models.py": MODELS, "alembic.ini": "sqlalchemy.url = mysql+pymysql://h/d\n"}
    ).one()
    assert (schema.dialect, schema.layout.guessed_dialect) == (Dialect.MYSQL, False)


@pytest.mark.parametrize("framework", ["django", "sqlalchemy", "sqlmodel", "alembic"])
def test_everything_can_be_written_for_mysql(workspace, framework):
    _, *parts = re.split(
        r"(?m)^-- (\S+) --\n", Path(__file__).with_name(f"{framework}.txt").read_text("utf-8")
    )
    # MySQL names a unique key after its column.
    texts = (text.replace('"uq_email"', '"email"') for text in parts[1::2])
    (schema,) = workspace.write(dict(zip(parts[::2], texts, strict=True))).read(dialect=Dialect.MYSQL)
    assert schema.tables
    assert unchecked(schema) == []


def test_a_table_whose_revisions_lack_its_models_primary_key_is_shown_in_the_revision(workspace):
    first = FIRST.replace(
        '"player", sa.Column("id", sa.Integer, primary_key=True)', '"player", sa.Column("id", sa.Integer)'
    )
    schema = workspace.write({"models.py": MODELS, **history(first)}).one()
    assert [table.location.path for table in schema.tables] == ["models.py", "db/versions/0.py"]
