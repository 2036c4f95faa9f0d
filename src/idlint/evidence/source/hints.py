"""What names and paths suggest about which definition a use means."""

from itertools import islice

from idlint.evidence.names import words
from idlint.evidence.source.code import File, pattern
from idlint.evidence.source.names import plain, stem

_ROLES = frozenset(
    {
        "get",
        "new",
        "i",
        "impl",
        "dao",
        "repo",
        "repository",
        "service",
        "store",
        "storage",
        "manager",
        "model",
    }
    | {
        "mapper",
        "db",
        "sql",
        "sqlite",
        "jdbc",
        "default",
        "queries",
        "util",
        "utils",
        "helper",
        "helpers",
        "s",
    }
)
_VERBS = frozenset(
    {"create", "insert", "upsert", "update", "save", "add", "new", "get", "set", "put", "find", "from", "to"}
    | {"or", "one", "many", "all", "async", "by", "id", "with", "string", "batch", "row", "value", "tx"}
)


def declared_types(file: File, name: str) -> list[str]:
    known = file.derived(_declarations)
    if name not in known:
        after = (
            r"(?:\s?:\s|\s+|\s:?=\s(?:new |await )?)[&*]?(?:(?:Arc|Box|Rc)<)?(?:dyn |impl )?"
            r"(?:\w+\.)?(?:New)?([A-Z]\w+)"
        )
        matches = (pattern(after).match(file.text, at + len(name)) for at in islice(file.mentions(name), 40))
        found = [match[1] for match in matches if match]
        if file.language.type_first:
            before = pattern(r"\b([A-Z]\w++)(?:<[^<>\n]{1,80}>)?\?? \$?$")
            for at in islice(file.mentions(name), 12):
                found += before.findall(file.text, max(0, at - 120), at)
        known[name] = list(dict.fromkeys(found))[:4]
    return known[name]


def _declarations(_: File) -> dict[str, list[str]]:
    return {}


def plain_text(file: File) -> str:
    return plain(file.text)


def subject(name: str) -> str:
    """What a class or a module is about: `user` for `SqliteUserRepository` and for `getUserDao`."""
    return stem("".join(word for word in words(name) if word not in _ROLES))


def is_distinctive_name(name: str) -> bool:
    parts = words(name)
    return len(parts) > 1 and (not _VERBS.issuperset(parts) or parts in (("new", "id"), ("create", "id")))


def module_name(file: File) -> str:
    name = file.path.rpartition("/")[2].rpartition(".")[0]
    return file.folder.rpartition("/")[2] if name in ("index", "mod", "__init__") else name


def module_match(module: list[str], file: File) -> int:
    """How many of the last parts of an import's path are those of this file, or of its folder."""
    best = 0
    for is_folder, parts in enumerate(file.derived(_module_paths) if module else ()):
        count = 0
        for ours, theirs in zip(reversed(module), parts, strict=False):
            if plain(ours).replace("-", "") != theirs:
                break
            count += 1
        best = max(best, 2 * count - is_folder if count else 0)
    return best


def _module_paths(file: File) -> list[list[str]]:
    """The file's path and its folder's, last part first."""
    whole = file.path.rpartition(".")[0].replace(".", "/").split("/")
    return [[plain(p).replace("-", "") for p in reversed(path) if p != "src"] for path in (whole, whole[:-1])]
