"""Which function a call means, who calls a function, and where a type is defined.

There is no type checker here. A call is tied to a function by its imports, by what its receiver is called or
declared as, or by a name that only that function has. A call that none of these decide is tied to nothing.
Patterns on a file's bare text only choose the files that are worth parsing.
"""

import re
from collections.abc import Iterator
from functools import cache

from idlint.evidence.source import hints
from idlint.evidence.source.hints import module_match, module_name, score, subject
from idlint.evidence.source.variables import global_bindings
from idlint.source import definitions
from idlint.source.definitions import (
    CONSTRUCTORS,
    SELF,
    TYPE_WORDS,
    Class,
    Function,
    class_at,
    functions_named,
    owner_at,
)
from idlint.source.files import Sources
from idlint.source.grammar import Syntax
from idlint.source.imports import imports_of, reexports_of
from idlint.source.names import pattern, plain
from idlint.source.nearness import nearness
from idlint.source.tree import File, Node, kept

#: A name that more files than this use is looked for only in those that also name its owner.
_COMMON = 25
_MOST_FILES = 60
_FUNCTION_WORDS = ("fn ", "def ", "func ", r"\) ", "fun ", "function ", r"def self\.")
#: What follows a function's name where no keyword introduces it.
_HEADINGS = {
    "javascript": r"|(?<=\sNAME)(?:[(<][^;\n]{0,300}[{(,]\n|\([^;\n]{0,300}\{"
    r"|\s?[=:][^;\n]{0,80}(?:\(|function))",
    "jvm": r"|(?<=[\w>\]] NAME)\(|(?<=\w\.NAME)\([^)\n]{0,200}\)\s?[:=]",
    "csharp": r"|(?<=[\w>\]?] NAME)[(<]",
}


class Symbols:
    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self.callers = cache(self._callers)
        self.functions = cache(self._functions)
        self._matching = cache(self._match)
        self._defined = cache(self._classes)
        self.types = cache(self._types)
        self.mentioning = cache(self._mentioning)

    def _match(self, family: str, name: str, wanted: str) -> list[File]:
        """The files that have a name, where a pattern follows it. NAME stands for it in the pattern."""
        found = re.compile(f"NAME\\b(?:{wanted})".replace("NAME", re.escape(name)))
        return [file for file in self._sources.holding(family, name) if found.search(file.text)]

    def _classes(self, family: str, name: str) -> list[Class]:
        files = self._matching(family, name, "|".join(f"(?<={word} NAME)" for word in TYPE_WORDS))
        named = (at for file in files[:_COMMON] for at in file.mentions(name))
        return [found for at in named if (found := class_at(at)) and found.label is at]

    def _types(self, name: str, near: File) -> list[Class]:
        """The nearest definition of a type, with the `impl` blocks beside it."""
        *module, name = imports_of(near).get(name, name).split(".")

        def rank(found: Class) -> tuple[bool, int, int]:
            return found.file is near, module_match(module, found.file), nearness(near.path, found.file.path)

        named = self._defined(near.family, name) if name else []
        best = max(map(rank, named), default=None)
        return [found for found in named if rank(found) == best][:_COMMON]

    def types_called(self, node: Node) -> list[Class]:
        """The project's type that the names in an expression spell."""
        name = owner_at(node) if node.name in SELF else ".".join(link.name for link in node.chain)
        return self.types(name, node.file)

    def methods(self, owner: Class) -> list[Function]:
        """Those of a Go type, which may be anywhere in its package."""
        files = (f for f in self._matching("go", owner.name, r"\) \w+\(") if f.folder == owner.file.folder)
        nodes = (node for file in files for node in file.root.parts if node.kind is Syntax.FUNCTION)
        return [function for function in map(definitions.function_of, nodes) if function.owner == owner.name]

    def _mentioning(self, name: str, near: File, wanted: re.Pattern[str], family: str = "") -> list[File]:
        """The nearest files that have a name, and a match of a pattern."""
        files = (f for f in self._sources.holding(family or near.family, name) if wanted.search(f.text))
        return sorted(files, key=lambda file: -nearness(near.path, file.path))[:_MOST_FILES]

    def uses(self, name: str, near: File, follows: str, family: str = "") -> Iterator[Node]:
        """Where a name stands before a pattern, in the nearest files that have it."""
        wanted = pattern(rf"{re.escape(name)}(?<![\w$]{re.escape(name)}){follows}")
        for file in self.mentioning(name, near, wanted, family):
            found = (file.at(match.start()) for match in wanted.finditer(file.text))
            yield from (node for node in found if node.kind is Syntax.NAME)

    def calls(self, name: str, near: File, family: str = "") -> Iterator[Node]:
        """Every call of something by this name."""
        return filter(None, (use.call for use in self.uses(name, near, r"(?:<[^()\n]{1,80}>)?\s?\(", family)))

    def exporters(self, alias: str, near: File) -> tuple[str, list[File]]:
        """A constant's own name, and the files from which another may have taken it."""
        *module, name = imports_of(near).get(alias, alias).split(".")
        if not name or not (module or near.family in ("go", "jvm", "swift")):
            return name, []
        files = [f for f in self._matching(near.family, name, r"[^=\n(),]{0,80}+=(?![=>])") if f is not near]
        if module:
            ranked = sorted(files, key=lambda file: -module_match(module, file))
            return name, [file for file in ranked if len(files) <= 3 or module_match(module, file)][:3]
        return name, [file for file in files if file.folder == near.folder][:3]

    def constant(self, alias: str, near: File) -> list[Node]:
        """What is assigned to a name outside any function, here or where it was imported from."""
        if values := global_bindings(near, alias):
            return values
        name, files = self.exporters(alias, near)
        return next(filter(None, (global_bindings(file, name) for file in files)), [])

    def calls_of_constant(self, name: str, value: Node) -> list[Node]:
        """Where a function that is held in a constant, as `newId = customAlphabet(...)`, is called."""
        uses = self.uses(name, value.file, r"\(")
        return [use for use in uses if value.file in (use.file, *self.exporters(name, use.file)[1][:1])]

    def passed_on(self, alias: str, near: File) -> list[str]:
        """What an imported name stands for in the project's own modules that hand it on from a library."""
        *module, name = imports_of(near).get(alias, "").split(".")
        if not (module and name) or near.family not in ("javascript", "python", "rust"):
            return []
        is_script, folder = near.family == "javascript", plain(module[-1]).replace("-", "")
        exported = rf"export \{{[^{{}}]{{0,400}}\b{re.escape(name)}\b" if is_script else "import|pub use"
        files = [
            file
            for file in self._sources.holding(near.family, name)
            if folder in re.split(r"[./]", plain(file.path.rpartition(".")[0]).replace("-", ""))
            and (is_script or module_match(module, file) > 1 or module_name(file) == module[-1])
            and re.search(exported, file.text)
        ]
        return [path for file in files[:8] if (path := reexports_of(file).get(name))]

    def _functions(self, call: Node) -> list[Function]:
        """The functions that a call, or a function's bare name, can mean."""
        file = call.file
        name = call.name if call.receiver else imports_of(file).get(call.name, call.name).rpartition(".")[2]
        heading = "|".join(f"(?<={word}NAME)" for word in _FUNCTION_WORDS) + _HEADINGS.get(file.family, "")
        files = (self._homes(call) or self._matching(file.family, name, heading)) if name else []
        if len(files) > _COMMON:
            subjects = set(map(subject, hints.receivers(call))) - {""}
            files = [f for f in files if f is file or any(hint in plain(f.path) for hint in subjects)]
        named = [function for other in files[:_COMMON] for function in functions_named(other, name)]
        scored = [(score(call, f), f) for f in named if call.kind is not Syntax.CALL or _takes(f, call)]
        best = max((points for points, _ in scored), default=0)
        is_tied = best or hints.is_telling(call, name, named)
        return [f for points, f in scored if points == best] if is_tied else []

    def _homes(self, call: Node) -> list[File]:
        """For `User::new`: the file of the type, if the function is there."""
        owner = call.receiver.name if call.receiver and call.file.family != "go" else ""
        is_type = owner[:1].isupper()
        types = self.types(owner_at(call) if owner == "Self" else owner, call.file) if is_type else []
        return [home for home in dict.fromkeys(t.file for t in types) if functions_named(home, call.name)]

    def _callers(self, function: Function) -> list[Node]:
        home, name, owner = function.file, function.name, function.owner
        if name and owner and name in (owner, *CONSTRUCTORS):
            made = (call for call in self.calls(owner, home) if _takes(function, call))
            return [call for call in made if any(t.file is home for t in self.types(owner, call.file))]
        files = self._matching(home.family, name, "[(<]") if name else []
        is_distinctive = hints.is_distinctive_name(name)
        listed = function.node.field("parameters")
        if home.family == "rust" and owner and listed and "self" not in listed.text:
            files = [file for file in files if file is home or f"{owner}::{name}" in file.text]
        elif len(self._sources.holding(home.family, name)) > _COMMON and not is_distinctive:
            hint = subject(owner or module_name(home)) or plain(owner or module_name(home))
            files = [file for file in files if file is home or hint in _plain_text(file)]
        files = sorted(files, key=lambda file: -nearness(home.path, file.path))[:_MOST_FILES]
        calls = filter(None, (at.call for file in files for at in file.mentions(name)))
        likely = (call for call in calls if is_distinctive or not call.receiver or score(call, function))
        return [call for call in likely if function in self.functions(call)]

    def untied_calls(self, function: Function, type_name: str) -> list[Node]:
        """Calls of a method's name that are tied to no code, in files that name a type of the project's."""
        home, name = function.file, function.name
        if not (name and type_name and (hints.is_id_type(type_name) or self.types(type_name, home))):
            return []
        files = self.mentioning(type_name, home, pattern(rf"[.>]{re.escape(name)}\("))
        calls = filter(None, (at.call for file in files for at in file.mentions(name)))
        fitting = (call for call in calls if call.receiver and _takes(function, call))
        return [call for call in fitting if not any(other.body for other in self.functions(call))]

    def is_entry(self, function: Function) -> bool:
        """Whether nothing in the project calls a function, as with a handler."""
        name = function.name
        files = self._matching(function.file.family, name, r"\s?[(<]") if name else []
        return 0 < len(files) < 4 and not any(at.call for file in files for at in file.mentions(name))


@kept
def _plain_text(file: File) -> str:
    return plain(file.text)


def _takes(function: Function, call: Node) -> bool:
    parameters = function.parameters
    is_open = any(re.search(r"\.\.\.|^\*|params ", parameter.node.text) for parameter in parameters)
    if is_open or "vararg" in function.node.text[:400]:
        return True
    required = 0 if function.file.family in ("javascript", "ruby") else sum(not p.right for p in parameters)
    return required <= len(call.items) <= len(parameters)
