"""The code that makes a UUIDv7 in each language and library, in each type that a key's generator may have.

In a template, `$same` is what stands before the last name of the call that is replaced, such as `Uuid::`.
Any other `$name` is an entry of `IMPORTS`, as the file knows it or would import it.
"""

from dataclasses import dataclass, replace


@dataclass(frozen=True, slots=True)
class Fix:
    """An expression of the type that it replaces, which stays ordered within a millisecond."""

    call: str
    #: The package and its least version.
    needs: str
    #: The same as a function, for a default that is named and not called.
    function: str = ""
    #: The same as 32 hex digits, for text that has no dashes or no room for them.
    hex: "Fix | None" = None
    #: The same as Go's `value, err`, for a generator that returns that in some of its versions.
    pair: str = ""
    #: A pattern for code in the same file with which this would not compile.
    unless: str = ""


@dataclass(frozen=True, slots=True)
class Import:
    #: Its dotted name, as `imports_of` gives it.
    path: str
    #: Names to know it by, best first, each with the statement that brings it in.
    statements: tuple[tuple[str, str], ...] = ()


def _python(module: str) -> Import:
    statement = f"from {module} import uuid7"
    return Import(f"{module}.uuid7", (("uuid7", statement), ("new_uuid7", f"{statement} as new_uuid7")))


def _go(path: str, other_name: str) -> Import:
    named = (path.rpartition("/")[2], f'import "{path}"'), (other_name, f'import {other_name} "{path}"')
    return Import(path.removeprefix("github.com/").replace("/", "."), named)


def _class(name: str, statement: str) -> Import:
    """A class whose full name serves where its own is taken."""
    path = name.strip("\\").replace("\\", ".")
    return Import(path, ((path.rpartition(".")[2], statement.format(name.strip("\\"))), (name, "")))


IMPORTS = {
    "uuid7": _python("uuid"),
    "uuid_utils": _python("uuid_utils"),
    "uuid_utils_compat": _python("uuid_utils.compat"),
    "fastuuid": _python("fastuuid"),
    "v7": Import(
        "uuid.v7", tuple((n, f'import {{ v7 as {n} }} from "uuid"') for n in ("uuidv7", "newUuidV7"))
    ),
    "google": _go("github.com/google/uuid", "googleuuid"),
    "strings": _go("strings", "stdstrings"),
    "standard": Import("uuid"),
    "creator": _class("com.github.f4b6a3.uuid.UuidCreator", "import {};"),
    "hibernate": _class("org.hibernate.annotations.UuidGenerator", "import {};"),
    "symfony": _class("\\Symfony\\Component\\Uid\\UuidV7", "use {};"),
}


def _text(dashed: str, undashed: str, needs: str, function: str) -> Fix:
    """`function` turns an expression, written `%s`, into a function."""
    return Fix(dashed, needs, function % dashed, Fix(undashed, needs, function % undashed))


_PY = "Python 3.14; on an older one, take uuid7 from the uuid6 package"
PY_UUID = Fix("$uuid7()", _PY, "$uuid7")
PY_TEXT = _text("str($uuid7())", "$uuid7().hex", _PY, "lambda: %s")
PY_UTILS = Fix("$uuid_utils()", "uuid-utils 0.10 or later", "$uuid_utils")
PY_UTILS_COMPAT = Fix("$uuid_utils_compat()", PY_UTILS.needs, "$uuid_utils_compat")
PY_FAST = Fix("$fastuuid()", "fastuuid 0.14 or later", "$fastuuid")

JS = _text("$v7()", '$v7().replace(/-/g, "")', "the uuid package, 11 or later", "() => %s")
# TypeScript will not take a plain string for Node's type `UUID`.
JS_CRYPTO = replace(JS, unless=r"import[^;]*?[{,]\s*(?:type )?UUID\b|crypto\.UUID\b")

_GO, _V7 = "github.com/google/uuid 1.6 or later", "$google.Must($google.NewV7())"
GO_UUID = Fix(_V7, _GO, f"func() $google.UUID {{ return {_V7} }}")
GO_TEXT = _text(
    f"{_V7}.String()", f'$strings.ReplaceAll({_V7}.String(), "-", "")', _GO, "func() string { return %s }"
)
GO_PAIR = Fix("$google.NewV7()", _GO, "$google.NewV7")
GO_STANDARD = Fix("$standard.NewV7()", "", "$standard.NewV7")
GO_GOFRS = Fix(
    "${same}NewV7()",
    "github.com/gofrs/uuid 4.4 or later (before 5.5, one id in 4,096 can be out of order)",
    "${same}NewV7",
)
# Neither of these has a UUIDv7, so google's is converted to the type that the code around it expects.
GO_SATORI = Fix(f"${{same}}UUID({_V7})", _GO, pair=f"${{same}}FromString({_V7}.String())")
GO_PBORMAN = Fix(f"${{same}}Parse({_V7}.String())", _GO)

_RUST, _NOW = 'the uuid crate, 1.9 or later, with its "v7" feature', "uuid::Uuid::now_v7()"
RUST_UUID = Fix("${same}now_v7()", _RUST, "${same}now_v7")
RUST_TEXT = _text(f"{_NOW}.to_string()", f"{_NOW}.simple().to_string()", _RUST, "|| %s")

_JVM, _EPOCH = "com.github.f4b6a3:uuid-creator 5 or later", "$creator.getTimeOrderedEpoch()"
JVM_UUID = Fix(_EPOCH, _JVM, "$creator::getTimeOrderedEpoch")
JVM_HEX = Fix(f'{_EPOCH}.toString().replace("-", "")', _JVM)
JVM_TEXT = Fix(f"{_EPOCH}.toString()", _JVM, hex=JVM_HEX)
KOTLIN = Fix(
    "${same}generateV7()", "Kotlin 2.3 or later, and its opt-in ExperimentalUuidApi", "${same}generateV7"
)
_MARK = "@$hibernate(style = $hibernate.Style.VERSION_7)"
HIBERNATE = Fix(_MARK, "Hibernate 7", _MARK, unless=r"micronaut\.data\.annotation|eclipse\.persistence|neo4j")

DOTNET = Fix(
    "UUIDNext.Uuid.NewSequential()",
    "the UUIDNext package, 3 or later, as Guid.CreateVersion7() is not ordered within a millisecond",
    "UUIDNext.Uuid.NewSequential",
)

RAMSEY = Fix("${same}uuid7()", "ramsey/uuid 4.7 or later")
SYMFONY = Fix("${same}v7()", "symfony/uid 6.2 or later", unless=r"UuidV4\s+\$|\)\s*:\s*\??[\w\\]*UuidV4")
SYMFONY_CLASS = replace(SYMFONY, call="new $symfony()")
LARAVEL = Fix("${same}uuid7()", "Laravel 11.17 or later")

# Ruby calls a method that is only named.
_RUBY = "SecureRandom.uuid_v7(extra_timestamp_bits: 12)"
RUBY = _text(_RUBY, f'{_RUBY}.delete("-")', "Ruby 3.3 or later, and its securerandom library", "%s")

PRISMA = Fix("uuid(7)", "Prisma 5.18 or later, then `prisma generate`")
