"""Rails' schema files. Debian's ruby-activerecord and ruby-sqlite3 give the real thing."""

import re
import shutil
import subprocess
from contextlib import closing

import pytest

import idlint
from idlint.model.engine import Dialect
from tests.migrate.careless import database, migrate, tool
from tests.read.code.real_catalogue import counters, keys, references, shapes, types
from tests.read.workspace import names, unchecked

# Active Record 6.1 rebuilds a table to give it a foreign key, and so loses an index's order, a bigint's
# type and a JSON default. Those are therefore on a table that has none.
MIGRATION = """
create_table :people do |t|
  t.string :email, null: false, limit: 120, collation: "NOCASE", index: { unique: true }
  t.boolean :admin, default: false, null: false
  t.decimal :credit, precision: 10, scale: 2, default: 1.5
  t.text :motto, default: "it's \\"so\\""
  t.references :boss, foreign_key: { to_table: :people, on_delete: :nullify }
  t.timestamps
  t.check_constraint "credit >= 0", name: "solvent"
end
create_table :categories, id: :string do |t|
  t.binary :icon, limit: 16
  t.json :settings, default: { a: 1 }
  t.bigint :views, default: -1
  t.index %i[icon views], order: { views: :desc }, where: "views > 0"
  t.datetime :seen_at, default: -> { "CURRENT_TIMESTAMP" }
end
create_table :statuses, primary_key: :code, id: :integer
create_table :posts do |t|
  t.references :person, null: false, foreign_key: { on_delete: :cascade }
  t.references :category, type: :string, foreign_key: true, index: false
  t.references :status, foreign_key: { primary_key: :code, on_update: :cascade }
  t.references :owner, polymorphic: true
  t.string :title
  t.index "lower(title)", name: "by_title"
end
create_join_table :people, :posts
create_table :votes, primary_key: %i[person_id post_id] do |t|
  t.integer :person_id, null: false
  t.integer :post_id, null: false
end
"""
# Active Record writes the schema file too, and then builds two databases from it.
_BUILD = """
require "active_record"
ActiveRecord::Migration.verbose = false
ActiveRecord::Base.establish_connection(adapter: "sqlite3", database: ":memory:")
ActiveRecord::Schema.define { eval(File.read("migration.txt")) }
File.open("db/schema.rb", "w") { |file| ActiveRecord::SchemaDumper.dump(ActiveRecord::Base.connection, file) }
%w[real.db other.db].each do |name|
  ActiveRecord::Base.establish_connection(adapter: "sqlite3", database: name)
  load "db/schema.rb"
end
"""
_APPLY = """
require "active_record"
ActiveRecord::Base.establish_connection(adapter: "sqlite3", database: "real.db")
ActiveRecord::Schema.define { eval(ARGV[0]) }
"""


def schema_rb(body, version="[7.1]"):
    return f"ActiveRecord::Schema{version}.define(version: 2024_01_01_000000) do\n{body}\nend\n"


TABLE = schema_rb('  create_table "a", force: :cascade do |t|\n    t.string "b"\n  end')


def ruby(root, *arguments):
    advice = "Active Record is not installed: apt-get install ruby-activerecord ruby-sqlite3"
    done = subprocess.run(
        [tool(shutil.which("ruby"), advice), "-e", *arguments], cwd=root, capture_output=True, text=True
    )
    if "LoadError" in done.stderr:
        tool(None, advice)
    assert done.returncode == 0, done.stderr


def test_active_record_builds_the_same_catalogue_and_takes_the_advice(workspace):
    workspace.write({"migration.txt": MIGRATION, "db/.keep": ""})
    ruby(workspace.root, _BUILD)
    ours, own = workspace.one("db/schema.rb"), ("schema_migrations", "ar_internal_metadata")
    assert len(ours.tables) == 6
    assert not ours.unchecked
    real = workspace.one("real.db")
    assert shapes(ours) == shapes(real, own)
    # Some versions lose AUTOINCREMENT when they rebuild a table to add a foreign key.
    assert counters(ours) == counters(real) | {"people", "posts"}

    wanted = ("people_posts:add-unique", "posts:add-index")
    report = idlint.check("db/schema.rb", cwd=workspace.root, bench=False)
    chosen = {p.id: p for f in report.findings for p in f.proposals if p.id in wanted}
    assert len(chosen) == 2
    ruby(
        workspace.root,
        _APPLY,
        "\n".join(re.findall(r"`(add_index.*?)`", " ".join(p.advice for p in chosen.values()))),
    )
    with closing(database(path=workspace.root / "other.db")) as db:
        db.execute(migrate(workspace, *chosen, path="db/schema.rb").script).fetchall()
    assert shapes(workspace.one("real.db")) == shapes(workspace.one("other.db"))
    assert shapes(workspace.one("real.db"), own) != shapes(ours)


def test_postgresql_gets_its_own_types_and_schemas(workspace):
    body = """
  enable_extension "pgcrypto"
  create_schema "audit"
  create_enum "mood", ["up", "down"]
  create_table "users", id: :uuid, default: -> { "gen_random_uuid()" }, force: :cascade do |t|
    t.enum "mood", default: "up", null: false, enum_type: "mood"
    t.string "tags", default: [], array: true
    t.integer "small", limit: 2
    t.datetime "seen_at"
    t.virtual "twice", type: :integer, as: "(small * 2)", stored: true
    t.index ["tags"], name: "by_tags", using: :gin
    t.unique_constraint ["small"], name: "one_small"
  end
  create_table "audit.entries", force: :cascade do |t|
    t.uuid "user_id"
  end
  create_view "recent", materialized: true, sql_definition: <<-SQL
      SELECT id FROM users;
  SQL
  add_index "recent", ["id"], name: "recent_id", unique: true
  add_foreign_key "audit.entries", "users", on_delete: :cascade, deferrable: :deferred"""
    schema = workspace.write({"db/schema.rb": schema_rb(body)}).one()
    users, entries = schema.tables
    assert (schema.dialect, schema.unchecked) == (Dialect.POSTGRES, ())
    assert types(users) == {
        "id": "uuid!", "mood": "mood!", "tags": "character varying[]", "small": "smallint",
        "seen_at": "timestamp(6)", "twice": "integer",
    }  # fmt: skip
    assert users.column("mood").choices == ("up", "down")
    assert users.find_index("by_tags").method == "gin"
    assert (entries.name, entries.column("id").auto_increment) == ("audit.entries", True)
    assert references(entries) == {(("user_id",), "users", "CASCADE")}


def test_mysql_gets_sizes_prefixes_and_a_key_with_options(workspace):
    body = """
  create_table "a", id: { type: :bigint, unsigned: true }, charset: "utf8mb4", force: :cascade do |t|
    t.text "body", size: :medium
    t.binary "sum", limit: 20
    t.string "url", null: false
    t.index ["url", "sum"], name: "by_url", length: { url: 10 }
    t.index ["body"], name: "words", type: :fulltext
  end"""
    schema = workspace.write({"db/schema.rb": schema_rb(body)}).one()
    (table,) = schema.tables
    assert (schema.dialect, table.column("id").auto_increment) == (Dialect.MYSQL, True)
    assert types(table) == {
        "id": "bigint unsigned!",
        "body": "mediumtext",
        "sum": "varbinary(20)",
        "url": "varchar(255)!",
    }
    assert [part.prefix for part in table.find_index("by_url").parts] == [10, None]
    assert table.find_index("words").method == "fulltext"


def test_each_schema_file_is_a_database_on_its_own_adapter(workspace):
    settings = """
default: &default
  adapter: postgresql
development:
  adapter: mysql2
production:
  primary:
    <<: *default
  queue:
    adapter: sqlite3
"""
    files = dict.fromkeys(("db/schema.rb", "spec/dummy/db/schema.rb"), TABLE)
    workspace.write(
        files | {"db/queue_schema.rb": TABLE.replace('"a"', '"jobs"'), "config/database.yml": settings}
    )
    found = {schema.path: (schema.dialect, schema.layout.guessed_dialect) for schema in workspace.read()}
    assert found == {"db/schema.rb": (Dialect.POSTGRES, False), "db/queue_schema.rb": (Dialect.SQLITE, False)}
    assert workspace.read("db/schema.rb", dialect=Dialect.MYSQL)[0].dialect is Dialect.MYSQL


def test_with_no_sign_of_an_adapter_the_engine_is_a_guess(workspace):
    assert workspace.write({"db/schema.rb": TABLE}).one().layout.guessed_dialect


@pytest.mark.parametrize(
    ("generator", "order"), [("uuid_v7", "ordered"), ("uuid", "random"), (None, "unknown")]
)
def test_a_key_of_the_applications_own_type_is_what_its_default_makes(folder, generator, order):
    patch = """module SqliteIds
  def native_database_types = super.merge(uuid: { name: "blob", limit: 16 })
end
module MysqlIds
  def native_database_types = super.merge(uuid: { name: "binary", limit: 16 })
end
"""
    default = f"ActiveRecord::Base.attribute primary_key, :uuid, default: -> {{ SecureRandom.{generator} }}\n"
    folder.write("config/initializers/ids.rb", patch + default * bool(generator))
    folder.write("db/schema.rb", TABLE.replace("force:", "id: :uuid, force:"))
    column = idlint.check(cwd=folder.root, bench=False).schemas[0].table("a").column("id")
    assert (column.type, column.key.order) == ("blob(16)", order)


def test_an_id_that_its_type_encodes_is_not_taken_for_random(folder):
    own = "class Id\n  def self.generate\n    id = SecureRandom.uuid_v7\n    pack(id).rjust(25)\n  end\nend\n"
    folder.write(
        "db/schema.rb", TABLE.replace("force:", 'id: :binary, limit: 16, charset: "utf8mb4", force:')
    )
    (finding,) = idlint.check(cwd=folder.root, bench=False).findings
    assert finding.help.startswith('Say what it holds: `key = "uuid4"`')
    folder.write("lib/id.rb", own)
    folder.write("config/initializers/ids.rb", "attribute primary_key, default: -> { Id.generate }\n")
    assert not idlint.check(cwd=folder.root, bench=False).findings


def test_what_is_not_followed_is_reported_and_leaves_only_its_table_incomplete(workspace):
    body = """  create_table "a" do |t|
    t.string "b", limit: WIDTH
    t.string "c"
    t.index ["c"], name: "by_c"
  end
  create_table "whole"
  make_it_so"""
    schema = workspace.write({"db/schema.rb": schema_rb(body)}).one()
    assert [line for line, _ in unchecked(schema)] == [3, 8]
    assert [table.complete for table in schema.tables] == [False, True]
    assert (("c",), False) in keys(schema.table("a"))


def test_a_list_where_a_name_belongs_costs_only_its_table(workspace):
    body = 'create_table "a"\ncreate_table "b" do |t|\n t.string ["c"]\nend'
    schema = workspace.write({"db/schema.rb": schema_rb(body)}).one()
    assert (names(schema), [line for line, _ in unchecked(schema)]) == (["a"], [3])


def test_a_syntax_error_is_reported(workspace):
    schema = workspace.write({"db/schema.rb": TABLE + "def (\n"}).one()
    assert (names(schema), schema.tables[0].complete) == (["a"], False)
    assert "not valid Ruby" in schema.unchecked[0].reason
