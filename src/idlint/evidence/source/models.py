"""The ORM models that stand for tables."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto

from idlint.evidence.names import words
from idlint.evidence.source.code import File, Span, pattern
from idlint.evidence.source.expressions import entries, text_of
from idlint.evidence.source.fields import field_names
from idlint.evidence.source.languages import GO
from idlint.evidence.source.names import plain
from idlint.evidence.source.outline import Type, outline_of
from idlint.evidence.source.tables import DIALECT_WORDS, Tables, Target
from idlint.evidence.source.variables import assigned_name, global_bindings
from idlint.model.schema import Dialect

#: How a model names its table: SQLAlchemy, Django, Rails, Laravel, JPA, Doctrine, EF Core, TypeORM and more.
_TABLE_MARK = (
    r"(?:__tablename__|db_table|table_?[nN]ame|\$table)(?:\s*+:\s*+\w++)?\s*+[=:]\s*+[\"':]?([\w.]++)"
    r"|[@\[\\](?:Table|TableName|Entity)\(\s*+(?:\{?\s*+(?:name|value)\s*+[=:]\s*+)?[\"'][`\\\"]{0,2}([\w.]++)"
    r"|[\",]table:([\w.]++)|(?:Id|UUID|\s)Table(?:<\w+>)?\((?:name = )?\"(\w++)"
)
_GO_TABLE_NAME = (
    r"func \((?:\w++ )?\*?(\w++)\) TableName\([^()]{0,80}+\) string \{"
    r"\s*+(?:return|\w++ :=) (\"[\w.]++\"|\w++)"
)
#: Signs that a type is a model, whose table its ORM names after it.
_MODEL_MARK = (
    r"@Entity\b|@Table\b|ORM\\Entity|gorm[:.]|ent\.Schema|`[^`\n]{0,80}\bdb:\"|Insertable|FromRow\b"
    r"|table\s*=\s*True|[( .]Model[),]|\[Key\]|\[DatabaseGenerated|\[PrimaryKey"
    r"|extends (?:Model|Authenticatable|Pivot)\b|< (?:ApplicationRecord|ActiveRecord::Base)"
)
#: ORMs that write the DDL from the model, whatever else the project holds.
_OWNS_DDL = r"ent\.Schema|\(models\.Model\)"
_DECORATION = frozenset({"entity", "model", "row", "record", "db", "new", "table", "do", "po", "orm", "dbo"})
_TABLE_SIGNS = (
    "tablename",
    "db_table",
    "table_name",
    "ableName",
    "$table",
    "Table(",
    "Table<",
    "Entity(",
    "table:",
)
_NOT_ROWS = frozenset({"interface", "module", "trait", "type"})
_TABLE_CALL = r"(?:[tT]able|define|\.init)\(\s*+(?=[\"'`{])"


class Tie(Enum):
    #: The type names its table.
    NAMED = auto()
    #: It is a model, and is called as its ORM would call the table.
    CONVENTION = auto()
    #: It is called like the table, and has most of its columns.
    SHAPE = auto()
    #: It is only called like the table.
    GUESS = auto()


@dataclass(frozen=True, slots=True)
class ClassModel:
    type: Type
    target: Target
    tie: Tie

    @property
    def owns_ddl(self) -> bool:
        return self.tie in (Tie.NAMED, Tie.CONVENTION) and bool(
            pattern(_OWNS_DDL).search(self.type.span.text)
        )


@dataclass(frozen=True, slots=True)
class CallModel:
    """A table that is declared by a call, as in Drizzle, Sequelize and SQLAlchemy's core."""

    name: Span
    table: str
    dialect: Dialect | None
    #: A record of the columns, or each column as an argument.
    columns: list[Span]
    is_drizzle: bool

    def definition(self, column: str) -> tuple[str, Span] | None:
        """A column's name in the program, and its definition."""
        for part in self.columns:
            record = (
                part.file.code.find("{", part.start, part.end)
                if part.code.startswith(("{", "(", "t "))
                else -1
            )
            for item in entries(part.file.inside(record) if record >= 0 else part):
                named = pattern(r"[\w.]++\(\s*+[\"'](\w++)").match(item.value.text)
                if plain(named[1] if named else item.key) == plain(column):
                    return item.key or column, item.value
        return None


def call_models(file: File) -> Iterator[CallModel]:
    for match in list(pattern(_TABLE_CALL).finditer(file.text))[:2000]:
        opener = file.text.index("(", match.start())
        if file.code[opener] != "(" or len(given := file.inside(opener).split()) < 2:
            continue
        callee = pattern(r"[\w.$]*+").match(file.code[max(0, opener - 80) : opener][::-1])
        name = callee.group()[::-1] if callee else ""
        call = Span(file, opener - len(name), opener)
        option = pattern(r"tableName:\s*+[\"'](\w++)").search(given[-1].text)
        if name.endswith(".init"):
            if option:
                yield CallModel(
                    call.cut(0, len(name) - len(".init")), option[1], None, given[:1], is_drizzle=False
                )
        elif ((table := text_of(given[0])) and not name.endswith(("createTable", "alterTable"))) or (
            table and "drizzle" in file.text
        ):
            dialect = DIALECT_WORDS.get(words(name)[0])
            columns = given[2:] if file.language.family == "python" else given[1:2]
            is_drizzle = file.language.family == "javascript" and not name.endswith("define")
            yield CallModel(
                assigned_name(call) or call, option[1] if option else table, dialect, columns, is_drizzle
            )


def class_models(file: File, tables: Tables) -> Iterator[ClassModel]:
    if not _may_hold_models(file, tables):
        return
    methods = {owner: _constant(file, value) for owner, value in pattern(_GO_TABLE_NAME).findall(file.text)}
    for found in outline_of(file).types[:400]:
        if not found.declares or file.before(found.name.start).endswith(("module", "trait", "interface")):
            continue
        table = methods.get(found.name.text) or _marked_table(found)
        if table:
            yield from (ClassModel(found, target, Tie.NAMED) for target in tables.named(table, file.path))
            continue
        candidates = (tables.named(name, file.path, inflected=True) for name in _names(found.name.text, file))
        for target in next(filter(None, candidates), []):
            yield ClassModel(found, target, _tie(found, target))


def _may_hold_models(file: File, tables: Tables) -> bool:
    """Judged by the bare text. Patterns that start with a literal are many times faster than the rest."""
    text = file.text
    keywords = ("type",) if file.language is GO else set(file.language.type_words) - _NOT_ROWS
    names = {name for keyword in keywords for name in pattern(rf"{keyword} (\w++)").findall(text)}
    if any(_may_name_a_table(name, file, tables) for name in names):
        return True
    if not names or not any(sign in text for sign in _TABLE_SIGNS):
        return False
    return "TableName(" in text or bool(pattern(_TABLE_MARK).search(text))


def _constant(file: File, written: str) -> str:
    """The text of a string, or of the constant that holds it."""
    if written.startswith('"'):
        return written.strip('"')
    return next((text_of(value) or "" for value, _ in global_bindings(file, written).values), "")


def _marked_table(found: Type) -> str:
    span, outline = found.span, outline_of(found.name.file)
    is_marked = any(sign in span.text for sign in _TABLE_SIGNS)
    for match in pattern(_TABLE_MARK).finditer(span.text if is_marked else ""):
        at = span.start + match.start()
        inner = outline.type_at(at)
        is_own = inner in (None, found) or inner.name.text == "Meta" or at < found.name.start
        if is_own and not outline.function_at(at) and span.file.code[at + 1] != " ":
            return match[match.lastindex or 0]
    return ""


def _names(name: str, file: File) -> list[str]:
    """What an ORM, or a person, would call the table of this class."""
    parts = words(name)
    core = "_".join(word for n, word in enumerate(parts) if word not in _DECORATION or 0 < n < len(parts) - 1)
    app = file.path.rpartition("/models")[0].rpartition("/")[2] if file.language.family == "python" else ""
    return [*([f"{app}_{name}"] if app else ()), name, *([core] if core else ())]


def _may_name_a_table(name: str, file: File, tables: Tables) -> bool:
    spelt = (prefix + plain(spelling) for spelling in _names(name, file) for prefix in ("", *tables.prefixes))
    return not tables.keyed_words.isdisjoint(spelt)


def _tie(found: Type, target: Target) -> Tie:
    if pattern(_MODEL_MARK).search(found.span.text):
        return Tie.CONVENTION
    columns = target.columns - {"createdat", "updatedat", "deletedat"}
    shared = len(columns & field_names(found))
    return Tie.SHAPE if shared >= 2 and 2 * shared >= len(columns) else Tie.GUESS
