"""The frameworks whose tables idlint does not read: how to know each, and how to get its schema as SQL."""

from typing import NamedTuple

from idlint.model.engine import Dialect
from idlint.model.layout import Runner


class Framework(NamedTuple):
    name: str
    #: A family of languages; or, for files that are no programs, a pattern for their paths.
    files: str
    #: Text that each of its files has.
    sign: str
    #: Code that defines a table. Its group is the table's name, its model's, or a list of models.
    table: str
    #: What to do so that a database has its tables, if that is the same in every application.
    build: str = "start the application"
    #: Its own way to a file that idlint reads.
    export: str = ""
    #: The code is a history of changes. If not, it may only describe tables that something else makes.
    is_history: bool = False
    engine: Dialect | None = None
    #: A schema that was read with this runner is this framework's.
    read_as: Runner | None = None


#: A name in any quotes, or a symbol; nothing where it is computed.
_NAME = r"""\s*(?:["'`:](?:\w+\.)?(\w+))?"""
_CLASS = r"\bclass\s+(\w+)"
_SQLITE = Dialect.SQLITE
_SEA_TABLE = (
    r"Table::create\(\)(?:[^;]{0,80}?\.table\(\s*(?:Alias::new\()?\"?(?:\w+::)*?(\w+)(?:::Table|\"))?"
)
_ANNOTATED = (
    r"""@Entity\b(?:[^;{}]{0,400}?@Table\([^)]{0,200}?name\s*=\s*\W{1,3}|.{0,1500}?\bclass\s+)(\w+)"""
)

FRAMEWORKS = (
    Framework(
        "Laravel",
        "php",
        "Blueprint",
        rf"Schema::(?:connection\([^()]*\)->)?create\({_NAME}",
        "run `php artisan migrate`",
        "run `php artisan schema:dump`",
        is_history=True,
    ),
    Framework(
        "Doctrine",
        "php",
        "Doctrine",
        r"ORM\\(?:Table\(\s*name\s*[:=]\s*\W(\w+)" rf"|Entity\b.{{0,1500}}?\n(?:final )?{_CLASS})",
        "",
        "run `php bin/console doctrine:schema:create --dump-sql > schema.sql`",
    ),
    Framework(
        "Phinx",
        "php",
        "Phinx",
        rf"->table\({_NAME}(?=(?:(?!->table\().){{0,8000}}?->create\(\))",
        "run `vendor/bin/phinx migrate`",
        is_history=True,
    ),
    Framework(
        "Lucid",
        "javascript",
        "Lucid/Schema|lucid/schema",
        rf"tableName\s*={_NAME}(?=.{{0,400}}?createTable\()",
        "run `node ace migration:run`",
        is_history=True,
    ),
    Framework(
        "Knex",
        "javascript",
        "knex|Knex",
        rf"(?:schema|\))\s*\.createTable(?:IfNotExists)?\({_NAME}",
        "run `npx knex migrate:latest` or start the application",
        is_history=True,
    ),
    Framework(
        "Kysely",
        "javascript",
        "kysely",
        rf"schema\s*\.createTable\({_NAME}",
        "apply its migrations",
        is_history=True,
    ),
    Framework(
        "Sequelize",
        "javascript",
        "queryInterface",
        rf"queryInterface\s*\.createTable\({_NAME}",
        "run `npx sequelize-cli db:migrate` or start the application",
        is_history=True,
    ),
    Framework(
        "Sequelize",
        "javascript",
        "sequelize",
        rf"""tableName:\s*["'](\w+)|[sS]equelize\.define(?:<[^()]*>)?\({_NAME}"""
        rf"""|{_CLASS}(?:<[^{{}}]*>)?\s+extends\s+(?:\w+\.)?Model\b""",
    ),
    Framework(
        "node-pg-migrate",
        "javascript",
        "pgm.",
        rf"pgm\.createTable\({_NAME}",
        "run `npx node-pg-migrate up`",
        is_history=True,
        engine=Dialect.POSTGRES,
    ),
    Framework(
        "MikroORM",
        "javascript",
        "@mikro-orm/",
        rf"""@Entity\((?:[^()]{{0,200}}?tableName:\s*["'](\w+)|.{{0,1500}}?{_CLASS})"""
        r"""|(?:defineEntity|new EntitySchema)\b""",
        "",
        "run `npx mikro-orm schema:create --dump > schema.sql`",
    ),
    Framework(
        "TypeORM",
        "javascript",
        "typeorm",
        rf"""@Entity\((?:(?:\s*\{{\s*name:)?\s*["'](\w+)|.{{0,1500}}?{_CLASS})|new EntitySchema\b""",
        "run `npx typeorm schema:sync -d DATA_SOURCE` on an empty database",
    ),
    Framework(
        "TypeORM",
        "javascript",
        "typeorm",
        rf"createTable\(\s*new Table\(\{{\s*name:{_NAME}",
        "run `npx typeorm migration:run -d DATA_SOURCE`",
        is_history=True,
        read_as=Runner.TYPEORM,
    ),
    Framework(
        "GORM",
        "go",
        "AutoMigrate|Migrator()",
        r"\.(?:AutoMigrate|Migrator\(\)\.CreateTable)\(((?:[^()]|\([^()]*\)){0,4000})",
    ),
    Framework("XORM", "go", "xorm.io/", r"\.Sync2?\(((?:\s*(?:new\([\w.]+\)|&[\w.]+\{\}),?)+)"),
    Framework("Bun", "go", "NewCreateTable", r"NewCreateTable\(\)\.\s*Model\((?:\(\*(?:\w+\.)?(\w+)\))?"),
    Framework("ent", "go", "entgo.io/ent", r"type (\w+) struct\s*\{\s*ent\.Schema"),
    Framework(
        "SeaORM", "rust", "sea_orm_migration", _SEA_TABLE, "run `sea-orm-cli migrate up`", is_history=True
    ),
    Framework("sea-query", "rust", "sea_query", _SEA_TABLE, is_history=True),
    Framework("SeaORM", "rust", "sea_orm", r'sea_orm\([^()]{0,200}?table_name\s*=\s*"(\w+)'),
    Framework(
        "sqlite-utils",
        "python",
        # Migrations are handed their database, and import nothing.
        """import sqlite_utils|from sqlite_utils|"].create(|'].create(""",
        r"""db(?:\[|\.table\()["'](\w+)["'][\])]\.(?:create|insert|upsert)(?:_all)?\("""
        rf"|db\.create_table\({_NAME}",
        engine=_SQLITE,
    ),
    Framework(
        "Peewee",
        "python",
        "import peewee|from peewee",
        rf"{_CLASS}\([\w., ]+\):(?=(?:(?!\nclass ).){{0,1500}}?= [\w.]*Field\()",
    ),
    Framework(
        "Tortoise",
        "python",
        "import tortoise|from tortoise",
        rf"{_CLASS}\([\w., ]*Model[\w., ]*\):(?=(?:(?!\nclass ).){{0,1500}}?= fields\.)",
        "run `aerich upgrade` or start the application",
    ),
    Framework("Pony", "python", "pony.orm|from pony", rf"{_CLASS}\(\w+\.Entity\)"),
    Framework(
        "Room",
        "jvm",
        "androidx.room",
        rf"""@Entity\b(?:\([^;{{}}]{{0,300}}?tableName\s*=\s*"(\w+)|.{{0,1500}}?{_CLASS})""",
        "",
        "set `exportSchema = true` and the option `room.schemaLocation`, build, and commit the JSON",
        read_as=Runner.ROOM,
    ),
    Framework("Hibernate", "jvm", "javax.persistence|jakarta.persistence", _ANNOTATED),
    Framework(
        "Exposed",
        "jvm",
        "jetbrains.exposed",
        r"""object\s+(?:\w+\s*:\s*[\w<>]*Table[\w<>]*\((?:name = )?"(\w+)""" r"|(\w+)\s*:\s*\w*Table\b)",
    ),
    Framework(
        "Liquibase",
        r"(?i)(?:change|liquibase|migrat|\bdb/).*\.(?:xml|ya?ml|json)$",
        "databaseChangeLog",
        r"""createTable\b.{0,300}?tableName\W{1,5}(\w+)""",
        "run `liquibase update`",
        is_history=True,
    ),
    Framework(
        "Ecto",
        "elixir",
        "Ecto.Migration",
        rf"create(?:_if_not_exists)?[ (]\s*table\({_NAME}",
        "",
        "run `mix ecto.migrate` and `mix ecto.dump`",
        is_history=True,
    ),
    Framework(
        "Rails",
        "ruby",
        "ActiveRecord::Migration",
        rf"\bcreate_table[ (]{_NAME}",
        "",
        "run `bin/rails db:migrate db:schema:dump`, and commit the schema file",
        is_history=True,
        read_as=Runner.RAILS,
    ),
    Framework(
        "Sequel",
        "ruby",
        "Sequel.migration",
        rf"\bcreate_table\??[ (]{_NAME}",
        "run `sequel -m FOLDER URL`",
        is_history=True,
    ),
    Framework(
        "GRDB", "swift", "import GRDB", rf"\.create\(\s*table:{_NAME}", is_history=True, engine=_SQLITE
    ),
    Framework(
        "Fluent",
        "swift",
        "import Fluent",
        rf"\.schema\({_NAME}(?=(?:(?!\.schema\().){{0,4000}}?\.create\(\))",
        "run `swift run App migrate`",
        is_history=True,
    ),
    Framework("Core Data", r"\.xcdatamodel/contents$", "<entity", r'<entity name="(\w+)', engine=_SQLITE),
    Framework(
        "SwiftData", "swift", "import SwiftData", rf"@Model\b[^{{}}]{{0,200}}?{_CLASS}", engine=_SQLITE
    ),
    Framework("Drift", "dart", "package:drift", rf"{_CLASS}\s+extends\s+Table\b", engine=_SQLITE),
    Framework(
        "EF Core",
        "csharp",
        "DbSet<",
        r"public (?:\w+ )?DbSet<(?:\w+\.)*(\w+)>\??\s+\w+\s*[{=]",
        "",
        "run `dotnet ef dbcontext script --output schema.sql`",
        read_as=Runner.EF_CORE,
    ),
    Framework(
        "FluentMigrator", "csharp", "FluentMigrator", rf"Create\.Table(?:ForModel)?\({_NAME}", is_history=True
    ),
)
