"""The column that an attribute of a model declares, by its value and its annotation."""

from dataclasses import dataclass, field, replace

from idlint.model.location import Location
from idlint.read.code.description import UnfollowedError
from idlint.read.code.python.program import PythonProgram
from idlint.read.code.python.sqlalchemy.tables import COLUMNS
from idlint.read.code.python.sqlalchemy.types import PYTHON_TYPES
from idlint.read.code.python.values import (
    MORE,
    UNKNOWN,
    ExternalName,
    Formula,
    Namespace,
    PyCall,
    PyClass,
    Value,
    as_list,
    label,
)

ABSENT: Value = object()
_SQLMODEL_OPTIONS = ("primary_key", "unique", "index", "nullable", MORE)


@dataclass(slots=True)
class _Hint:
    """An annotation, taken apart."""

    #: From the whole to the bare type. Any of them may be in a `type_annotation_map`.
    layers: list[Value] = field(default_factory=list)
    extras: list[Value] = field(default_factory=list)
    wrappers: set[str] = field(default_factory=set)
    is_optional: bool = False


def _hint(program: PythonProgram, holder: PyClass, name: str) -> _Hint:
    found, node = _Hint(), holder.scope.annotations.get(name)
    # The class's own names are left out: `date: Mapped[date]` means the type.
    scope = Namespace(holder.scope.module, holder.scope.parent)
    scope.names = {k: v for k, v in holder.scope.names.items() if isinstance(v, PyClass)}
    pending = [program.annotation(node, scope)] if node else []
    while pending and len(found.layers) < 30:
        value = pending.pop()
        found.layers.append(value)
        head = label(value.operands[0]) if isinstance(value, Formula) and value.operator == "[]" else ""
        if isinstance(value, str):
            pending.append(program.annotation(value, scope))
        elif head in ("Mapped", "Optional", "Annotated", "ClassVar"):
            found.wrappers.add(head)
            found.is_optional |= head == "Optional"
            found.extras += value.operands[2:]
            pending.append(value.operands[1])
        elif head == "Union" or (isinstance(value, Formula) and value.operator == "|"):
            choices = value.operands[bool(head) :]
            found.is_optional |= None in choices
            pending += [each for each in choices if each is not None][:1]
        elif label(value) in ("NewType", "TypeAliasType") and isinstance(value, PyCall):
            pending += value.args[1:2]
    return found


def _type_of(hint: _Hint, known: Value, sizes: dict[str, Value], place: Location) -> Value:
    for layer in hint.layers if isinstance(known, dict) else ():
        if found := next((type_ for key, type_ in known.items() if key == layer), None):
            return found
    bare = hint.layers[-1] if hint.layers else UNKNOWN
    if isinstance(bare, PyClass) and bare.is_enum:
        return PyCall(ExternalName("Enum"), [bare], {}, place)
    if isinstance(bare, Formula) and label(bare.operands[0]) == "Literal":
        return PyCall(ExternalName("Enum"), list(bare.operands[1:]), {"native_enum": False}, place)
    return PyCall(ExternalName(PYTHON_TYPES.get(label(bare), "")), [], sizes, place)


def _has_type(made: PyCall) -> bool:
    others = ("Identity", "Computed", "CheckConstraint", "Sequence")
    return "type_" in made.kwargs or any(not isinstance(a, str) and label(a) not in others for a in made.args)


def declarative_column(
    program: PythonProgram, holder: PyClass, name: str, value: Value, types: Value
) -> PyCall | None:
    """The attribute as a call of `Column`. `types` is the base's `type_annotation_map`."""
    place = holder.scope.places.get(name, holder.location)
    while isinstance(value, PyCall) and label(value) in ("deferred", "column_property") and value.args:
        value = value.args[0]
    if label(value) == "Column" and isinstance(value, PyCall):
        return replace(value, location=place)
    if value is UNKNOWN and name.islower() and not name.startswith("__"):
        raise UnfollowedError("this may be a column, and its value is not followed")
    if value is not ABSENT and label(value) != "mapped_column":
        return None
    hint = _hint(program, holder, name)
    if value is ABSENT and "Mapped" not in hint.wrappers:
        return None
    made = PyCall(ExternalName("Column"), [], {}, place, value is ABSENT or value.is_certain)
    for part in (each for each in (value, *hint.extras) if label(each) in COLUMNS):
        made.args += [a for a in part.args if label(a) == "ForeignKey" or not _has_type(made)]
        made.kwargs = part.kwargs | made.kwargs
    if hint.layers and not made.kwargs.get("primary_key"):
        made.kwargs.setdefault("nullable", hint.is_optional)
    if not _has_type(made):
        made.kwargs["type_"] = _type_of(hint, types, {}, place)
    return made


def sqlmodel_column(program: PythonProgram, holder: PyClass, name: str, value: Value) -> PyCall | None:
    if name.startswith("_") or name not in holder.scope.annotations or label(value) == "Relationship":
        return None
    place, hint = holder.scope.places[name], _hint(program, holder, name)
    if "ClassVar" in hint.wrappers or name in ("metadata", "model_config"):
        return None
    fields = [each for each in (*hint.extras, value) if isinstance(each, PyCall) and label(each) == "Field"]
    options = {key: given for each in fields for key, given in each.kwargs.items()}
    if value is UNKNOWN or (given := options.get("sa_column")) is UNKNOWN:
        raise UnfollowedError("the value of this field is not followed")
    if isinstance(given, PyCall):
        return replace(given, location=place)
    sizes = {
        "length": options.get("max_length"),
        "precision": options.get("max_digits"),
        "scale": options.get("decimal_places"),
    }
    args = [
        options.get("sa_type") or _type_of(hint, None, sizes, place),
        *as_list(options.get("sa_column_args")),
    ]
    if target := options.get("foreign_key"):
        args.append(
            PyCall(ExternalName("ForeignKey"), [target], {"ondelete": options.get("ondelete")}, place)
        )
    kwargs = {"nullable": hint.is_optional and not options.get("primary_key")}
    kwargs |= {key: options[key] for key in _SQLMODEL_OPTIONS if key in options}
    more = options.get("sa_column_kwargs", {})
    return PyCall(
        ExternalName("Column"), args, kwargs | (more if isinstance(more, dict) else {MORE: UNKNOWN}), place
    )
