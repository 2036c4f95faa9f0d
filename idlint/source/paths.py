"""What the words of a path say about a file: that it is the application's own, a test, or other people's."""

import re
from functools import lru_cache
from typing import NamedTuple

from idlint.source.names import pattern

_TESTS = (
    r"(?:.*[-_.])?(?:tests?|testing|specs?|e2e|fixtures?|mocks?|bench(?:es|marks?)?)_*|cypress|__snapshots__"
    r"|tests?[-_]?(?:data|fixtures?|cases?|files|utils?|helpers?|resources|support|suite|db)"
)
_VENDORED = (
    r"vendor(?:ed)?|third[-_]?party|3rdparty|node_modules|bower_components|site-packages|\.?venv|\.yarn"
    r"|(?-i:Pods|Carthage)"
)
#: A schema may be generated into one of these, so they only keep programs out.
_BUILT = r"dist|\.next|\.build|_*generated_*"
#: An application's programs may lie in `deps` or `verify`. Its SQL there is Mix's or Sqitch's.
_NO_SCHEMA = r"(?:.*[-_.])?(?:seeds?|seeders?)_*|deps|down|downgrades?|rollbacks?|revert|undo|verify"
_ILLUSTRATION = r"examples?|samples?|demos?|docs?"
_TEST_SCRIPT = r"(?i)(?:^|[-_. ])(?:tests?|spec|e2e|fixtures?)(?:[-_. ]|$)"
_TEST_PROGRAM = r"^(?:tests?[-_.]|conftest\.)|[-_.](?:test|spec)\.\w+$|[a-z]Tests?\.\w+$"
_FOREIGN_FILE = (
    r"(?i)(?:^|[-_.])(?:tests?|spec|e2e|mocks?|fixtures?|stories|bench|min|bundle|gen|generated|pb|d)\.\w+$"
    r"|^(?:mock|fake)[-_.]|^test(?:utils?|helpers?)"
    r"|(?-i:(?:Tests?|IT|Spec|\.Designer)\.\w+$)|^(?:tests?[-_.]|conftest\.)"
)
# Programs that fill a database with made-up rows, or that run once.
_MADE_UP = (
    r"seed(?:s|ers?|ing)?|(?:load|stress|perf)[-_]?(?:test|gen)\w*|k6|locust(?:file)?|gatling|bench(?:marks?)?"
    r"|(?:demo|sample|dummy|fake|mock|test|dev)[-_]?(?:data|db|rows|seed)"
)
_SIDE_FOLDER = rf"{_ILLUSTRATION}|factories|playground|{_MADE_UP}"
_SIDE_FILE = (
    rf"(?i)(?:^|[-_.])(?:{_MADE_UP})(?:[-_.]|(?-i:[A-Z]))|(?-i:Seed(?:er|Data)?\.)|^(?:dev|demo)[-_.]"
)
# Below `src` and its like these are parts of the product, as an editor's tools are.
_SCRIPT_FOLDER = r"(?i)(?:^|/)(?:scripts?|tools?|hack|dev|dev[-_]?(?:tools|scripts)|perf)(?:/|$)"
_PRODUCT_FOLDER = r"(?i)(?:^|/)(?:src|lib|app|internal|pkg|sources)/(?!scripts/|dev/).*"
_SET_UP = r"(?i)schema|(?:init|setup|create)[-_]?(?:db|database|tables)"
_IMPORTER = r"(?i)(?<![a-z])import"
#: A JVM package may be called `com.example.demo`.
_JVM_PACKAGE = r"(?<=[mM]ain/)(?:java|kotlin|scala|sqldelight)/.*|\b\w+\.(?:example|demo)\.[\w.]+/"


def is_foreign(path: str) -> bool:
    """Whether a file lies among tests, seeds, vendored code or down migrations."""
    return _lies_in(path, f"{_TESTS}|{_VENDORED}|{_NO_SCHEMA}")


def is_illustration(path: str) -> bool:
    return _lies_in(path, rf"(?:.*[-_.])?(?:{_ILLUSTRATION}|documentation|tutorials?)")


def is_test_script(name: str) -> bool:
    return pattern(_TEST_SCRIPT).search(name) is not None


def is_own_code(path: str) -> bool:
    """Whether a framework's models in this file would be the application's own."""
    own = pattern(_JVM_PACKAGE).sub("", path)
    is_test = pattern(_TEST_PROGRAM).search(path.rpartition("/")[2])
    return not (is_foreign(own) or is_illustration(own) or is_test)


def may_run_migrations(path: str) -> bool:
    """Whether a script or a configuration file is for the application itself."""
    return is_own_code(path) and not (_lies_in(path, _BUILT) or any(map(is_test_script, path.split("/"))))


def is_application(path: str, *, is_program: bool) -> bool:
    """Whether a file is no test, nor vendored or built; and, if a program, no seed, migration or script."""
    folder, name = _split(path)
    if folder.is_foreign or pattern(_FOREIGN_FILE).search(name):
        return False
    is_script = folder.has_scripts and not pattern(_IMPORTER).search(path)
    is_aside = folder.is_aside or folder.has_migrations or is_script or pattern(_SIDE_FILE).search(name)
    return not (is_program and is_aside)


def may_hold_schema(path: str) -> bool:
    """Whether a program is the application's own, or its migration, or a script that sets its database up."""
    folder, name = _split(path)
    if folder.is_foreign or folder.is_aside or pattern(_FOREIGN_FILE).search(name):
        return False
    if "migrat" in path.removesuffix(name).lower() and re.match(r"[A-Za-z_]{0,10}\d", name):
        return True
    is_script = folder.has_scripts and not pattern(_SET_UP).search(name)
    return not (is_script or pattern(_SIDE_FILE).search(name))


class _FolderUse(NamedTuple):
    is_foreign: bool
    is_aside: bool
    has_migrations: bool
    has_scripts: bool


def _split(path: str) -> tuple[_FolderUse, str]:
    folder, slash, name = path.rpartition("/")
    return _use_of(folder + slash), name


@lru_cache(maxsize=1024)
def _use_of(folder: str) -> _FolderUse:
    own = pattern(_JVM_PACKAGE).sub("", folder)
    return _FolderUse(
        _lies_in(own, f"{_TESTS}|{_VENDORED}|{_BUILT}"),
        _lies_in(own, _SIDE_FOLDER),
        _lies_in(own, "migrations?"),
        bool(pattern(_SCRIPT_FOLDER).search(pattern(_PRODUCT_FOLDER).sub("", own))),
    )


def _lies_in(path: str, folders: str) -> bool:
    wanted = re.compile(folders, re.IGNORECASE)
    # Java's source sets are called integTest, androidTest and so on. A numbered folder is a migration.
    parts = (re.sub(r"(?<=[A-Za-z])(?=Test)", "-", part) for part in path.split("/")[:-1])
    return any(wanted.fullmatch(part) and not part[0].isdigit() for part in parts)
