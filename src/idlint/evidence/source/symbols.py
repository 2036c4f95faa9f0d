"""Which function a call means, who calls a function, and where a type is defined.

There is no type checker here. A call is tied to a function by its imports, by what its receiver is called or
declared as, or by a name that only that function has. A call that none of these decide is tied to nothing.
"""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from idlint.evidence.source.code import File, Span, pattern
from idlint.evidence.source.expressions import Chain, Form, chain_at, chain_start, entries
from idlint.evidence.source.files import Sources
from idlint.evidence.source.hints import (
    declared_types,
    is_distinctive_name,
    module_match,
    module_name,
    plain_text,
    subject,
)
from idlint.evidence.source.imports import imports_of, reexports_of
from idlint.evidence.source.languages import RUST
from idlint.evidence.source.names import plain
from idlint.evidence.source.outline import Function, Type, outline_of
from idlint.evidence.source.tables import nearness

SELF = frozenset({"self", "this", "$this", "Self", "static", "cls"})
CONSTRUCTORS = frozenset({"__init__", "constructor", "__construct", "initialize"})

#: A name that more files than this use is looked for only in those that also name its owner.
_COMMON = 25
_MOST_FILES = 60


class Call(NamedTuple):
    """The steps up to a function's name, and its arguments."""

    callee: Chain
    arguments: Span


class Symbols:
    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self._callers: dict[Function, list[Call]] = {}
        self._defined: dict[tuple[str, str], list[File]] = {}
        self._passed_on: dict[tuple[str, str, str], list[str]] = {}
        self._assigning: dict[tuple[str, str], list[File]] = {}
        self._uses: dict[tuple[Span, str], list[Span]] = {}
        self._types: dict[tuple[str, str], list[Type]] = {}

    def types(self, name: str, near: File) -> list[Type]:
        """The nearest definition of a type, with the `impl` blocks beside it."""
        *module, name = (
            imports_of(near).get(name, name).split(".")
            if name.isidentifier() and "." not in name
            else name.split(".")
        )
        key = near.language.family, name
        if key not in self._types:
            heading = re.compile(
                rf"{re.escape(name)}\b(?:{'|'.join(rf'(?<={w} {re.escape(name)})' for w in _TYPE_WORDS)})"
            )
            files = [file for file in self._sources.holding(*key) if heading.search(file.text)]
            self._types[key] = [
                t for f in files[:_COMMON] for t in outline_of(f).types if t.name.text == name
            ]

        def rank(found: Type) -> tuple[bool, int, int]:
            file = found.name.file
            return file is near, module_match(module, file), nearness(near.path, file.path)

        best = max(map(rank, self._types[key]), default=None)
        return [found for found in self._types[key] if rank(found) == best][:_COMMON]

    def methods(self, owner: Type) -> list[Function]:
        name, file = owner.name.text, owner.name.file
        files = [file]
        if file.language.family == "go":
            files = [other for other in self._sources.holding("go", name) if other.folder == file.folder]
        return [f for other in files[:_COMMON] for f in outline_of(other).functions if f.owner == name]

    def mentioning(self, name: str, near: File, wanted: re.Pattern[str], family: str = "") -> list[File]:
        """The nearest files that have a name, and a match of a pattern."""
        files = self._sources.holding(family or near.language.family, name)
        nearest = sorted(files, key=lambda file: -nearness(near.path, file.path))
        return list(islice((f for f in nearest if name in f.text and wanted.search(f.text)), _MOST_FILES))

    def uses(self, name: str, near: File, follows: str, family: str = "") -> Iterator[Span]:
        """Where a name stands before a pattern, in the nearest files that have it."""
        wanted = pattern(rf"{re.escape(name)}(?<![\w$]{re.escape(name)}){follows}")
        for file in self.mentioning(name, near, wanted, family):
            for at in file.mentions(name):
                if wanted.match(file.text, at):
                    yield Span(file, at, at + len(name))

    def exporters(self, alias: str, near: File) -> tuple[str, list[File]]:
        """A constant's own name, and the files from which another may have taken it."""
        *module, name = imports_of(near).get(alias, alias).split(".")
        family = near.language.family
        if (family, name) not in self._assigning:
            assigned = pattern(rf"{re.escape(name)}\b[^=\n(),]{{0,80}}+=(?![=>])")
            self._assigning[family, name] = [
                f for f in self._sources.holding(family, name) if assigned.search(f.text)
            ]
        files = [file for file in self._assigning[family, name] if file is not near]
        if module:
            ranked = sorted(files, key=lambda file: -module_match(module, file))
            return name, [file for file in ranked if len(files) <= 3 or module_match(module, file)][:3]
        return name, [file for file in files if file.folder == near.folder and family in ("go", "jvm")][:3]

    def passed_on(self, alias: str, near: File) -> list[str]:
        """What an imported name stands for in the project's own modules that hand it on from a library."""
        *module, name = imports_of(near).get(alias, "").split(".")
        if not module or near.language.family not in ("javascript", "python", "rust"):
            return []
        key = near.language.family, plain(module[-1]).replace("-", ""), name
        if key not in self._passed_on:
            is_script = near.language.family == "javascript"
            exported = pattern(
                rf"export \{{[^{{}}]{{0,400}}\b{re.escape(name)}\b" if is_script else "import|pub use"
            )
            files = [
                file
                for file in self._sources.holding(near.language.family, name)
                if key[1] in plain(file.path.rpartition(".")[0]).replace("-", "").replace(".", "/").split("/")
                and (is_script or module_match(module, file) > 1 or module_name(file) == module[-1])
                and exported.search(file.text)
            ]
            self._passed_on[key] = [path for file in files[:8] if (path := reexports_of(file).get(name))]
        return self._passed_on[key]

    def functions(self, callee: Chain, arguments: Span | None = None) -> list[Function]:
        """The functions that a call can mean."""
        file, name = callee[-1].span.file, callee[-1].name
        if len(callee) == 1:
            name = imports_of(file).get(name, name).rpartition(".")[2]
        files = self._homes(callee) or self._defining(file.language.family, name)
        if len(files) > _COMMON:
            hints = {subject(hint) for hint in self._receivers(callee)} - {""}
            files = [f for f in files if f is file or any(hint in plain(f.path) for hint in hints)][:_COMMON]
        count = len(entries(arguments)) if arguments else None
        named = [f for other in files for f in outline_of(other).functions if f.name == name]
        scored = [(self._score(callee, f), f) for f in named if count is None or _takes(f, count)]
        best = max((score for score, _ in scored), default=0)
        if best:
            return [function for score, function in scored if score == best]
        return [function for _, function in scored] if self._is_telling(callee, name, named) else []

    def callers(self, function: Function) -> list[Call]:
        if function not in self._callers:
            self._callers[function] = list(self._find_callers(function)) if function.name else []
        return self._callers[function]

    def calls(self, name: str, near: File, family: str = "") -> Iterator[Call]:
        """Every call of something by this name."""
        for use in self.uses(name, near, r"(?:<[^()\n]{1,80}>)?\s?\(", family):
            if call := _call_at(use):
                yield call

    def calls_of_constant(self, name: str, value: Span) -> list[Span]:
        """Where a function that is held in a constant, as `newId = customAlphabet(...)`, is called."""
        if (value, name) not in self._uses:
            home = value.file
            uses = self.uses(name, home, r"\(")
            self._uses[value, name] = [
                u for u in uses if u.file is home or [home] == self.exporters(name, u.file)[1][:1]
            ]
        return self._uses[value, name]

    def _find_callers(self, function: Function) -> Iterator[Call]:
        home = function.file
        if function.name in CONSTRUCTORS or function.name == function.owner:
            for made in self.calls(function.owner, home):
                owners = self.types(function.owner, made.arguments.file)
                if any(t.name.file is home for t in owners) and _takes(
                    function, len(entries(made.arguments))
                ):
                    yield made
            return
        files = self._sources.holding(home.language.family, function.name)
        is_distinctive = is_distinctive_name(function.name)
        if home.language is RUST and function.owner and "self" not in function.signature.code:
            files = [f for f in files if f is home or f"{function.owner}::{function.name}" in f.text]
        elif len(files) > _COMMON and not is_distinctive:
            hint = subject(function.owner or module_name(home)) or plain(function.owner or module_name(home))
            files = [file for file in files if file is home or hint in file.derived(plain_text)]
        files = [
            file for file in files if f"{function.name}(" in file.text or f"{function.name}<" in file.text
        ]
        for file in sorted(files, key=lambda file: -nearness(home.path, file.path))[:_MOST_FILES]:
            for at in file.mentions(function.name):
                call = _call_at(Span(file, at, at + len(function.name)))
                is_likely = call and (
                    is_distinctive or self._score(call.callee, function) or len(call.callee) == 1
                )
                if call and is_likely and function in self.functions(*call):
                    yield call

    def _homes(self, callee: Chain) -> list[File]:
        """For `User::new`: the file of the type, if the function is there."""
        owner, file = callee[-2].name if len(callee) > 1 else "", callee[-1].span.file
        if not owner[:1].isupper() or file.language.family == "go":
            return []
        types = self.types(outline_of(file).owner_at(callee[-2].start) if owner == "Self" else owner, file)
        homes = dict.fromkeys(found.name.file for found in types)
        return [home for home in homes if any(f.name == callee[-1].name for f in outline_of(home).functions)]

    def _defining(self, family: str, name: str) -> list[File]:
        """The files that may define a function, judged by their text alone."""
        if (family, name) not in self._defined:
            word = re.escape(name)
            keyword = "|".join(
                rf"(?<={before}{word})"
                for before in ("fn ", "def ", "func ", r"\) ", "fun ", "function ", r"def self\.")
            )
            bare = {
                "javascript": rf"|(?<=\s{word})(?:[(<][^;\n]{{0,300}}[{{(,]\n|\([^;\n]{{0,300}}\{{"
                r"|\s?[=:][^;\n]{0,80}(?:\(|function))",
                "jvm": rf"|(?<=[\w>\]] {word})\(|(?<=\w\.{word})\([^)\n]{{0,200}}\)\s?[:=]",
                "csharp": rf"|(?<=[\w>\]?] {word})[(<]",
            }.get(family, "")
            heading = re.compile(rf"{word}\b(?:{keyword}{bare})")
            files = self._sources.holding(family, name)
            self._defined[family, name] = [file for file in files if heading.search(file.text)]
        return self._defined[family, name]

    def _receivers(self, callee: Chain) -> list[str]:
        """What the receiver is called, and the types that its file declares it to be."""
        file = callee[-1].span.file
        name = next((step.name for step in reversed(callee[:-1]) if step.name), "")
        if not name:
            return imports_of(file).get(callee[-1].name, "").split(".")[-2:-1]
        imported = imports_of(file).get(name, name).rpartition(".")[2]
        return [name, imported, *declared_types(file, name)]

    def _score(self, callee: Chain, function: Function) -> int:
        """How surely a call means this function of its name: 0 for no sign of it."""
        file, home = callee[-1].span.file, function.file
        if len(callee) == 1:
            return self._score_bare(callee, function)
        caller = outline_of(file).function_at(callee[0].start) if len(callee) == 2 else None
        if len(callee) == 2 and (callee[0].name in SELF or (caller and caller.receiver == callee[0].name)):
            return self._score_own(callee, function)
        owners = [function.owner] if function.owner else [module_name(home), home.folder.rpartition("/")[2]]
        if declared := function.owner and outline_of(home).type_at(function.signature.start):
            owners += [
                *declared.bases,
                *pattern(r"(\w+)\s+for\s*$").findall(home.before(declared.name.start)),
            ]
        if not function.owner and (holder := next(home.enclosing(function.signature.start - 1), None)):
            owners += pattern(r"(\w+)\s*+=$").findall(home.before(holder))
        receivers = self._receivers(callee)
        if {plain(name) for name in receivers} & {plain(name) for name in owners}:
            return 20 + nearness(file.path, home.path) * (
                not function.owner or callee[-2].name == function.owner
            )
        return 10 * bool({subject(name) for name in receivers} & {subject(name) for name in owners} - {""})

    def _score_bare(self, callee: Chain, function: Function) -> int:
        file, home = callee[0].span.file, function.file
        if function.owner and file.language.implicit_this and (own := self._score_own(callee, function)):
            return 100 + own
        if imported := imports_of(file).get(callee[0].name):
            if home is file or (function.owner and not file.language.implicit_this):
                return 0
            matched = module_match(imported.split(".")[:-1], home)
            return 10 * matched + nearness(file.path, home.path) if matched else 0
        if function.owner:
            return 0
        return (
            90
            if home is file
            else 50 * (home.folder == file.folder and file.language.family in ("go", "jvm"))
        )

    def _score_own(self, callee: Chain, function: Function) -> int:
        file = callee[0].span.file
        owner = outline_of(file).owner_at(callee[0].start)
        if owner == function.owner and (
            function.file is file or (owner and function.file.folder == file.folder)
        ):
            return 30 + (function.file is file)
        declared = outline_of(file).type_at(callee[0].start)
        return 20 * bool(declared and function.owner in declared.bases)

    def _is_telling(self, callee: Chain, name: str, named: list[Function]) -> bool:
        """Whether the name alone is enough, as for `createSession` and unlike `create`."""
        file = callee[0].span.file
        imported = imports_of(file).get(callee[0].name, "")
        if len(callee) == 1:
            # A module that passes a name on, or an import of everything.
            reachable = imported or file.language.family not in ("javascript", "go")
            return (
                bool(reachable)
                and len(named) == 1
                and not named[0].owner
                and (bool(imported) or is_distinctive_name(name))
            )
        if len(callee) == 2 and callee[0].name[:1].isupper() and not imported.startswith((".", "@")):
            return False
        return (
            is_distinctive_name(name)
            and (len(named) == 1 or len({len(f.parameters) for f in named}) == 1)
            and len(named) <= 8
        )


_TYPE_WORDS = ("class", "struct", "interface", "record", "object", "trait", "module", "type")


def _call_at(name: Span) -> Call | None:
    file = name.file
    steps = chain_at(file, chain_start(file, name.start))
    position = next((n for n, step in enumerate(steps[:-1]) if step.start == name.start), None)
    if position is None or steps[position + 1].form is not Form.CALL:
        return None
    arguments = steps[position + 1].span
    defined = outline_of(file).function_at(arguments.start)
    if (defined and defined.signature == arguments) or file.before(name.start).endswith(
        ("class", "record", "struct")
    ):
        return None
    return Call(steps[: position + 1], arguments)


def _takes(function: Function, count: int) -> bool:
    parameters = function.parameters
    if any(pattern(r"\.\.\.|^\*|vararg|params ").search(p.span.flat) for p in parameters):
        return True
    family = function.file.language.family
    required = 0 if family in ("javascript", "ruby") else sum(p.default is None for p in parameters)
    return required <= count <= len(parameters)
