"""The ORM models that stand for tables."""

from collections.abc import Iterator
from enum import Enum, auto
from itertools import islice
from typing import NamedTuple

from idlint.evidence.source.tables import SchemaTable, Tables
from idlint.evidence.source.variables import assigned_name, global_bindings, local_bindings
from idlint.model.engine import Dialect
from idlint.model.names import vocabulary, words
from idlint.read.code.prisma.syntax import PrismaField, Term, parse
from idlint.read.dialects import named_in
from idlint.source.definitions import Class, annotated, class_at, classes, function_at, function_of
from idlint.source.files import Sources
from idlint.source.grammar import Syntax
from idlint.source.names import pattern, plain
from idlint.source.nearness import nearness
from idlint.source.strings import text_of
from idlint.source.tree import File, Node

#: How a model names its table: SQLAlchemy, Django, Rails, Laravel, JPA, Doctrine, EF Core, TypeORM and more.
_TABLE_MARK = (
    r"(?:__tablename__|db_table|[tT]able_?[nN]ame|\$table|static let schema)"
    r"(?:\s*+:\s*+\w++)?\s*+[=:]\s*+[\"':]?([\w.]++)"
    r"|[@\[\\](?:Table|TableName|Entity)\(\s*+(?:\{?\s*+(?:name|value)\s*+[=:]\s*+)?[\"'][`\\\"]{0,2}([\w.]++)"
    r"|[\",]table:([\w.]++)|(?:Id|UUID|\s)Table(?:<\w+>)?\((?:name = )?\"(\w++)"
)
#: Signs that a type is a model, whose table its ORM names after it.
_MODEL_MARK = (
    r"@Entity\b|@Table\b|ORM\\Entity|gorm[:.]|ent\.Schema|`[^`\n]{0,80}\bdb:\"|Insertable|FromRow\b"
    r"|table\s*=\s*True|[( .]Model[),]|\[Key\]|\[DatabaseGenerated|\[PrimaryKey"
    r"|extends (?:Model|Authenticatable|Pivot)\b|< (?:ApplicationRecord|ActiveRecord::Base)"
    r"|PersistableRecord\b"
)
#: ORMs that write the DDL from the model, whatever else the project holds.
_OWNS_DDL = r"ent\.Schema|\(models\.Model\)"
_DECORATION = frozenset({"entity", "model", "row", "record", "db", "new", "table", "do", "po", "orm", "dbo"})
_TABLE_SIGNS = vocabulary("tablename db_table table_name ableName $table Table( Table< Entity( table: schema")
_TABLE_CALL = r"(?:able|define|\.init)\(\s*+(?=[\"'`{])"


class ModelMatch(Enum):
    """Why a type is taken for a table's model, surest first."""

    #: The type names its table.
    NAMED = auto()
    #: It is a model, and is called as its ORM would call the table.
    CONVENTION = auto()
    #: It is called like the table, and has most of its columns.
    SHAPE = auto()
    #: It is only called like the table.
    GUESS = auto()


class ClassModel(NamedTuple):
    type: Class
    target: SchemaTable
    match: ModelMatch

    @property
    def owns_ddl(self) -> bool:
        return any(self.type.node.search(_OWNS_DDL))


class CallModel(NamedTuple):
    """A table that is declared by a call, as in Drizzle, Sequelize and SQLAlchemy's core."""

    name: Node
    table: str
    dialect: Dialect | None
    #: A record of the columns, or the call that has each as an argument.
    columns: Node
    is_drizzle: bool

    def definition(self, column: str) -> tuple[str, Node] | None:
        """A column's name in the program, and its definition."""
        for key, value, _ in self.columns.items:
            first = next((call.values[0] for call in value.calls if call.items), None)
            is_first = first and pattern(r"[\w.]++\(\s*+[\"']").match(value.text)
            if plain((text_of(first) if first and is_first else None) or key) == plain(column):
                return key or column, value
        return None


def call_models(file: File) -> Iterator[CallModel]:
    for match in islice(pattern(_TABLE_CALL).finditer(file.text), 2000):
        call = file.at(match.start() + 1).call
        if call is None or len(given := call.values) < 2:
            continue
        option = next((text_of(item.value) for item in given[-1].items if item.key == "tableName"), None)
        if call.name == "init":
            if option and call.receiver:
                yield CallModel(call.receiver, option, None, given[0], is_drizzle=False)
        elif (table := text_of(given[0])) and (
            call.name not in ("createTable", "alterTable") or "drizzle" in file.text
        ):
            columns = function_of(given[1]).results[-1:] if given[1].kind is Syntax.FUNCTION else given[1:2]
            dialect = named_in(words(call.text.partition("(")[0])[0])
            is_drizzle = file.family == "javascript" and call.name != "define"
            for record in [call] if file.family == "python" else columns:
                name = assigned_name(call.outermost) or call.label or call
                yield CallModel(name, option or table, dialect, record, is_drizzle)


def class_models(file: File, tables: Tables) -> Iterator[ClassModel]:
    for found in islice(classes(file), 400) if _may_hold_models(file, tables) else ():
        if found.keyword in ("class", "struct", "record", "object"):
            yield from models_of(found, tables)


def models_of(found: Class, tables: Tables) -> list[ClassModel]:
    file = found.file
    if table := _marked_table(found):
        return [ClassModel(found, target, ModelMatch.NAMED) for target in tables.named(table, file.path)]
    candidates = (tables.named(name, file.path, inflected=True) for name in _names(found.name, file))
    return [ClassModel(found, target, _match(found, target)) for target in next(filter(None, candidates), [])]


def is_model(found: Class) -> bool:
    return bool(_marked_table(found) or pattern(_MODEL_MARK).search(annotated(found.node).text))


def _may_hold_models(file: File, tables: Tables) -> bool:
    """Judged by the bare text. Patterns that start with a literal are many times faster than the rest."""
    text = file.text
    keywords = ("type",) if file.family == "go" else ("class", "struct", "record", "object")
    names = {name for keyword in keywords for name in pattern(rf"{keyword} (\w++)").findall(text)}
    spelt = (plain(spelling) for name in names for spelling in _names(name, file))
    if any(prefix + word in tables.keyed_words for word in spelt for prefix in ("", *tables.prefixes)):
        return True
    if not names or not any(sign in text for sign in _TABLE_SIGNS):
        return False
    return "TableName(" in text or bool(pattern(_TABLE_MARK).search(text))


def _marked_table(found: Class) -> str:
    file, span = found.file, annotated(found.node)
    if file.family == "go":
        methods = filter(None, map(function_at, file.mentions("TableName")))
        for method in (method for method in methods if method.owner == found.name):
            for value in method.results[:1]:
                local = [bound for bound, _ in local_bindings(value).values]
                return text_of((local or global_bindings(file, value.name) or [value])[0]) or ""
    for match in span.search(_TABLE_MARK) if any(sign in span.text for sign in _TABLE_SIGNS) else ():
        node = file.at(match.start() + 1)
        inner = class_at(node)
        is_own = inner in (None, found) or (inner and inner.name == "Meta")
        if is_own and not function_at(node) and not node.within(Syntax.COMMENT):
            return match[match.lastindex or 0]
    return ""


def _names(name: str, file: File) -> list[str]:
    """What an ORM, or a person, would call the table of this class."""
    parts = words(name)
    core = "_".join(word for n, word in enumerate(parts) if word not in _DECORATION or 0 < n < len(parts) - 1)
    app = file.path.rpartition("/models")[0].rpartition("/")[2] if file.family == "python" else ""
    return [*([f"{app}_{name}"] if app else ()), name, *([core] if core else ())]


def _match(found: Class, target: SchemaTable) -> ModelMatch:
    if is_model(found):
        return ModelMatch.CONVENTION
    columns = target.columns - {"createdat", "updatedat", "deletedat"}
    fields = (*found.fields, *(parameter for made in found.constructors for parameter in made.parameters))
    shared = len(columns & {plain(field.name) for field in fields})
    return ModelMatch.SHAPE if shared >= 2 and 2 * shared >= len(columns) else ModelMatch.GUESS


class PrismaModel(NamedTuple):
    name: Node
    table: str
    dialect: Dialect | None
    #: By column name: the field's name, and what stands in its `@default(...)`.
    fields: dict[str, tuple[str, Node | None]]


def prisma_models(sources: Sources) -> Iterator[PrismaModel]:
    files = {file: parse(file).blocks for file in map(sources.file, sources.paths.get("prisma", ()))}
    providers = {
        file.path: provider.type
        for file, blocks in files.items()
        for block in blocks
        if block.keyword == "datasource" and (provider := block.fields.get("provider"))
        if isinstance(provider.type, str)
    }
    for file, blocks in files.items():
        # A schema may be a folder of files, of which one names the database.
        home = max(providers, key=lambda path: (path == file.path, nearness(file.path, path)), default="")
        # CockroachDB's migrations are read as PostgreSQL's.
        dialect = named_in(providers.get(home, "").replace("cockroachdb", "postgres"))
        if home and not dialect:
            continue
        for model in (block for block in blocks if block.keyword == "model"):
            fields: dict[str, tuple[str, Node | None]] = {}
            for field in model.fields.values():
                column = _mapped(field.attributes.get("@map")) or field.name
                fields.setdefault(column, (field.name, _default_call(file, field)))
            table = _mapped(model.attribute("@@map")) or model.name
            yield PrismaModel(file.span(*model.span), table, dialect, fields)


def _mapped(attribute: Term | None) -> str:
    name = attribute.given("name") if attribute else None
    return name if isinstance(name, str) else ""


def _default_call(file: File, field: PrismaField) -> Node | None:
    """A default such as `uuid()` or `nanoid(16)`."""
    default = field.attributes.get("@default")
    call = default.given("value") if default else None
    is_plain = isinstance(call, Term) and pattern(r"\w+\(\d*\)").fullmatch(file.text, *call.span)
    return file.span(*call.span) if call and is_plain else None
