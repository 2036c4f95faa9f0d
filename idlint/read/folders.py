"""What the words of a path say about a schema there: that it is a test's, an example, or out of use."""

import re

_NOT_THE_PROJECTS = (
    r"(?:.*[-_.])?(?:tests?|testing|specs?|e2e|fixtures?|mocks?|bench(?:es|marks?)?|seeds?|seeders?)_*"
    r"|tests?[-_]?(?:data|fixtures?|cases?|files|utils?|resources|support|suite|db)|__snapshots__"
    r"|vendor(?:ed)?|third[-_]?party|3rdparty|node_modules|site-packages|\.?venv|deps|pods"
    r"|down|downgrades?|rollbacks?|revert|undo|verify"
)
_ILLUSTRATIONS = r"(?:.*[-_.])?(?:examples?|samples?|demos?|docs?|documentation|tutorials?)"
_TEST_FILE = r"(?:^|[-_. ])(?:tests?|spec|fixtures?)(?:[-_. ]|$)"
_TEST_PROGRAM = r"^(?:tests?[-_.]|conftest\.)|[-_.](?:test|spec)\.\w+$|[a-z]Tests?\.\w+$"
#: These can mean nothing else, unlike an archive, a backup or an update, which may be a feature.
RETIRED = r"(?:^|[-_. ])(?:old|legacy|deprecated|obsolete|retired|bak|previous)(?=[-_. ]|$)"
OUTDATED = rf"{RETIRED}|(?:^|[-_. ])(?:archived?|backups?|upgrades?|updates?|patch(?:es)?)(?=[-_. ]|$)"
SUPERSEDED = rf"{OUTDATED}|(?:^|[-_. ])v?\d+(?=[-_. ]|$)"


def is_foreign(name: str) -> bool:
    """Whether a file lies among tests, seeds, vendored code or down migrations."""
    return _lies_in(name, _NOT_THE_PROJECTS)


def is_illustration(name: str) -> bool:
    return _lies_in(name, _ILLUSTRATIONS)


def is_test_script(stem: str) -> bool:
    return re.search(_TEST_FILE, stem.lower()) is not None


def is_own_code(name: str) -> bool:
    """Whether a program is part of the application itself."""
    # A JVM package may be called `com.example.demo`.
    folder = re.sub(
        r"(?<=[mM]ain/)(?:java|kotlin|scala|sqldelight)/.*|\b\w+\.(?:example|demo)\.[\w.]+/", "", name
    )
    is_test = re.search(_TEST_PROGRAM, name.rpartition("/")[2])
    return not (is_foreign(folder) or is_illustration(folder) or is_test)


def is_marked(path: str, other: str, words: str) -> bool:
    """Whether one path has such words and the other does not, leaving out the folders that they share."""
    own, others = (set(each.lower().split("/")) for each in (path, other))
    return any(re.search(words, part) for part in own - others) and not any(
        re.search(words, part) for part in others - own
    )


def _lies_in(name: str, folders: str) -> bool:
    # Java's source sets are called integTest, androidTest and so on. A numbered folder is a migration.
    parts = (re.sub(r"(?<=[a-z])(?=Test)", "-", part).lower() for part in name.split("/")[:-1])
    return any(re.fullmatch(folders, part) and not part[0].isdigit() for part in parts)
