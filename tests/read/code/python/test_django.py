import pytest

from idlint.model.engine import Dialect
from tests.read.code.python.projects import DJANGO, checked, incomplete, migration, said
from tests.read.workspace import names, unchecked

SHOP = f"""{DJANGO}
class Shelf(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
class Item(models.Model):
    shelf = models.ForeignKey(Shelf, models.CASCADE, db_index=False)
    name = models.TextField()
"""
RAW_INDEX = 'migrations.RunSQL("CREATE INDEX by_shelf ON shop_item (shelf_id)", "DROP INDEX by_shelf")'


def engine(name):
    return f'DATABASES = {{"default": {{"ENGINE": "django.db.backends.{name}"}}}}\n'


def test_findings_point_at_the_field_and_keys_are_traced(folder):
    report = checked(folder, {"shop/models.py": SHOP})
    lines = [line.strip() for line in SHOP.splitlines()]
    assert said(report, "random-index-key") == [("shop_shelf", lines[5])]
    assert said(report, "unindexed-foreign-key") == [("shop_item", lines[7])]


@pytest.mark.parametrize(
    ("operations", "is_asked"),
    [
        ([RAW_INDEX], False),
        ([f"migrations.SeparateDatabaseAndState(database_operations=[{RAW_INDEX}])"], False),
        (['migrations.RunPython(lambda a, e: e.execute("CREATE INDEX i ON shop_item (shelf_id)"))'], False),
        ([RAW_INDEX, 'migrations.RunSQL(["DROP INDEX by_shelf"])'], True),
        (['migrations.RunSQL("CREATE INDEX i ON shop_item (SHELF_ID)")'], False),
    ],
)
def test_an_index_that_only_raw_sql_adds_is_not_asked_for(folder, operations, is_asked):
    report = checked(folder, {"shop/models.py": SHOP, "shop/migrations/0002_raw.py": migration(*operations)})
    assert bool(said(report, "unindexed-foreign-key")) == is_asked
    assert [schema.unchecked for schema in report.schemas] == [()]


@pytest.mark.parametrize(
    ("later", "is_reported", "indexes"),
    [
        ('migrations.RemoveField("shelf", "rack")', True, []),
        ('migrations.RemoveField(model_name="item", name="rack")', False, []),
        ('migrations.RenameField("item", "rack", "shelf")', False, [("shelf_id",)]),
    ],
)
def test_raw_sql_on_a_column_that_the_model_lacks_is_reported_unless_its_field_went_later(
    workspace, later, is_reported, indexes
):
    files = {
        "shop/models.py": SHOP,
        "shop/migrations/0002.py": migration('migrations.RunSQL("CREATE INDEX i ON shop_item (rack_id)")'),
        "shop/migrations/0003.py": migration(later),
    }
    schema = workspace.write(files).one()
    reason = "this SQL indexes rack_id, and the model of shop_item has no such column"
    assert unchecked(schema) == [(4, reason)] * is_reported
    assert [index.columns for index in schema.table("shop_item").indexes if index.name == "i"] == indexes


def test_a_table_knows_its_model_though_no_key_needs_tracing(folder):
    models = f"""{DJANGO}
class Tag(models.Model):
    name = models.TextField()
class Tagging(models.Model):
    tag = models.ForeignKey(Tag, models.CASCADE)
"""
    raw = migration('migrations.RunSQL("CREATE TABLE log (line TEXT)")')
    (schema,) = checked(folder, {"blog/models.py": models, "blog/migrations/0002.py": raw}).schemas
    assert {table.name: table.model and str(table.model) for table in schema.tables} == {
        "blog_tag": "blog/models.py:5",
        "blog_tagging": "blog/models.py:7",
        "log": None,
    }


def test_sql_that_is_not_known_leaves_every_table_in_doubt(workspace):
    files = {
        "shop/models.py": SHOP,
        "shop/migrations/0002.py": migration('migrations.RunSQL(open("x").read())'),
    }
    schema = workspace.write(files).one()
    assert unchecked(schema) == [(4, "this SQL is built at run time")]
    assert incomplete(schema) == ["shop_shelf", "shop_item"]


def test_link_tables_and_libraries_models_cause_no_finding(folder):
    models = f"""{DJANGO}
class Tag(models.Model):
    name = models.TextField()
class Post(models.Model):
    author = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE)
    kind = models.ForeignKey("contenttypes.ContentType", models.CASCADE)
    tags = models.ManyToManyField(Tag)
    readers = models.ManyToManyField("auth.Group")
class Suggestion(models.Model):
    post = models.ForeignKey(Post, models.CASCADE, db_index=False)
    tag = models.ForeignKey(Tag, models.CASCADE)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE)
    class Meta:
        unique_together = [("post", "tag", "user")]
"""
    report = checked(folder, {"blog/models.py": models})
    assert len(report.schemas[0].tables) == 5
    assert [(f.rule, f.table) for f in report.findings if f.rule != "needless-surrogate-key"] == []
    assert [f.table for f in report.findings if f.table != "blog_suggestion"] == []


def test_a_librarys_base_is_read_from_the_migrations_or_leaves_a_doubt(workspace):
    models = f"{DJANGO}from library import Soft\nclass Note(Soft):\n    text = models.TextField()\n"
    schema = workspace.write({"pad/models.py": models}).one()
    assert incomplete(schema) == ["pad_note"]
    assert "Soft may bring more fields" in unchecked(schema)[0][1]
    made = 'migrations.CreateModel("Note", [("gone", models.DateField(db_index=True))])'
    renamed = 'migrations.RenameField("note", "gone", "deleted")'
    schema = workspace.write({"pad/migrations/0001_initial.py": migration(made, renamed)}).one()
    assert (incomplete(schema), schema.unchecked) == ([], ())
    assert [index.columns for index in schema.tables[0].indexes] == [("id",), ("deleted",)]


def test_a_field_that_adds_another_is_read_from_the_migrations(workspace):
    models = f"""{DJANGO}
class Vague(models.DateField):
    def contribute_to_class(self, cls, name): ...
class Book(models.Model):
    year = Vague()
"""
    made = 'migrations.CreateModel("Book", [("year_precision", models.TextField())])'
    schema = workspace.write({"a/models.py": models, "a/migrations/0001.py": migration(made)}).one()
    assert {column.name for column in schema.tables[0].columns} == {"id", "year", "year_precision"}


@pytest.mark.parametrize(
    ("files", "dialect", "is_guess"),
    [
        ({"site/settings.py": engine("postgresql")}, Dialect.POSTGRES, False),
        ({"site/settings.py": engine("mysql") + "# " + engine("sqlite3")}, Dialect.MYSQL, False),
        ({"site/settings.py": engine("postgresql") + engine("sqlite3")}, Dialect.SQLITE, True),
        ({"settings/base.py": engine("sqlite3"), "settings/prod.py": engine("mysql")}, Dialect.MYSQL, True),
        ({"requirements/base.txt": "psycopg[c]==3.2\n"}, Dialect.POSTGRES, False),
        ({}, Dialect.SQLITE, True),
    ],
)
def test_the_engine_is_the_applications(workspace, files, dialect, is_guess):
    schema = workspace.write({"shop/models.py": SHOP, **files}).one()
    assert (schema.dialect, schema.layout.guessed_dialect, schema.unchecked) == (dialect, is_guess, ())


def test_naming_one_app_reads_the_whole_database(workspace):
    other = f'{DJANGO}class Page(models.Model):\n    item = models.ForeignKey("shop.Item", models.CASCADE)\n'
    settings = 'INSTALLED_APPS = ["shop", "docs"]\n'
    workspace.write(
        {"shop/models.py": SHOP, "docs/models.py": other, "docs/apps.py": "", "settings.py": settings}
    )
    workspace.write({"tests/app/models.py": SHOP, "shop/migrations/0001.py": migration()})
    for named in ((), ("shop",), ("shop/models.py",), ("shop/migrations",)):
        assert sorted(names(workspace.one(*named))) == ["docs_page", "shop_item", "shop_shelf"]
    assert names(workspace.one("tests/app")) == ["app_shelf", "app_item"]


def test_each_project_of_a_repository_has_its_own_database(workspace):
    workspace.write(
        {
            f"{site}/{name}": text
            for site in "ab"
            for name, text in (("manage.py", ""), ("shop/models.py", SHOP))
        }
    )
    assert [(schema.path, len(schema.tables)) for schema in workspace.read()] == [("a", 2), ("b", 2)]
