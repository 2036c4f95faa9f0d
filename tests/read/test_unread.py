import pytest

from idlint.errors import IdlintError
from idlint.model.engine import Dialect
from idlint.read.code.frameworks import FRAMEWORKS
from idlint.read.code.unread import definitions
from idlint.read.project import Project
from tests.read.workspace import names

KNEX = 'exports.up = (knex) => knex.schema.createTable("{}", (t) => t.increments());'
NOTES = "CREATE TABLE notes (id INTEGER PRIMARY KEY);"
SEA = "Table::create().if_not_exists().table(Notes::Table)"
#: Each defines the table `notes`.
SAMPLES = [
    ("Laravel", "database/migrations/1_a.php", "Schema::create('notes', function (Blueprint $t) {});"),
    ("Doctrine", "src/Note.php", "use Doctrine\\ORM\\Mapping as ORM;\n#[ORM\\Entity]\nclass Note {}"),
    ("Phinx", "db/migrations/1_a.php", "use Phinx\\M;\n$this->table('notes')->addColumn('a')->create();"),
    ("Lucid", "migrations/1.ts", "import '@adonisjs/lucid/schema'\ntableName = 'notes'\ns.createTable(t)"),
    ("Knex", "migrations/1_a.js", KNEX.format("notes")),
    ("Kysely", "migrations/1_a.ts", "import 'kysely'\ndb.schema\n  .createTable('notes').execute()"),
    ("Sequelize", "migrations/1-a.js", "await queryInterface.createTable('Notes', {})"),
    ("Sequelize", "models/note.js", "const { Model } = require('sequelize')\nclass Note extends Model {}"),
    ("node-pg-migrate", "migrations/1_a.js", "exports.up = (pgm) => pgm.createTable('notes', {})"),
    ("MikroORM", "src/note.ts", "import '@mikro-orm/core'\n@Entity()\nexport class Note {}"),
    ("TypeORM", "src/note.ts", "import 'typeorm'\n@Entity({ name: 'notes' })\nexport class Memo {}"),
    ("TypeORM", "migration/1-a.ts", "import 'typeorm'\nq.createTable(new Table({ name: 'notes' }))"),
    ("GORM", "db.go", "db.AutoMigrate(new(model.Note), &model.Note{})"),
    ("XORM", "db.go", 'import "xorm.io/xorm"\nengine.Sync(new(Note))'),
    ("Bun", "db.go", "db.NewCreateTable().Model((*Note)(nil))"),
    ("ent", "ent/schema/note.go", 'import "entgo.io/ent"\ntype Note struct {\n\tent.Schema\n}'),
    ("SeaORM", "migration/src/m1.rs", f"use sea_orm_migration::prelude::*;\n{SEA}"),
    ("SeaORM", "src/note.rs", '#[sea_orm(table_name = "notes")]\npub struct Model {}'),
    ("sea-query", "src/db.rs", f"use sea_query::*;\n{SEA}"),
    ("sqlite-utils", "app.py", 'import sqlite_utils\ndb["notes"].create({"id": int})'),
    (
        "Peewee",
        "app.py",
        "from peewee import *\nclass Base(Model): pass\nclass Note(Base):\n a = TextField()",
    ),
    ("Tortoise", "app.py", "from tortoise import fields\nclass Note(Model):\n a = fields.TextField()"),
    ("Pony", "app.py", "from pony.orm import *\nclass Note(db.Entity): pass"),
    ("Room", "app/Note.kt", 'import androidx.room.Entity\n@Entity(tableName = "notes")\nclass Memo'),
    ("Hibernate", "src/main/java/com/example/N.java", "import jakarta.persistence.*;\n@Entity class Note {}"),
    ("Exposed", "Db.kt", "import org.jetbrains.exposed.dao.*\nobject Notes : IntIdTable() {}"),
    ("Liquibase", "db/changelog.xml", '<databaseChangeLog><createTable tableName="notes"/>'),
    ("Ecto", "priv/migrations/1_a.exs", "use Ecto.Migration\ncreate table(:notes) do\nend"),
    ("Rails", "db/migrate/1_a.rb", "class A < ActiveRecord::Migration[7.1]\ncreate_table :notes\nend"),
    ("Sequel", "db/migrations/1_a.rb", "Sequel.migration do\ncreate_table(:notes)\nend"),
    ("GRDB", "App/Db.swift", 'import GRDB\ntry db.create(table: "note") { t in }'),
    ("Fluent", "App/Db.swift", 'import Fluent\ntry await database.schema("notes").id().create()'),
    ("Core Data", "App.xcdatamodeld/App.xcdatamodel/contents", '<model><entity name="Note"/></model>'),
    ("SwiftData", "App/Note.swift", "import SwiftData\n@Model\npublic final class Note {}"),
    ("Drift", "lib/db.dart", "import 'package:drift/drift.dart';\nclass Notes extends Table {}"),
    ("EF Core", "Db.cs", "class Db : DbContext { public DbSet<Note> Notes { get; set; } }"),
    ("FluentMigrator", "Migrations/A.cs", 'using FluentMigrator;\nCreate.Table("Notes");'),
]


def test_every_framework_has_a_sample():
    assert sorted(each.name for each in FRAMEWORKS) == sorted(name for name, _, _ in SAMPLES)


@pytest.mark.parametrize(("framework", "path", "code"), SAMPLES)
def test_a_framework_is_known_by_its_code_and_its_tables_by_their_dump(workspace, framework, path, code):
    dump = workspace.sqlite(NOTES)
    workspace.write({path: code})
    (found,) = definitions(Project(workspace.root), workspace.root)
    assert (found.framework.name, found.path, len(found.names)) == (framework, path, 1)
    assert found.known_to([dump]) == set(found.names)


@pytest.mark.parametrize("paths", [(), ("db",), ("db/1_a.js",)])
def test_with_nothing_else_the_error_gives_the_place_and_the_command(workspace, paths):
    workspace.write({"package.json": '{"dependencies": {"pg": "8"}}', "db/1_a.js": KNEX.format("notes")})
    with pytest.raises(IdlintError, match=r"^db/1_a.js:1: .*Knex.* with `pg_dump --schema-only [^`]*`\.$"):
        workspace.read(*paths)
    with pytest.raises(IdlintError, match="with `mysqldump --no-data"):
        workspace.read(*paths, dialect=Dialect.MYSQL)


def test_a_side_database_is_not_taken_for_the_whole(workspace):
    schema = workspace.write({"cache/schema.sql": NOTES, "migrations/1_a.js": KNEX.format("users")}).one()
    assert (names(schema), [each.location.path for each in schema.unchecked]) == (
        ["notes"],
        ["migrations/1_a.js"],
    )
    assert workspace.one("cache/schema.sql").unchecked == ()


def test_a_retired_folder_is_not_checked_in_place_of_the_live_code(workspace):
    workspace.write({"db/old_migrations/1_a.sql": NOTES, "db/migrations/1_a.js": KNEX.format("users")})
    with pytest.raises(IdlintError, match="Knex"):
        workspace.read()
    assert names(workspace.one("db/old_migrations")) == ["notes"]


def test_a_dump_answers_for_the_migrations_until_they_make_another_table(workspace):
    files = {
        "schema.sql": NOTES,
        "migrations/1_a.js": KNEX.format("notes")
        + '\nexports.down = (knex) => knex.schema.dropTable("notes");',
        "migrations/2_b.js": KNEX.format("drafts"),
        "migrations/3_c.js": 'exports.up = (knex) => knex.schema.dropTableIfExists("drafts");',
    }
    assert workspace.write(files).one().unchecked == ()
    (entry,) = workspace.write({"migrations/4_d.js": KNEX.format("tags")}).one().unchecked
    assert (entry.location.path, "the table tags" in entry.reason) == ("migrations/4_d.js", True)


@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("src/find.js", 'const knex = require("knex"); knex("users").select();'),
        ("src/find.js", f"// {KNEX.format('users')}"),
        ("src/Note.java", "import javax.persistence.*;\n@Entity class NoteEntity {}"),
        ("tests/migrations/1_a.js", KNEX.format("users")),
        ("examples/migrations/1_a.js", KNEX.format("users")),
        ("legacy/migrations/1_a.js", KNEX.format("users")),
    ],
)
def test_code_that_makes_no_table_of_the_application_is_not_named(workspace, path, code):
    assert workspace.write({"schema.sql": NOTES, path: code}).one().unchecked == ()


def test_migrations_that_are_handed_their_database_are_named(workspace):
    workspace.write({"app/migrations.py": 'def first(db):\n    db["notes"].create({"id": int})\n'})
    with pytest.raises(IdlintError, match=r"^app/migrations.py:2: the tables that sqlite-utils defines"):
        workspace.read()
