"""Each ORM's calls become plain SQL, and a read whose filter cannot be made out is left out."""

import re

import pytest

from idlint.queries.calls.find import in_calls
from idlint.source.files import Sources
from tests.conftest import Folder

SCHEMA = """
CREATE TABLE rooms (id INTEGER PRIMARY KEY, name TEXT);
CREATE TABLE posts (id INTEGER PRIMARY KEY, room_id INTEGER REFERENCES rooms, slug TEXT, sent_at INTEGER);
"""
#: For each ORM: the file with the calls, its text around them, and the files with the models.
PROJECTS = {
    "prisma": (
        "app.ts",
        "async function f(x, more) { CODE }",
        {
            "schema.prisma": 'model Post {\n  id Int @id\n  roomId Int @map("room_id")\n  slug String\n'
            '  at Int @map("sent_at")\n  @@map("posts")\n}\n'
        },
    ),
    "drizzle": (
        "app.ts",
        "async function f(x, more) { CODE }",
        {
            "tables.ts": 'import { sqliteTable } from "drizzle-orm/sqlite-core";\n'
            'export const rooms = sqliteTable("rooms", { id: integer("id"), name: text("name") });\n'
            'export const posts = sqliteTable("posts", { id: integer("id"), roomId: integer("room_id"),'
            ' slug: text("slug"), at: integer("sent_at") });\n'
        },
    ),
    "django": (
        "views.py",
        "def f(x, more):\n    CODE",
        {
            "models.py": "from django.db import models\nclass Post(models.Model):\n"
            '    at = models.IntegerField(db_column="sent_at")\n    class Meta:\n        db_table = "posts"\n'
        },
    ),
    "sqlalchemy": (
        "views.py",
        "from sqlalchemy import select\ndef f(session, x, more):\n    CODE",
        {
            "models.py": 'class Post(Base):\n    __tablename__ = "posts"\n'
            '    at = Column("sent_at", Integer)\n'
            'class Room(Base):\n    __tablename__ = "rooms"\n'
        },
    ),
    "rails": (
        "app/job.rb",
        "def f(x, more)\n    CODE\nend",
        {"app/post.rb": "class Post < ApplicationRecord\nend\n"},
    ),
    "gorm": (
        "store.go",
        "package a\nfunc f(db *gorm.DB, more *gorm.DB, x int) {\n    var found []Post\n    CODE\n}",
        {"post.go": "package a\ntype Post struct {\n    gorm.Model\n    Slug string\n}\n"},
    ),
    "squirrel": (
        "store.go",
        'package a\nimport sq "github.com/Masterminds/squirrel"\nfunc f(x int, more T) {\n    CODE\n}',
        {},
    ),
    "diesel": ("src/store.rs", "use diesel::prelude::*;\nfn f(x: i32, more: F) { CODE; }", {}),
    "sql-builder": ("src/store.rs", "use sql_builder::SqlBuilder;\nfn f(x: i32, more: F) { CODE; }", {}),
    "jooq": (
        "Store.kt",
        "import org.jooq.DSLContext\nclass Store {\n  private val p = Tables.POSTS\n"
        "  fun f(x: Int, more: C) {\n    CODE\n  }\n}",
        {},
    ),
}
NEWEST = "SELECT * FROM posts WHERE room_id = ? ORDER BY sent_at DESC LIMIT ?"
BY_SLUG = "SELECT * FROM posts WHERE slug = ? LIMIT 1"
PURGE = "DELETE FROM posts WHERE sent_at < ?"
JOINED = "SELECT * FROM posts JOIN rooms ON room_id = rooms.id WHERE "
ADD = "INSERT INTO posts (slug) VALUES (?)"
ADD_ANY = "INSERT INTO posts (id, room_id, slug, sent_at) VALUES (?, ?, ?, ?)"
SKIP = " ON CONFLICT (slug) DO NOTHING"


@pytest.fixture(scope="module")
def schemas(tmp_path_factory):
    return Folder(tmp_path_factory.mktemp("calls")).check(SCHEMA).schemas


@pytest.fixture
def read(folder, schemas):
    def read(orm, code):
        path, frame, models = PROJECTS[orm]
        files = {**models, path: frame.replace("CODE", code.replace("\n", "\n    ")) + "\n"}
        for name, text in files.items():
            folder.write(name, text)
        return list(in_calls(Sources(folder.root, files), schemas))

    return read


@pytest.mark.parametrize(
    ("orm", "code", "expected"),
    [
        ("prisma", "db.post.findMany({ where: { roomId: x }, orderBy: { at: 'desc' }, take: 9 })", NEWEST),
        ("prisma", "const where = { slug }; db.post.findFirst({ where })", BY_SLUG),
        ("prisma", "db.post.deleteMany({ where: { at: { lt: x } } })", PURGE),
        ("prisma", "db.post.create({ data: { slug: x } })", ADD),
        (
            "drizzle",
            "db.select().from(posts).where(eq(posts.roomId, x)).orderBy(desc(posts.at)).limit(9)",
            NEWEST,
        ),
        ("drizzle", "db.query.posts.findFirst({ where: (p, { eq }) => eq(p.slug, x) })", BY_SLUG),
        ("drizzle", "db.delete(posts).where(and(lt(posts.at, x), x ? more : undefined))", PURGE),
        (
            "drizzle",
            "db.update(posts).set({ at: x }).where(eq(posts.slug, 'a'))",
            "UPDATE posts SET sent_at = ? WHERE slug = 'a'",
        ),
        (
            "drizzle",
            "db.select().from(posts).innerJoin(rooms, eq(posts.roomId, rooms.id)).where(isNull(rooms.name))",
            JOINED + "rooms.name IS NULL",
        ),
        (
            "drizzle",
            "await db.insert(posts).values({ slug }).onConflictDoNothing({ target: posts.slug })",
            ADD + SKIP,
        ),
        ("django", "return Post.objects.filter(room=x).order_by('-at')[:9]", NEWEST),
        ("django", "rows = Post.objects.all()\nrows = rows.filter(slug=x)\nreturn rows.first()", BY_SLUG),
        ("django", "Post.objects.filter(Q(at__lt=x)).delete()", PURGE),
        ("django", "Post.objects.create(slug=x)", ADD),
        ("django", "Post.objects.get(slug=Page.HOME)", "SELECT * FROM posts WHERE slug = 'home' LIMIT 1"),
        ("django", "Post.objects.bulk_create(x, ignore_conflicts=True)", ADD_ANY + " ON CONFLICT DO NOTHING"),
        (
            "sqlalchemy",
            "session.scalars(select(Post).where(Post.room_id == x).order_by(Post.at.desc()).limit(9))",
            NEWEST,
        ),
        ("sqlalchemy", "session.query(Post).filter_by(slug=x).first()", BY_SLUG),
        ("sqlalchemy", "session.query(Post) \\\n.filter_by(slug=x) \\\n.first()", BY_SLUG),
        ("sqlalchemy", "stmt = delete(Post).where(Post.at < x)\nsession.execute(stmt)", PURGE),
        (
            "sqlalchemy",
            "session.query(Post).join(Room).filter(Room.name.in_(x)).all()",
            JOINED + "rooms.name IN (?)",
        ),
        ("sqlalchemy", "session.query(Post).filter(x > Post.at).delete()", PURGE),
        (
            "sqlalchemy",
            "if x:\n    c = Post.slug == x\nelse:\n    c = true()\nsession.query(Post).filter(c).first()",
            BY_SLUG,
        ),
        ("sqlalchemy", "post = Post(slug=x)\nsession.add(post)", ADD_ANY),
        (
            "sqlalchemy",
            "session.execute(insert(Post).values(slug=x).on_conflict_do_nothing(index_elements=['slug']))",
            ADD + SKIP,
        ),
        ("rails", "@room.posts.order(sent_at: :desc).limit(9).to_a", NEWEST),
        ("rails", "Post.find_by!(slug: x)", BY_SLUG),
        ("rails", "Post.where(sent_at: ..x).delete_all", PURGE),
        ("rails", "Post.where.not(slug: nil).count", "SELECT count(*) FROM posts WHERE NOT (slug IS NULL)"),
        ("rails", "Post.create!(slug: x)", ADD),
        ("gorm", 'db.Where("room_id = ?", x).Order("sent_at desc").Limit(9).Find(&found)', NEWEST),
        ("gorm", "db.Where(&Post{Slug: x}).First(&found)", BY_SLUG),
        ("gorm", 'db.WithContext(ctx).Delete(&Post{}, "sent_at < ?", x)', PURGE),
        (
            "gorm",
            'db.Clauses(clause.OnConflict{Columns: []clause.Column{{Name: "slug"}}, DoNothing: true})'
            ".Create(&found)",
            ADD_ANY + SKIP,
        ),
        (
            "diesel",
            "posts::table.filter(posts::room_id.eq(x)).order(posts::sent_at.desc()).limit(9).load::<P>(c)?",
            NEWEST,
        ),
        (
            "squirrel",
            'sq.Select("id").From("posts").Where(sq.Eq{"room_id": x}).OrderBy("sent_at DESC")'
            ".Limit(9).ToSql()",
            NEWEST,
        ),
        ("squirrel", 'sq.Delete("posts").Where(sq.And{sq.Lt{"sent_at": x}}).Exec()', PURGE),
        (
            "drizzle",
            "db.select().from(posts).where(eq(posts.roomId, x))"
            ".orderBy(x ? asc(posts.at) : desc(posts.at)).limit(9)",
            NEWEST,
        ),
        (
            "drizzle",
            "db.select({ n: count() }).from(posts).where(eq(posts.slug, x))",
            "SELECT count(*) FROM posts WHERE slug = ?",
        ),
        (
            "sql-builder",
            'let mut q = SqlBuilder::select_from("posts"); q.field("*").and_where_eq("room_id", x);'
            ' q.order_desc("sent_at").limit(9); q.sql()',
            NEWEST,
        ),
        ("sql-builder", 'SqlBuilder::delete_from("posts").and_where("sent_at < ?").sql()', PURGE),
        ("diesel", "posts.filter(slug.eq(x)).first(c)", BY_SLUG),
        ("diesel", "diesel::delete(posts::table.filter(posts::sent_at.lt(x))).execute(c)", PURGE),
        (
            "diesel",
            "insert_into(posts).values(slug.eq(x)).on_conflict(slug).do_nothing().execute(c)",
            ADD + SKIP,
        ),
        (
            "jooq",
            "dsl.selectFrom(p).where(p.ROOM_ID.eq(x)).orderBy(p.SENT_AT.desc()).limit(9).fetch()",
            NEWEST,
        ),
        ("jooq", "dsl.deleteFrom(p).where(p.SENT_AT.lt(x)).execute()", PURGE),
        (
            "jooq",
            "dsl.select().from(p).join(ROOMS).on(p.ROOM_ID.eq(ROOMS.ID))"
            ".where(p.SLUG.`in`(x)).and(ROOMS.NAME.isNull).fetch()",
            JOINED + "slug IN (?) AND rooms.name IS NULL",
        ),
        ("jooq", "dsl.insertInto(p).set(p.SLUG, x).onConflict(p.SLUG).doNothing().execute()", ADD + SKIP),
    ],
)
def test_a_call_is_written_as_sql(read, orm, code, expected):
    assert [re.sub(r"\bposts\.", "", query.text) for query in read(orm, code)] == [expected]


@pytest.mark.parametrize(
    ("orm", "code"),
    [
        ("prisma", "db.post.findMany({ where: { slug: x, ...more }, orderBy: { at: 'desc' }, take: 9 })"),
        ("prisma", "db.post.findMany({ where: { room: { name: x } } })"),
        ("prisma", "const where = { slug }; where.id = x; db.post.findFirst({ where })"),
        ("prisma", "db.post.findMany(more)"),
        ("drizzle", "db.select().from(posts).where(and(eq(posts.slug, x), more))"),
        ("drizzle", "db.select().from(posts).where(x ? more : undefined).orderBy(posts.at).limit(9)"),
        ("drizzle", "return db.select().from(posts).orderBy(posts.at).limit(9).$dynamic()"),
        ("django", "return Post.objects.filter(slug=x)"),
        ("django", "Post.objects.filter(**more).order_by('at').first()"),
        ("django", "c = more()\nif x:\n    c &= Q(slug=x)\nPost.objects.filter(c).first()"),
        ("django", "Post.objects.visible().filter(slug=x).first()"),
        ("django", "rows = Post.objects.filter(slug=x)\nrows = narrowed(rows)\nrows.first()"),
        (
            "django",
            "q = Post.objects.filter(slug=x)\nfor each in x:\n    q = q.filter(id=each)\nq.first()",
        ),
        (
            "django",
            "q = Post.objects.all()\nif x:\n    q = q.filter(id=x)\nelse:\n    q = q.filter(room=x)\n"
            "if more:\n    q = q.filter(slug=x)\nelse:\n    q = q.filter(at=x)\nq.first()",
        ),
        ("drizzle", "const all = [eq(posts.slug, x)]; more(all); db.select().from(posts).where(and(...all))"),
        (
            "drizzle",
            "const all = [eq(posts.slug, x), eq(posts.at, x)]; db.select().from(posts).where(or(...all))",
        ),
        ("squirrel", 'sq.Select("id").From("posts").Where(sq.Eq{"slug": x}).Where(more).ToSql()'),
        ("sqlalchemy", "post = Post(slug=x)\nsession.delete(post)"),
        ("sqlalchemy", "session.execute(select(Post).where(Post.room_id == Room.id))"),
        ("rails", "Post.where(slug: x).visible.first"),
        ("rails", "x.posts.order(:sent_at).first"),
        ("gorm", 'more.Where("slug = ?", x).Find(&found)'),
        ("gorm", 'db.Scopes(more).Order("sent_at").First(&found)'),
        ("gorm", "db.Delete(&found)"),
        (
            "sql-builder",
            'let mut q = SqlBuilder::select_from("posts"); q.and_where_eq("slug", x); more(&mut q); q.sql()',
        ),
        ("diesel", "posts::table.filter(more).order(posts::sent_at).first(c)"),
        ("jooq", "dsl.selectFrom(p).where(p.SLUG.eq(x)).apply { and(more) }.fetch()"),
    ],
)
def test_a_read_whose_filters_are_not_all_known_is_left_out(read, orm, code):
    assert read(orm, code) == []


ROOM, BOTH = "room_id = ?", "room_id = ? AND slug = ?"


@pytest.mark.parametrize(
    ("orm", "code", "filters"),
    [
        ("prisma", "db.post.findMany({ where: { roomId: x, ...(x && { slug: x }) } })", [ROOM, BOTH]),
        ("prisma", "db.post.findMany({ where: { ...(x ? { roomId: x } : {}) } })", [ROOM]),
        (
            "drizzle",
            "db.select().from(posts).where(and(eq(posts.roomId, x), x ? eq(posts.slug, x) : undefined))",
            [ROOM, BOTH],
        ),
        (
            "drizzle",
            "const all = []; all.push(eq(posts.roomId, x)); if (x) all.push(eq(posts.slug, x));"
            " db.select().from(posts).where(and(...all))",
            [ROOM, BOTH],
        ),
        (
            "django",
            "q = Post.objects.all()\nif x:\n    q = q.filter(room=x)\n    if more:"
            "\n        q = q.filter(slug=x)\nlist(q)",
            [ROOM, BOTH],
        ),
        (
            "django",
            "q = Post.objects.filter(room=x)\nif x:\n    q = q.filter(slug=x)\nelse:"
            "\n    q = q.filter(id=x)\nlist(q)",
            [BOTH, f"{ROOM} AND id = ?"],
        ),
        (
            "sql-builder",
            'let mut q = SqlBuilder::select_from(SqlName::new("posts").alias("p")); for each in more {'
            ' match each { A => &mut q, B => q.and_where_eq("room_id", x), C => q.and_where_eq("slug", x) };'
            " } q.sql()",
            [ROOM, "slug = ?"],
        ),
        ("rails", "q = Post.where(room_id: x)\nq = q.where(slug: x) if x\nq.to_a", [ROOM, BOTH]),
        (
            "gorm",
            'q := db.Model(&Post{})\nswitch x {\ncase 1:\nq = q.Where("room_id = ?", x)\n'
            'case 2:\nq = q.Where("slug = ?", x)\n}\nPaginate(q, &found)',
            [ROOM, "slug = ?"],
        ),
        (
            "squirrel",
            'q := sq.Select("id").From("posts").Where("room_id = ?", x)\nif x > 0 {'
            '\nq = q.OrderBy("slug")\n}\n'
            "if x > 1 {\nq = q.Limit(9)\n}\nq.Query()",
            [ROOM, f"{ROOM} ORDER BY slug LIMIT ?", f"{ROOM} LIMIT ?"],
        ),
    ],
)
def test_each_optional_filter_is_a_query_of_its_own(read, orm, code, filters):
    found = [query.text.replace("posts.", "") for query in read(orm, code)]
    assert found == [f"SELECT * FROM posts WHERE {each}" for each in filters]


@pytest.mark.parametrize(
    ("orm", "code", "key"),
    [
        ("django", "Post.objects.get_or_create(room=x, slug=x, defaults=more)", ("room_id", "slug")),
        ("django", "Post.objects.get_or_create(room=x, slug='home')", ()),
        ("django", "Post.objects.get_or_create(slug=x, **more)", ()),
        ("rails", "@room.posts.find_or_create_by!(slug: x) { |post| post.sent_at = x }", ("room_id", "slug")),
        ("gorm", 'db.Where("slug = ?", x).FirstOrCreate(&found)', ("slug",)),
        (
            "prisma",
            "db.post.upsert({ where: { roomId_slug: { roomId, slug } }, create, update })",
            ("room_id", "slug"),
        ),
    ],
)
def test_a_call_that_inserts_what_it_does_not_find_assumes_a_key(read, orm, code, key):
    assert read(orm, code)[-1].assumed_key == key


@pytest.mark.parametrize(
    ("orm", "code", "is_repeated"),
    [
        ("django", "Post.objects.create(slug=x)", False),
        ("django", "for slug in x:\n    Post.objects.create(slug=slug)", True),
        ("drizzle", "await db.insert(posts).values(x.map((slug) => ({ slug })))", True),
        ("drizzle", "async function g(rows: Row[]) { await db.insert(posts).values(rows) }", True),
        ("drizzle", "async function g(row: { tags: Tag[] }) { await db.insert(posts).values(row) }", False),
        ("drizzle", "const rows = []; rows.push(x); await db.insert(posts).values(rows)", True),
        ("rails", "Post.insert_all(x)", True),
    ],
)
def test_an_insert_knows_its_function_and_whether_it_repeats(read, orm, code, is_repeated):
    [insert] = read(orm, code)
    assert (insert.function.line, insert.is_repeated) == (1, is_repeated)
