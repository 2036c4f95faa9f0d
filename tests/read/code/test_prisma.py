"""Prisma's models, where no migrations are committed."""

import pytest

from idlint.errors import IdlintError
from idlint.model.engine import Dialect
from tests.read.code.real_catalogue import keys, references, types
from tests.read.workspace import names, unchecked

MODELS = """
/// People. { Not a block }
model User {
  id      String  @id @default(uuid())
  email   String  @unique @map("email_address") // "
  role    Role    @default(GUEST)
  site    String? @default("http://a}")
  posts   Post[]
  follows User[]  @relation("Follows")
  fans    User[]  @relation("Follows")
  @@map("users")
}
model Post {
  id       Int      @id @default(autoincrement())
  authorId String?  @map("author_id")
  author   User?    @relation(fields: [authorId], references: [id])
  at       DateTime @default(now())
  tags     Tag[]
  @@index([authorId, at(sort: Desc)])
  @@unique(name: "forTheClient", fields: [at, id])
}
model Tag {
  id    BigInt @id
  posts Post[]
}
enum Role {
  GUEST @map("guest")
  ADMIN
}
view Busy {
  id String @unique
}
"""


def datasource(provider, more=""):
    return f'datasource db {{\n  provider = "{provider}"\n  url = env("URL")\n{more}\n}}\n'


@pytest.mark.parametrize(
    ("provider", "text", "role"),
    [
        ("sqlite", "text", "text"),
        ("postgresql", "text", '"role"'),
        ("mysql", "varchar(191)", "enum('guest', 'admin')"),
    ],
)
def test_models_become_the_tables_of_their_provider(workspace, provider, text, role):
    schema = workspace.write({"prisma/schema.prisma": datasource(provider) + MODELS}).one()
    users, post, links = map(schema.table, ("users", "Post", "_PostToTag"))
    assert (sorted(names(schema)), schema.unchecked) == (
        ["Post", "Tag", "_Follows", "_PostToTag", "users"],
        (),
    )
    assert types(users) == {"id": f"{text}!", "email_address": f"{text}!", "role": f"{role}!", "site": text}
    assert [column.default for column in users.columns] == [None, None, "'guest'", "'http://a}'"]
    assert post.column("id").auto_increment
    assert post.find_index("Post_author_id_at_idx").parts[1].descending
    assert post.find_index("Post_at_id_key").unique
    assert references(post) == {(("author_id",), "users", "SET NULL")}
    assert keys(links) == {(("A", "B"), True), (("B",), False)}
    assert references(links) == {(("A",), "Post", "CASCADE"), (("B",), "Tag", "CASCADE")}
    assert bool(links.primary_key) == (provider == "postgresql")


def test_before_version_6_a_join_table_has_no_primary_key(workspace):
    files = {"schema.prisma": datasource("postgresql") + MODELS, "package.json": '{"prisma": "^5.22.0"}'}
    assert workspace.write(files).one().table("_PostToTag").primary_key == ()


def test_emulated_relations_make_no_foreign_keys(workspace):
    schema = workspace.write({"schema.prisma": datasource("mysql", 'relationMode = "prisma"') + MODELS}).one()
    assert not any(table.foreign_keys for table in schema.tables)
    assert schema.find_table("_PostToTag")


def test_a_folder_is_one_schema_whichever_file_is_named(workspace):
    first, rest = MODELS.split("model Post")
    workspace.write(
        {
            "db/main.prisma": datasource("sqlite"),
            "db/models/a.prisma": first,
            "db/models/b.prisma": f"model Post{rest}",
        }
    )
    workspace.write({"logs/schema.prisma": datasource("mysql") + "model Log { id Int @id }"})
    assert {s.path: len(s.tables) for s in workspace.read()} == {"db": 5, "logs/schema.prisma": 1}
    assert str(workspace.one("db/models/a.prisma").table("Post").location) == "db/models/b.prisma:1"


def test_native_types_hold_only_on_their_own_engine(workspace):
    model = """model A {
  id String @id @default(dbgenerated("gen_random_uuid()")) @db.Uuid
  price Decimal @db.Decimal(8, 2)
  words String[] @default(["a"])
  @@index([words(ops: ArrayOps)], type: Gin)
  @@schema("shop")
}"""
    table = workspace.write({"schema.prisma": datasource("postgresql") + model}).one().table("shop.A")
    assert types(table) == {"id": "uuid!", "price": "decimal(8,2)!", "words": "text[]"}
    assert (table.indexes[1].method, table.indexes[1].parts[0].operator_class) == ("gin", "array_ops")
    workspace.write({"schema.prisma": datasource("postgresql") + "model A { id String @id @db.Uuid }"})
    assert types(workspace.read(dialect=Dialect.SQLITE)[0].tables[0]) == {"id": "text!"}


@pytest.mark.parametrize("line", ["b Missing", "b Int @default(", "@@index([nothing])", "b", "<<<<<<< HEAD"])
def test_a_bad_line_is_reported_and_its_table_is_incomplete(workspace, line):
    text = f"model A {{\n  id Int @id\n  {line}\n}}\nmodel B {{\n  id Int @id\n}}\n"
    schema = workspace.write({"schema.prisma": text + datasource("sqlite")}).one()
    assert [line for line, _ in unchecked(schema)] == [3]
    assert [table.complete for table in schema.tables] == [False, True]


def test_another_engine_is_named(workspace):
    with pytest.raises(IdlintError, match="is for mongodb"):
        workspace.write({"schema.prisma": datasource("mongodb") + MODELS}).read()
