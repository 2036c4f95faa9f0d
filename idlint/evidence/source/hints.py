"""What names and paths suggest about which definition a use means."""

from itertools import islice

from idlint.evidence.source.variables import assigned_name, local_bindings
from idlint.model.names import vocabulary, words
from idlint.source.definitions import Function, binding_of, class_at, functions_at, is_self, owner_at
from idlint.source.grammar import Syntax
from idlint.source.imports import imports_of
from idlint.source.names import pattern, plain, stem
from idlint.source.nearness import nearness, shared_start
from idlint.source.tree import File, Node, kept

_ROLES = vocabulary(
    "get new i impl dao repo repository service store storage manager model mapper db sql sqlite jdbc default"
    " queries util utils helper helpers s"
)
_VERBS = vocabulary(
    "create insert upsert update save add new get set put find from to or one many all async by id with"
    " string batch row value tx"
)


def score(call: Node, function: Function) -> int:
    """How surely a call means this function of its name: 0 for no sign of it."""
    receiver, home = call.receiver, function.file
    if receiver is None:
        return _score_bare(call, function)
    if is_self(receiver):
        return _score_own(call, function)
    owners = [function.owner] if function.owner else [module_name(home), home.folder.rpartition("/")[2]]
    if declared := class_at(function.node):
        owners += (base.text for base in declared.bases)
    elif function.node.holder.kind is Syntax.COLLECTION and (holder := assigned_name(function.node.holder)):
        owners.append(holder.text)
    names = receivers(call)
    if set(map(plain, names)) & set(map(plain, owners)):
        return 20 + nearness(call.file.path, home.path) * (function.owner in ("", receiver.name))
    return 10 * bool(set(map(subject, names)) & set(map(subject, owners)) - {""})


def is_in_preview(node: Node) -> bool:
    """Whether it is in one of SwiftUI's or Compose's previews, whose rows are never stored."""
    heads = (
        n.text[:200].partition("{")[0] for n in node.ancestors() if n.kind in (Syntax.CLASS, Syntax.FUNCTION)
    )
    return "Preview" in node.file.text and any(map(pattern(r"\bPreviewProvider\b|@Preview\b").search, heads))


def _score_bare(call: Node, function: Function) -> int:
    file, home = call.file, function.file
    if function.owner and file.language.implicit_this and (own := _score_own(call, function)):
        return 100 + own
    if imported := imports_of(file).get(call.name):
        if home is file or (function.owner and not file.language.implicit_this):
            return 0
        matched = module_match(imported.split(".")[:-1], home)
        return 10 * matched + nearness(file.path, home.path) if matched else 0
    is_beside = home.folder == file.folder and file.family in ("go", "jvm", "swift")
    is_method = function.owner and not functions_at(function.node)
    return 0 if is_method else 90 if home is file else 50 * is_beside


def _score_own(call: Node, function: Function) -> int:
    owner, home = owner_at(call), function.file
    if owner == function.owner and (home is call.file or (owner and home.folder == call.file.folder)):
        return 30 + (home is call.file)
    declared = class_at(call)
    return 20 * any(base.text == function.owner for base in (declared.bases if declared else ()))


def is_telling(call: Node, name: str, named: list[Function]) -> bool:
    """Whether the name alone is enough, as for `createSession` and unlike `create`."""
    imported = imports_of(call.file).get(call.chain[0].name, "")
    if call.receiver is None:
        # A module that passes a name on, or an import of everything.
        is_reached = imported or (call.file.family not in ("javascript", "go") and is_distinctive_name(name))
        return bool(is_reached) and len(named) == 1 and not named[0].owner
    if len(call.chain) == 2 and call.receiver.name[:1].isupper() and not imported.startswith((".", "@")):
        return False
    return is_distinctive_name(name) and len(named) <= 8 and len({len(f.parameters) for f in named}) == 1


def receivers(call: Node) -> list[str]:
    """What a call's receiver is called, and the types that its file declares it to be."""
    file = call.file
    name = next((link.name for link in reversed(call.chain[:-1]) if link.name), "")
    if not name:
        return imports_of(file).get(call.name, "").split(".")[-2:-1]
    imported = imports_of(file).get(name, name).rpartition(".")[2]
    return [name, imported, *_declared_types(file, name)]


@kept
def _declared_types(file: File, name: str) -> list[str]:
    mentions = (at for word in (name, f"${name}") for at in islice(file.mentions(word), 40))
    found: list[str] = []
    for bound in filter(None, (binding_of(at.outermost) for at in mentions if at.outermost.label is at)):
        made = [link.name for link in bound.right.chain[:2]] if bound.right else []
        found += (*bound.types[-1:], *[n.removeprefix("New") for n in made if n[:1].isupper()][:1])
    return list(dict.fromkeys(found))[:4]


def is_id_type(name: str) -> bool:
    return pattern(r"[A-Z]\w*[a-z](?:Id|ID|Uuid|UUID)").fullmatch(name) is not None


def is_of_type(value: Node, name: str) -> bool:
    """Whether a value is made by a type, as `T(x)` and `T.new()` are, or is a variable that holds one."""
    bound = local_bindings(value) if value.kind is Syntax.NAME else None
    if bound and bound.type:
        return bound.type == name
    made = [held for held, path in bound.values if path in ((), (0,))] if bound else [value]
    return any(
        each.kind is Syntax.CALL and {name, f"New{name}"} & {link.name for link in each.chain[-2:]}
        for each in made
    )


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
    parts = [plain(part).replace("-", "") for part in reversed(module)]
    own, folder = (shared_start(parts, path) for path in _module_paths(file))
    return max(2 * own, 2 * folder - 1)


@kept
def _module_paths(file: File) -> list[list[str]]:
    """The file's path and its folder's, last part first."""
    whole = file.path.rpartition(".")[0].replace(".", "/").split("/")
    return [[plain(p).replace("-", "") for p in reversed(path) if p != "src"] for path in (whole, whole[:-1])]
