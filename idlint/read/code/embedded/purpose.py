"""What a string of SQL is for, by the code around it and around the uses of the name that it is given."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto
from itertools import pairwise

from idlint.model.engine import Dialect
from idlint.read import dialects
from idlint.source.definitions import class_at, function_of, read_binding
from idlint.source.grammar import Syntax
from idlint.source.names import pattern
from idlint.source.tree import Node, kept

# These match names that were cut into words: `migrateFrom1` is `migrate from 1`.
_DOWN = (
    r"(?!up\b)(?:.* )?(?:down|downgrades?|roll ?backs?|revert|undo|backwards?)"
    r"(?: (?:sql|quer\w+|statements?|\d.*))?$|(?:down|downgrade|rollback|revert|undo) "
)
_SECONDARY = r"\b(?:reset|recreate|rebuild|repair|wipe|clear|upgrade\w*|migrat\w+|legacy|old)\b"
_NOT_RUN = (
    r"\b(?:examples?|samples?|placeholder|prompts?|snippets?|usage|help|hint|expected|mock|fixtures?|tests?"
    r"|export|dump)\b"
)
_SHOWS = (
    r"(?i)f?print\w*|puts|echo|e?println|write(?:ln|line|_?file\w*|_text)?|log\w*|debugf?|infof?|warn\w*|errorf?"
    r"|fatalf?|wrapf?|panic|expect|\w*context|\w+(?:error|exception)|starts_?with|hasprefix|contains|includes"
)
_SERIES = r"\b(?:migrat\w+|upgrades?|patches|revisions|versions|steps|updates|deltas|evolutions)\b"
_NUMBERED = (
    r"(?:\b(?:migrat\w+|mig|upgrade\w*|update|patch|step|revision|version|schema|up|v)|^m)"
    r"(?: (?:db|database|schema|from|to|v|version))* (\d+(?: (?:to |v )*\d+)*)\b"
)
_REGISTERS = r"(?i)(?:must|add|register|run|apply)_?(?:register|migration\w*)|register|step|migration"
_RECORD_KEYS = frozenset(
    {"up", "down", "version", "name", "id", "sql", "description", "migrate", "statements"}
)
_LIST_CALLS = r"(?i)vec|(?:mutable|array)?(?:list|array|map)(?:of)?|of|aslist"
_BRANCHES = frozenset(
    {
        "if_statement",
        "if_expression",
        "if",
        "elif_clause",
        "elsif",
        "unless",
        "if_modifier",
        "unless_modifier",
    }
    | {"conditional_expression", "ternary_expression", "conditional"}
)
_CASES = frozenset(
    {
        "expression_case",
        "switch_case",
        "switch_section",
        "switch_block_statement_group",
        "case_clause",
        "when",
    }
    | {"when_entry", "match_arm", "switch_entry", "case_statement", "switch_rule", "switch_expression_arm"}
)
_VERSION = r"(?i)(?:version|\bv\b|ver\b|\bcurrent\b|\bfrom\b|\bold\b)"
_ASKS_THE_DATABASE = (
    r"(?i)exist|has|contain|includ|column|cols|table|index|version|err|missing|new|fresh|init|creat|count|row"
    r"|__name__"
)
_MOST_HOPS, _MOST_USES = 3, 8


class Numbering(Enum):
    FILE = auto()
    #: An item of a list or a map, or a call that registers it.
    LIST = auto()
    #: `if version < 3`, or `case 2`.
    GUARD = auto()
    #: `migrate_2_to_3`.
    NAME = auto()


@dataclass(frozen=True, slots=True)
class SourceStep:
    """One migration of a series."""

    path: str
    numbering: Numbering
    number: tuple[int, ...]
    #: Where its list or its guard stands in the file.
    offset: int = 0


@dataclass(frozen=True, slots=True)
class Purpose:
    #: The offsets of the uses that lead to it, outermost first. They sort as the code runs.
    order: tuple[int, ...] = ()
    step: SourceStep | None = None
    is_down: bool = False
    #: It is only shown, or is for an engine that idlint does not read.
    is_idle: bool = False
    #: It lies in a reset or an upgrade, so any other definition of its table is the better one.
    is_secondary: bool = False
    #: It is run only in some case, or its failure is caught.
    is_guarded: bool = False
    #: That case is a choice of the application's, and no question about the database.
    is_optional: bool = False
    #: Those that it may be run on.
    engines: frozenset[Dialect] = frozenset(Dialect)


def purposes(node: Node, hops: int = 0) -> list[Purpose]:
    """One for each step that uses the string, and one if other code does."""
    own = _here(node)
    name = _holder_name(node)
    is_settled = own.step and own.step.numbering is not Numbering.NAME
    if is_settled or own.is_down or own.is_idle or name is None or hops == _MOST_HOPS:
        return [own]
    is_function = node.within(Syntax.FUNCTION) is not None
    found: dict[object, Purpose] = {}
    for use in _uses(name):
        for outer in purposes(use, hops + 1):
            is_listed = outer.step and outer.step.numbering is Numbering.LIST
            step = own.step if own.step and is_function and not is_listed else outer.step or own.step
            if step:
                used = replace(
                    own, step=step, is_down=outer.is_down, is_guarded=own.is_guarded or outer.is_guarded
                )
            else:
                # A function may have callers in other files, so those in its own say little.
                used = replace(
                    own, is_idle=outer.is_idle and not is_function, is_down=outer.is_down and not is_function
                )
            engines = own.engines if is_function and not step else own.engines & outer.engines
            key = step, used.is_down, used.is_idle, engines
            found.setdefault(key, replace(used, order=(*outer.order, *own.order), engines=engines))
    return list(found.values())[:_MOST_USES] or [own]


def spaced(name: str) -> str:
    return " ".join(re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+", name[:200])).lower()


@kept
def _uses(name: Node) -> list[Node]:
    function = name.within(Syntax.FUNCTION)
    others = (at for at in name.file.mentions(name.text) if not (function and function.holds(at.start)))
    return [at for at in others if at is not name and not _is_definition(at)][:_MOST_USES]


def _is_definition(name: Node) -> bool:
    holder = name.holder
    if holder.kind is Syntax.FUNCTION:
        return function_of(holder).label is name
    return (holder.kind is Syntax.BINDING and read_binding(holder).left is name) or "export_" in holder.type


def _holder_name(node: Node) -> Node | None:
    """The name of the function that holds a node, or else of the constant."""
    functions = (function_of(n).label for n in node.ancestors() if n.kind is Syntax.FUNCTION)
    bindings = (read_binding(n).left.label for n in node.ancestors() if n.kind is Syntax.BINDING)
    return next(filter(None, functions), None) or next(filter(None, bindings), None)


def _here(node: Node) -> Purpose:
    found = Purpose((node.start,))
    for inner, outer in pairwise((node, *node.ancestors())):
        label = _label(outer, node)
        words = spaced(label)
        if outer.kind is Syntax.CALL:
            is_shown = pattern(_SHOWS).fullmatch(label) and node.within(Syntax.FUNCTION) is outer.within(
                Syntax.FUNCTION
            )
            is_down = words in ("down", "downgrade", "rollback") or _is_second_half(outer, node)
            found = replace(found, is_idle=found.is_idle or bool(is_shown), is_down=found.is_down or is_down)
        elif label:
            found = _named(found, label, is_class=outer.kind is Syntax.CLASS)
        if outer.type in _BRANCHES or outer.type in _CASES:
            found = _branched(found, outer, inner)
        elif outer.type.startswith("try_") and inner.kind is Syntax.BLOCK:
            found = replace(found, is_guarded=True)
        if step := _listed(outer, inner) or _registered(outer, label):
            found = replace(found, step=step)
        elif (
            outer.kind is not Syntax.CALL and not found.step and (number := pattern(_NUMBERED).search(words))
        ):
            found = replace(found, step=SourceStep(node.file.path, Numbering.NAME, numbers(number[1])))
    return found


def numbers(text: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d{1,30}", text)))


def _label(outer: Node, node: Node) -> str:
    """The name that an enclosing node gives to this one, or the name of the call that takes it."""
    if outer.kind is Syntax.BINDING:
        return read_binding(outer).name
    if outer.kind is Syntax.FUNCTION:
        return function_of(outer).name
    if outer.kind is Syntax.CLASS:
        return found.name if (found := class_at(outer)) else ""
    if outer.type == "mod_item":
        return outer.parts[0].text
    if outer.kind is Syntax.CALL:
        return "" if outer.receiver and outer.receiver.holds(node.start) else outer.name
    has_key = outer.kind is Syntax.ITEM and len(outer.parts) > 1 and not outer.parts[0].holds(node.start)
    return outer.parts[0].text if has_key else ""


def _named(found: Purpose, label: str, *, is_class: bool) -> Purpose:
    words = spaced(label)
    engines, is_other = _engines_in(label)
    # A migration's class or function is named after its change, which may be about anything.
    is_free = is_class or bool(re.search(r"\d|^up\b", words))
    is_prose = (
        not is_free and pattern(_NOT_RUN).search(words) and not re.search(r"\b(?:create|table)\b", words)
    )
    return replace(
        found,
        is_down=found.is_down or (not is_class and bool(pattern(_DOWN).match(words))),
        is_idle=found.is_idle or is_other or bool(is_prose),
        is_secondary=found.is_secondary or bool(pattern(_SECONDARY).search(words)),
        engines=found.engines & engines or found.engines,
    )


def _engines_in(text: str) -> tuple[frozenset[Dialect], bool]:
    """The engines that some code names, and whether it names only another."""
    text = re.sub(
        r"(?i)sqlite|mysql|postgres(?:ql)?|mariadb|mssql|sqlserver|duckdb|clickhouse", r" \g<0> ", text
    )
    words = [w for part in text.split() for w in (part.lower(), *spaced(part).split()) if w != "d1"]
    named = frozenset(filter(None, map(dialects.named_in, words)))
    return named, not named and any(dialects.other_engine(word, ()) for word in words if word.isalpha())


def _is_second_half(call: Node, node: Node) -> bool:
    """The `down` of `register(up, down)`."""
    if not pattern(_REGISTERS).fullmatch(call.name) or len(call.values) < 2 or call.items[-1].key:
        return False
    up, down = call.values[-2:]
    is_name = up.kind is Syntax.STRING and not re.search(
        r"(?i)(?:create|alter|drop|insert|update)\s", up.text
    )
    return down.holds(node.start) and up.kind is down.kind and up.kind is not Syntax.NAME and not is_name


def _branched(found: Purpose, outer: Node, inner: Node) -> Purpose:
    if outer.type in _CASES:
        condition, is_else = outer.file.text[outer.start : inner.start].strip().partition("\n")[0], False
        is_on_version = re.search(_VERSION, _subject(outer))
        number = re.match(r"(?:case|when)?\s*(\d+)\b", condition) if is_on_version else None
    else:
        test = outer.field("condition") or outer.after("if")
        if test is None or test.holds(inner.start) or inner is outer.field("initializer"):
            return found
        marks = (c for c in outer.children if c.type.startswith(("else", "elif", "elsif")))
        is_else = any(mark.start <= inner.start for mark in marks) or inner is outer.field("alternative")
        condition = test.text[:300]
        number = None if is_else else re.search(rf"{_VERSION}\w*[()]*\s*(?:<=?|==+)\s*(\d+)", condition)
    if number:
        step = SourceStep(outer.file.path, Numbering.GUARD, numbers(number[1]), outer.start)
        return replace(
            found, step=found.step if found.step and found.step.numbering is Numbering.GUARD else step
        )
    engines, is_other = _engines_in(condition)
    is_else ^= bool(re.search(r"!=|^\(?\s*(?:!|not\b)", condition)) ^ outer.type.startswith("unless")
    if engines and not re.search(r"(?i)sqlite_(?:master|schema|ok)|\bpg_", condition):
        return replace(found, engines=found.engines - engines if is_else else found.engines & engines)
    if is_other:
        return replace(found, is_idle=found.is_idle or not is_else)
    is_optional = found.is_optional or not re.search(_ASKS_THE_DATABASE, condition)
    return replace(found, is_guarded=True, is_optional=is_optional)


def _subject(case: Node) -> str:
    """The first line of the `switch` that a case belongs to."""
    heads = (outer.file.text[outer.start : outer.start + 120] for outer in case.ancestors())
    return next((head.partition("\n")[0] for head in heads if re.match("switch|when|match|case", head)), "")


def _listed(outer: Node, inner: Node) -> SourceStep | None:
    """The item that holds a node, if this is a list or a map of migrations."""
    is_call = outer.kind is Syntax.ARGUMENTS and bool(pattern(_LIST_CALLS).fullmatch(outer.holder.name))
    if not (
        is_call
        or (outer.kind is Syntax.COLLECTION and outer.inner is outer and "expression_list" not in outer.type)
    ):
        return None
    items = outer.items
    if any(item.key.lower() in _RECORD_KEYS or _engines_in(item.key)[0] for item in items[:8]):
        return None
    if not any(
        pattern(_SERIES).search(words) and not pattern(_NUMBERED).search(words)
        for words in _list_names(outer)
    ):
        return None
    place = next((n for n, item in enumerate(items) if item.value.end > inner.start), None)
    if place is None:
        return None
    is_keyed = all(numbers(item.key) for item in items)
    return SourceStep(
        outer.file.path, Numbering.LIST, numbers(items[place].key) if is_keyed else (place + 1,), outer.start
    )


def _list_names(listed: Node) -> Iterator[str]:
    """The calls that take a list, up to the first name that it is given."""
    for outer in listed.ancestors():
        label = _label(outer, listed)
        is_key = outer.kind is Syntax.ITEM and bool(_engines_in(label)[0])
        if outer.kind is Syntax.CALL:
            yield spaced(label) + " " + spaced(outer.receiver.name if outer.receiver else "")
        elif label and not is_key:
            # `migrate` is what a function does to any list of statements.
            yield spaced(label).replace("migrate", "")
            return


def _registered(call: Node, label: str) -> SourceStep | None:
    """`migrator.registerMigration("name") { ... }` and `migrations.append(...)`, in their order."""
    if call.kind is not Syntax.CALL or not label:
        return None
    is_added = (
        label.lower() in ("append", "push", "add")
        and call.receiver
        and "migrations" in call.receiver.name.lower()
    )
    if not (is_added or re.fullmatch(r"(?i)(?:register|add)_?migration", label)):
        return None
    earlier = sum(at.call is not None for at in call.file.mentions(label, 0, call.start))
    return SourceStep(call.file.path, Numbering.LIST, (earlier + 1,))
