"""The value of a name that is given one only once."""

import re

from idlint.source.definitions import SELF, Binding, binding_of, class_at, functions_at
from idlint.source.files import Sources
from idlint.source.grammar import Syntax
from idlint.source.strings import text_of
from idlint.source.tree import File, Node, kept

_MOST_FILES = 8
#: The name under which a table is rebuilt.
_SCRATCH = r"(?i)(?:^|_)(?:new|te?mp)(?:_|$)"


def constant(sources: Sources, use: Node) -> Node | None:
    """What a name or a member stands for: in its function, its class, its file or, failing those, another."""
    if use.kind not in (Syntax.NAME, Syntax.MEMBER, Syntax.OTHER) and use.type != "identifier":
        return None
    *outer, name = re.findall(r"\$?\w+", use.text) or [""]
    if not re.fullmatch(r"[\w$@.:>-]+", use.text) or not name:
        return None
    if not outer and any(each.name == name for function in functions_at(use) for each in function.parameters):
        return None
    owner = outer[-1] if outer and outer[-1] not in SELF else ""
    found = [each for each in _bindings(use.file, name) if _is_seen(each, use, is_member=bool(outer))]
    if owner:
        found = [each for each in found if owner in _owners(each)]
    elif len(found) > 1:
        local = [each for each in found if not outer and each.node.within(Syntax.FUNCTION)]
        found = local or [each for each in found if class_at(each.node) is class_at(use)] or found
    if not found and (name.lstrip("_")[:1].isupper() or use.file.family == "go" or owner[:1].isupper()):
        found = _elsewhere(sources, use, name, owner)
    # An instance, or a module under another name, does not say where its constant is defined.
    if not found and name.isupper() and owner and (owner[0].islower() or f" as {owner}" in use.file.text):
        found = [each for each in _bindings(use.file, name) if _is_seen(each, use, is_member=True)]
        found = found or _elsewhere(sources, use, name, "")
    if len(found) != 1 or "parameter" in found[0].node.type or found[0].node.kind is Syntax.LOOP:
        return None
    return found[0].right


def enum_case(use: Node, *, is_raw: bool) -> Node | None:
    """The string, or else the name, that a case of a Swift enum in the same file puts into text.

    `is_raw` says that its `rawValue` is asked for. If not, the enum's `description` decides.
    """
    owner = use.receiver.name if use.receiver and use.file.family == "swift" else ""
    entries = (at for at in use.file.mentions(use.name) if owner and at.holder.type == "enum_entry")
    cases = [(at, enum) for at in entries if (enum := class_at(at)) and enum.name == owner]
    if len(cases) != 1:
        return None
    name, enum = cases[0]
    if not is_raw and "CustomStringConvertible" not in use.file.text:
        return name
    if not (
        is_raw or any(enum.body.search(r"description: String \{\s*(?:return )?(?:self\.)?rawValue\s*\}"))
    ):
        return None
    value = next((part for part in name.holder.parts if part.start > name.start), None)
    is_text = any(base.text == "String" for base in enum.bases)
    return (value if value and value.kind is Syntax.STRING else name) if is_text else None


def sole_argument(sources: Sources, use: Node) -> Node | None:
    """The literal that every call gives a parameter. Calls from other files may rebuild a table with it."""
    function = next(iter(functions_at(use)), None)
    names = [each.name for each in function.parameters] if function and use.kind is Syntax.NAME else []
    if not (function and function.name and use.text in names):
        return None
    if any(
        binding_of(at)
        for at in use.file.mentions(use.text, function.node.start, use.start)
        if function.body and function.body.holds(at.start)
    ):
        return None
    files = dict.fromkeys((use.file, *sources.holding(use.file.family, function.name)))
    mentions = (at for file in files for at in file.mentions(function.name) if at is not function.label)
    given: dict[str | None, Node] = {}
    for at in mentions if len(files) <= _MOST_FILES else ():
        call = at.call
        if call is None and (at.file is use.file or not any("import" in n.type for n in at.ancestors())):
            return None  # It is handed to code that may call it with anything.
        if call:
            values = call.keyed(use.text) or call.values[names.index(use.text) :] or [call]
            text = text_of(values[0])
            if at.file is use.file or not re.search(_SCRATCH, text or ""):
                given[text] = values[0]
    return next(iter(given.values())) if len(given) == 1 and None not in given else None


@kept
def _bindings(file: File, name: str) -> list[Binding]:
    found = []
    for at in file.mentions(name):
        left = at.holder if at.holder.kind is Syntax.MEMBER and at.holder.label is at else at
        if binding := binding_of(left):
            found.append(binding)
        elif at.parent and at.parent.type == "pair" and at.parent.parts[0] is at:
            found.append(Binding(at.parent, at, at.parent.parts[-1].inner, []))
        elif "parameters" in at.holder.type:
            found.append(Binding(at.holder, at, None, []))
    return found


def _is_seen(binding: Binding, use: Node, *, is_member: bool) -> bool:
    if binding.left.kind is Syntax.MEMBER or binding.node.type == "pair":
        return is_member
    function = binding.node.within(Syntax.FUNCTION)
    return function is None or (function.holds(use.start) and not is_member)


def _owners(binding: Binding) -> set[str]:
    """The names by which it can be reached: its classes, the object that holds it, its module and package."""
    classes = (class_at(node) for node in binding.node.ancestors() if node.kind is Syntax.CLASS)
    holders = (n.parts[0].text for n in binding.node.ancestors() if n.kind is Syntax.BINDING and n.parts)
    return {*(c.name for c in classes if c), *holders, *re.split(r"[/.]", binding.node.file.path)[-3:-1]}


def _elsewhere(sources: Sources, use: Node, name: str, owner: str) -> list[Binding]:
    """Its definitions outside any function: in the other files of its folder or, failing those, anywhere."""
    given = re.compile(rf"\b{re.escape(name)}\b[^=\n(),]{{0,40}}[=:]")
    files = [file for file in sources.holding(use.file.family, name) if file is not use.file]
    files = [file for file in files if (owner in file.path or owner in file.text) and given.search(file.text)]

    def defined_in(some: list[File]) -> list[Binding]:
        return [
            each
            for file in (some if len(some) <= _MOST_FILES else ())
            for each in _bindings(file, name)
            if not each.node.within(Syntax.FUNCTION) and (owner in _owners(each) or not owner)
        ]

    near = defined_in([file for file in files if file.folder == use.file.folder])
    # In Go, a bare name belongs to the package of its own folder.
    return near if near or (use.file.family == "go" and not owner) else defined_in(files)
