"""The model that a class declares: its app, its options, and the fields that it has or inherits."""

from dataclasses import dataclass, field

from idlint.model.location import Location
from idlint.read.code.python.django.fields import DjangoField, field_of
from idlint.read.code.python.program import PythonProgram
from idlint.read.code.python.values import UNKNOWN, PyCall, PyClass, Value, constant, label, package, truth

_ACCOUNT = [("password", "CharField", {"max_length": 128}), ("last_login", "DateTimeField", {"null": True})]
_PERMISSIONS = [
    ("is_superuser", "BooleanField", {}),
    ("groups", "ManyToManyField", {"to": "auth.Group"}),
    ("user_permissions", "ManyToManyField", {"to": "auth.Permission"}),
]
_USER = [
    ("username", "CharField", {"max_length": 150, "unique": True}),
    *((name, "CharField", {"max_length": 150}) for name in ("first_name", "last_name")),
    ("email", "EmailField", {"max_length": 254}),
    *((name, "BooleanField", {}) for name in ("is_staff", "is_active")),
    ("date_joined", "DateTimeField", {}),
]
#: The fields of Django's own abstract models.
_BASES: dict[str, list[Value]] = {
    **{name: [] for name in ("Model", "object", "Generic", "ABC", "Protocol")},
    "AbstractBaseUser": _ACCOUNT,
    "PermissionsMixin": _PERMISSIONS,
    "AbstractUser": [*_ACCOUNT, *_PERMISSIONS, *_USER],
}


@dataclass(eq=False, slots=True)
class DjangoModel:
    app: str
    name: str
    location: Location
    source: PyClass | None = None
    fields: dict[str, DjangoField] = field(default_factory=dict)
    #: Those of its `Meta`, and where each stands.
    options: dict[str, Value] = field(default_factory=dict)
    places: dict[str, Location] = field(default_factory=dict)
    #: The models with tables of their own that it extends.
    parents: list[PyClass] = field(default_factory=list)
    #: Bases from libraries, and classes of fields, which may bring fields that are not declared.
    strangers: list[str] = field(default_factory=list)
    doubts: dict[Location, str] = field(default_factory=dict)

    @property
    def key(self) -> tuple[str, str]:
        return self.app, self.name.lower()

    @property
    def is_proxy(self) -> bool:
        return truth(self.options.get("proxy")) is True

    @property
    def is_managed(self) -> bool:
        return truth(self.options.get("managed", True)) is not False


def is_model(made: PyClass) -> bool:
    for base in made.foreign_bases:
        if package(base) == "django" and label(base) in (
            "Model",
            "AbstractBaseUser",
            "PermissionsMixin",
            "AbstractUser",
        ):
            return True
    values = (value for each in made.lineage for value in each.scope.names.values())
    return bool(_strangers(made)) and any(_is_django_field(value) for value in values)


def _is_django_field(value: Value) -> bool:
    return (
        isinstance(value, PyCall)
        and package(value) == "django"
        and label(getattr(value.callee, "owner", None)) == "models"
    )


def _strangers(made: PyClass) -> list[str]:
    return [label(base) or "?" for base in made.foreign_bases if label(base) not in _BASES]


def is_abstract(made: PyClass) -> bool:
    meta = made.scope.names.get("Meta")
    return isinstance(meta, PyClass) and truth(meta.scope.names.get("abstract")) is True


def model_of(program: PythonProgram, made: PyClass, app: str) -> DjangoModel:
    model = DjangoModel(app, made.name, made.location, made)
    # A plain class gives no fields, but one whose base is a library's may be a model.
    lineage = [c for c in made.lineage if is_model(c) or _strangers(c) or c is made]
    concrete = [c for c in lineage[1:] if not is_abstract(c) and is_model(c)]
    model.parents = [c for c in concrete if not any(c in other.mro[1:] for other in concrete)]
    taken = [each for parent in concrete for each in parent.mro]
    _take_options(model, [made, *filter(is_abstract, made.lineage[1:])])
    for base in (each for each in made.mro[::-1] if each not in taken):
        if not isinstance(base, PyClass):
            model.strangers += [] if label(base) in _BASES else [label(base) or "a class"]
            for name, kind, options in _BASES.get(label(base), ()):
                model.fields[name] = DjangoField(name, kind, [], options, made.location)
        elif base in lineage:
            _take_fields(program, model, base)
    return model


def _take_options(model: DjangoModel, holders: list[PyClass]) -> None:
    meta = next((c.scope.names["Meta"] for c in holders if "Meta" in c.scope.names), None)
    for each in meta.lineage[::-1] if isinstance(meta, PyClass) else ():
        model.options |= each.scope.names
        model.places |= each.scope.places
    if isinstance(app := constant(model.options.get("app_label")), str):
        model.app = app


def _take_fields(program: PythonProgram, model: DjangoModel, holder: PyClass) -> None:
    for name, value in holder.scope.names.items():
        place = holder.scope.places.get(name, holder.location)
        if found := field_of(program, name, value, place):
            model.fields[name] = found
            model.strangers += [value.callee.name] if found.may_bring_more else []
            if not value.is_certain:
                model.doubts[place] = "this field depends on a condition that is not followed"
        elif value is UNKNOWN and name.islower() and name[0] != "_" and "objects" not in name:
            model.doubts[place] = "this may be a field, and its value is not followed"
        else:
            model.fields.pop(name, None)
