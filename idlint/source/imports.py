"""What the names that a file imports stand for, as dotted paths."""

import re
from collections.abc import Iterator

from idlint.source.definitions import read_binding
from idlint.source.grammar import Syntax
from idlint.source.strings import text_of
from idlint.source.tree import File, Node, kept

_Aliases = Iterator[tuple[str, str]]
_KEYWORDS = {"rust": "use", "php": "use", "csharp": "using"}
_PATH = r"(?:(?:import|using|global|static|function) )*\\?(?:(\w+) = )?([\w.:\\]+)(?: as (\w+))?"
_LISTS = ("use_list", "namespace_use_group")


def qualified(file: File, names: list[str]) -> str:
    """A dotted name, with its first part replaced by what was imported under it."""
    return ".".join((imports_of(file).get(names[0], names[0]), *names[1:]))


def reexports_of(file: File) -> dict[str, str]:
    """The names that other files can import from this one, though it only imports them itself."""
    found = dict(imports_of(file))
    for word in file.mentions("export"):
        if word.parent and any(part.type == "export_clause" for part in word.parent.parts):
            for alias, path in _javascript(word.parent):
                found[alias] = found.get(path, path).removesuffix(".default")
    return found


@kept
def imports_of(file: File) -> dict[str, str]:
    read = {"python": _python, "javascript": _javascript, "go": _go}.get(file.family, _paths)
    words = file.mentions(_KEYWORDS.get(file.family, "import"))
    statements = (word.parent for word in words if word.parent and not word.within(Syntax.CLASS))
    found = [pair for statement in statements for pair in read(statement)]
    if file.family == "javascript":
        found += (
            pair for at in (*file.mentions("require"), *file.mentions("import")) for pair in _required(at)
        )
    return {alias: re.sub(r"::|[/\\]", ".", path) for alias, path in found}


def _python(statement: Node) -> _Aliases:
    module = statement.field("module_name")
    for part in statement.parts[bool(module) :]:
        name, _, alias = part.text.partition(" as ")
        if module:
            yield alias or name, f"{module.text}.{name}"
        else:
            yield (alias, name) if alias else (name.partition(".")[0],) * 2


def _module(literal: Node | None) -> str:
    path = (text_of(literal) if literal else "") or ""
    return re.sub(r"^(?:node|npm):|\.[cm]?[jt]sx?$", "", path).replace("/", ".")


def _javascript(statement: Node) -> _Aliases:
    module = _module(statement.field("source"))
    for node in statement.walk(into=lambda node: not node.type.endswith("_specifier")):
        if node.type.endswith("_specifier") and node.parts:
            yield node.parts[-1].text, f"{module}.{node.parts[0].text}" if module else node.parts[0].text
        elif node.kind is Syntax.NAME and module:
            yield node.text, module


def _required(word: Node) -> _Aliases:
    """`const { a } = require("b")`, and `await import("b")`."""
    call = word.within(Syntax.CALL)
    if call and call.start == word.start and call.values and call.outermost.holder.kind is Syntax.BINDING:
        whole, left = call.outermost, read_binding(call.outermost.holder).left
        if all(link.kind is Syntax.MEMBER for link in whole.chain if link.end > call.end):
            path = _module(call.values[0]) + whole.text[len(call.text) :]
            yield from ((value.text, f"{path}.{key}") for key, value, _ in left.items)
            yield from [(left.name, path)] if left.name else ()


def _go(statement: Node) -> _Aliases:
    for spec in (node for node in statement.walk() if node.type == "import_spec"):
        path = re.sub(r"^github\.com/|[/.]v\d+$", "", text_of(spec.parts[-1]) or "")
        name = path.rpartition("/")[2]
        guesses = {re.sub(r"^go[-.]|-go$", "", name), name.replace("-", "")}
        yield from ((alias, path) for alias in ([spec.parts[0].text] if spec.field("name") else guesses))


def _paths(statement: Node, prefix: str = "") -> _Aliases:
    """`a.b.C`, `a::{b, c as d}` and `C = a.b`, in the other languages."""
    parts = statement.parts
    if statement.type not in _LISTS and parts and parts[-1].type in _LISTS:
        yield from _paths(parts[-1], prefix + "".join(f"{part.text}." for part in parts[:-1]))
    elif statement.type in (*_LISTS, "use_declaration", "namespace_use_declaration"):
        yield from (pair for part in parts for pair in _paths(part, prefix))
    elif match := re.match(_PATH, statement.text):
        path = (prefix + match[2]).removesuffix(".self")
        if match[1] or statement.file.family not in ("csharp", "swift"):
            yield match[1] or match[3] or re.split(r"[.:\\]", path)[-1], path
