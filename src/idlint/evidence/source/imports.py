"""What the names that a file imports stand for, as dotted paths."""

import re
from collections.abc import Callable, Iterator

from idlint.evidence.source.code import File, pattern

_Aliases = Iterator[tuple[str, str]]


def qualified(file: File, names: list[str]) -> str:
    """A dotted name, with its first part replaced by what was imported under it."""
    return ".".join((imports_of(file).get(names[0], names[0]), *names[1:]))


def imports_of(file: File) -> dict[str, str]:
    return file.derived(_imports)


def reexports_of(file: File) -> dict[str, str]:
    """The names that other files can import from this one, though it only imports them itself."""
    found = dict(imports_of(file))
    if file.language.family == "javascript":
        for match in pattern(r"export\s*+\{([^{}]{0,4000}+)\}(?:\s*+from\s*+\x01(\x03++))?").finditer(
            file.code
        ):
            module = (
                file.text[slice(*match.span(2))].removeprefix("node:").replace("/", ".") if match[2] else ""
            )
            for alias, path in _listed(module, match[1]):
                found[alias] = found.get(path, path).removesuffix(".default")
    return found


def _imports(file: File) -> dict[str, str]:
    reader = _READERS.get(file.language.family)
    return {alias: re.sub(r"::|[/\\]", ".", path) for alias, path in reader(file)} if reader else {}


def _listed(module: str, items: str, rename: str = r"\s+as\s+") -> _Aliases:
    for item in items.split(","):
        name, *alias = re.split(rename, item.strip().removeprefix("type ")[:300])
        if name:
            yield (alias or re.split(r"::|[.\\]", name))[-1], f"{module}.{name}" if module else name


def _python(file: File) -> _Aliases:
    statement = r"(?m)^[ \t]*+(?:from ([\w.]++) )?import (\([^()]{0,4000}+\)|[^\n]*+)"
    for module, items in pattern(statement).findall(file.code):
        if module or " as " in items:
            yield from _listed(module, items.strip("()"))
        else:
            yield from ((name, name) for name in re.findall(r"(?<![\w.])\w+", items))


def _javascript(file: File) -> _Aliases:
    names = r"(?P<whole>[\w$]++)?[\s,]*+(?:\{(?P<items>[^{}]{0,4000}+)\})?\s*+"
    module = r"\x01(?P<module>\x03++)\x02"
    for statement in (
        rf"import\s++(?:type\s++)?(?:\*\s*+as\s++)?{names}from\s*+{module}",
        rf"(?:const|let|var)\s++{names}=\s*+(?:require|await import)\({module}\)(?P<member>\.\w+)?",
    ):
        for match in pattern(statement).finditer(file.code):
            path = file.text[slice(*match.span("module"))].removeprefix("node:").removeprefix("npm:")
            path = re.sub(r"\.[cm]?[jt]sx?$", "", path)
            if match["whole"]:
                yield match["whole"], path + (match.groupdict().get("member") or "")
            yield from _listed(path, match["items"] or "", r"\s+as\s+|\s*:\s*")


def _go(file: File) -> _Aliases:
    for block in pattern(r"\nimport (?:\([^()]*+\)|[^\n]*+)").finditer(file.code):
        lines = pattern(r"(?:\b(?!import\b)(\w++) ++)?\x01(\x03++)\x02")
        for match in lines.finditer(file.code, *block.span()):
            path = re.sub(r"^github\.com/|[/.]v\d+$", "", file.text[slice(*match.span(2))])
            name = path.rpartition("/")[2]
            for alias in (
                {match[1]} if match[1] else {re.sub(r"^go[-.]|-go$", "", name), name.replace("-", "")}
            ):
                yield alias, path


def _rust(file: File) -> _Aliases:
    for tree in pattern(r"use\s([\w\s:,{}*]{1,4000}+);").findall(file.code):
        prefixes = [""]
        for item, mark in re.findall(r"([^{},]*+)([{},]|$)", tree):
            if mark == "{":
                prefixes.append(prefixes[-1] + item.strip())
                continue
            if item.strip():
                yield from _listed("", (prefixes[-1] + item.strip()).replace("::self", ""))
            if mark == "}" and len(prefixes) > 1:
                prefixes.pop()


def _jvm(file: File) -> _Aliases:
    for item in pattern(r"import (?:static )?([\w.]++(?: as \w++)?)").findall(file.code):
        yield from _listed("", item)


def _csharp(file: File) -> _Aliases:
    yield from pattern(r"using (\w++) = ([\w.]++);").findall(file.code)


def _php(file: File) -> _Aliases:
    for item in pattern(r"\nuse (?:function )?\\?([\w\\]++(?: as \w++)?);").findall(file.code):
        yield from _listed("", item)


_READERS: dict[str, Callable[[File], _Aliases]] = {
    "python": _python,
    "javascript": _javascript,
    "go": _go,
    "rust": _rust,
    "jvm": _jvm,
    "csharp": _csharp,
    "php": _php,
}
