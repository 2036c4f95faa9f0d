"""Django's fields, and their column types."""

import re
from dataclasses import dataclass

from idlint.model.engine import Dialect
from idlint.model.location import Location
from idlint.read.code.python.engines import type_for
from idlint.read.code.python.program import PythonProgram
from idlint.read.code.python.values import (
    UNKNOWN,
    Dotted,
    PyCall,
    PyClass,
    PyFunction,
    Value,
    as_flag,
    constant,
    is_known,
    label,
)

_INTEGER = "integer"
_SMALL = "smallint"
#: Each field's type, and the options that it has by default. A library's field counts as the longest name
#: here that ends its own, as `TreeForeignKey` does.
_FIELDS: dict[str, tuple[str, dict[str, Value]]] = {
    "AutoField": (_INTEGER, {}),
    "BigAutoField": ("bigint", {}),
    "SmallAutoField": (_SMALL, {}),
    "IntegerField": (_INTEGER, {}),
    "BigIntegerField": ("bigint", {}),
    "SmallIntegerField": (_SMALL, {}),
    "PositiveIntegerField": ("integer unsigned|integer|integer unsigned", {}),
    "PositiveBigIntegerField": ("bigint unsigned|bigint|bigint unsigned", {}),
    "PositiveSmallIntegerField": ("smallint unsigned|smallint|smallint unsigned", {}),
    "BooleanField": ("bool|boolean|bool", {}),
    "NullBooleanField": ("bool|boolean|bool", {"null": True}),
    "CharField": ("varchar({max_length})", {}),
    "SlugField": ("varchar({max_length})", {"max_length": 50, "db_index": True}),
    "EmailField": ("varchar({max_length})", {"max_length": 254}),
    "URLField": ("varchar({max_length})", {"max_length": 200}),
    **dict.fromkeys(
        ("FileField", "ImageField", "FilePathField"), ("varchar({max_length})", {"max_length": 100})
    ),
    "TextField": ("text|text|longtext", {}),
    "BinaryField": ("BLOB|bytea|longblob", {}),
    "DateField": ("date", {}),
    "DateTimeField": ("datetime|timestamp with time zone|datetime(6)", {}),
    "TimeField": ("time|time|time(6)", {}),
    "DurationField": ("bigint|interval|bigint", {}),
    "DecimalField": (
        "decimal|numeric({max_digits}, {decimal_places})|numeric({max_digits}, {decimal_places})",
        {},
    ),
    "FloatField": ("real|double precision|double precision", {}),
    "GenericIPAddressField": ("char(39)|inet|char(39)", {}),
    "JSONField": ("text|jsonb|json", {}),
    "UUIDField": ("char(32)|uuid|char(32)", {}),
    "ShortUUIDField": ("varchar({max_length})", {"max_length": 22}),
    "HStoreField": ("hstore", {}),
    "SearchVectorField": ("tsvector", {}),
    "ArrayField": ("", {}),
    "GeneratedField": ("", {"null": True}),
    "CompositePrimaryKey": ("", {}),
    "ForeignKey": ("", {"db_index": True}),
    "ParentalKey": ("", {"db_index": True}),
    "OneToOneField": ("", {"unique": True}),
    "ManyToManyField": ("", {}),
}
_POSITIONS = ("verbose_name", "name", "primary_key", "max_length", "unique", "blank", "null", "db_index")
_RELATIONS = ("ForeignKey", "ParentalKey", "OneToOneField")
_NO_COLUMN = ("GenericForeignKey", "GenericRelation", "ForeignObject", "ImageSpecField")


@dataclass(slots=True)
class DjangoField:
    name: str
    #: One of Django's own classes, or the name of a library's that is like none of them.
    kind: str
    args: list[Value]
    options: dict[str, Value]
    location: Location
    #: What its own `db_type` method gives.
    own_type: str = ""
    #: It has its own `contribute_to_class`, which may add other fields.
    may_bring_more: bool = False

    @property
    def is_relation(self) -> bool:
        return self.kind in _RELATIONS

    @property
    def is_automatic(self) -> bool:
        return self.kind.endswith("AutoField")

    @property
    def target(self) -> Value:
        return self.args[0] if self.args else self.options.get("to", UNKNOWN)

    def has(self, option: str, *, default: bool = False) -> bool:
        return as_flag(self.options.get(option, default))


def field_of(program: PythonProgram, name: str, value: Value, place: Location) -> DjangoField | None:
    """The field that an attribute of a model is, if it is one."""
    if not isinstance(value, PyCall):
        return None
    own = value.callee if isinstance(value.callee, PyClass) else None
    names = [label(base) for base in own.foreign_bases] if own else [label(value)]
    base = next((n for n in names if re.search(r"^[A-Z]\w*(?:Field|Key)$|^Field$", n)), "")
    if not base or base in _NO_COLUMN:
        return None
    given, stated = program.outward(value), {}
    for method in ("get_internal_type", "db_type"):
        if own and isinstance(own.get(method), PyFunction):
            args = [Dotted(UNKNOWN, "connection")] * (method == "db_type")
            found = program.call(program.attribute(value, method), args, {}, place)
            stated[method] = found if isinstance(found, str) and is_known(found) else ""
    base = stated.get("get_internal_type") or base
    kind = max((known for known in _FIELDS if base.endswith(known)), key=len, default=base)
    type_, defaults = _FIELDS.get(kind, ("", {}))
    options = defaults | dict(zip(_POSITIONS if type_ else (), given.args, strict=False)) | given.kwargs
    brings_more = bool(own and own.get("contribute_to_class"))
    return DjangoField(name, kind, given.args, options, place, stated.get("db_type", ""), brings_more)


def column_type(program: PythonProgram, field: DjangoField) -> str:
    """Empty if it is not known."""
    if field.own_type:
        return field.own_type
    if field.kind in ("ArrayField", "GeneratedField"):
        given = field.options.get("output_field") or field.options.get("base_field") or field.target
        inner = field_of(program, "", given, field.location)
        found = column_type(program, inner) if inner else ""
        return found and found + "[]" * (field.kind == "ArrayField" and program.dialect.engine.has_own_types)
    return _filled(_FIELDS.get(field.kind, ("", {}))[0], field.options, program.dialect)


def _filled(types: str, options: dict[str, Value], dialect: Dialect) -> str:
    template = type_for(dialect, types)
    sizes = {name: constant(options.get(name)) for name in re.findall(r"\{(\w+)\}", template)}
    if all(isinstance(size, int) for size in sizes.values()):
        return template.format(**sizes)
    # MySQL has no varchar without a length.
    return (
        "varchar(255)"
        if dialect.engine.indexes_prefixes and "char" in template
        else template.partition("(")[0]
    )
