"""The steps that build a statement: along a chain of calls, and through the variable that holds it."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from idlint.evidence.source.variables import assigned_name, later_uses
from idlint.queries.calls.branches import Branch, branch_of, variants
from idlint.queries.calls.orms import CallRole, Orm
from idlint.queries.calls.statement import UnreadCallError
from idlint.queries.calls.terms import held
from idlint.source.definitions import function_at
from idlint.source.grammar import Syntax
from idlint.source.names import pattern
from idlint.source.tree import Item, Node

#: Functions that run the statement that they are given, with no further filter.
_RUNNERS = (
    r"exec(?:ute)?|scalars?|stream(?:_scalars)?|list|set|len|sorted|fetch(?:Exists|Count)|batch"
    r"|(?i:paginate(?:_?and_?sort)?|paginator|\w*iterator)"
)
_MOST_USES = 20
#: The role of a method that is not in the ORM's list.
UNKNOWN = CallRole(0)


class CallStep(NamedTuple):
    role: CallRole
    items: Sequence[Item]
    node: Node


class CallChain(NamedTuple):
    #: What the first step is called on.
    receiver: Node | None
    steps: list[CallStep]
    #: Other code may add filters to it.
    is_open: bool = False
    #: Some filters are added only under a condition. They are not all among the steps.
    has_options: bool = False
    #: Some of its steps are taken only under a condition.
    is_variant: bool = False


def chains(whole: Node, orm: Orm) -> Iterator[CallChain]:
    """Each way in which the statement that an expression starts is run."""
    start = _start(whole, orm)
    if start is None:
        return
    chain = CallChain(whole.chain[start].receiver, _steps(whole.chain[start:], orm))
    if _is_finished(chain.steps, whole, orm):
        yield chain
        return
    name, is_run = assigned_name(whole), False
    added: list[tuple[Branch | None, list[CallStep]]] = []
    is_variable = name and function_at(name) and name.holder.kind is not Syntax.MEMBER
    for use in islice(later_uses(name), _MOST_USES) if name and is_variable else ():
        outer = use.outermost
        if (
            outer.chain[0] is not use
            or outer.name == "excluded"
            or ".excluded." in outer.text[: len(use.text) + 10]
        ):
            continue
        more, again = _steps(outer.chain[1:], orm), assigned_name(outer)
        if _is_finished(more, outer, orm):
            is_run = True
            yield from _variants(chain, [*added, (None, more)])
            continue
        if orm.changes_in_place and not more and use.holder.kind not in (Syntax.CALL, Syntax.BINDING):
            continue
        if not (more and (orm.changes_in_place or (again and again.text == use.text))):
            break
        try:
            added.append((branch_of(use, whole), more))
        except UnreadCallError:
            break
    if not is_run:
        steps = [step for branch, more in added if branch is None for step in more]
        yield chain._replace(steps=chain.steps + steps, is_open=True)


def _variants(chain: CallChain, added: Sequence[tuple[Branch | None, list[CallStep]]]) -> Iterator[CallChain]:
    branches, paging = [branch for branch, _ in added], (CallRole.LIMIT, CallRole.PASS)
    limits = [place for place, (_, more) in enumerate(added) if all(step.role in paging for step in more)]
    for taken, is_open, is_optional in variants(branches, limits):
        steps = chain.steps + [step for place in taken for step in added[place][1]]
        yield CallChain(chain.receiver, steps, is_open, any(branches), is_optional)


def _start(whole: Node, orm: Orm) -> int | None:
    for place, link in enumerate(whole.chain):
        is_called = link.kind is Syntax.CALL or (orm.family == "ruby" and place > 0)
        if link.name in orm.roles and (is_called or (place > 0 and link.name in orm.attributes.split())):
            return place
    return None


def _steps(links: Sequence[Node], orm: Orm) -> list[CallStep]:
    """Up to the one that runs the statement."""
    steps: list[CallStep] = []
    for link in links:
        # Python's slice.
        role = (
            CallRole.LIMIT | CallRole.RUN if link.kind is Syntax.INDEX else orm.roles.get(link.name, UNKNOWN)
        )
        if role is UNKNOWN and orm.filters_once and any(CallRole.FILTER in step.role for step in steps):
            break
        # `query.filter(...).delete()` runs, and `delete(table)` only starts a statement.
        role |= (
            CallRole.RUN
            if orm.family == "python" and steps and role & (CallRole.UPDATE | CallRole.DELETE)
            else UNKNOWN
        )
        items = link.items
        inner = items[0].value if items and role & (CallRole.FROM | CallRole.TABLE) else None
        if inner and orm.family == "rust" and (start := _start(inner, orm)) is not None:
            # Diesel's `update(users.filter(...))`.
            table = inner.chain[start].receiver
            steps += [
                CallStep(role, [Item("", table)] if table else [], link),
                *_steps(inner.chain[start:], orm),
            ]
        else:
            steps.append(CallStep(role, items, link))
        if CallRole.OPTIONS in role and items:
            steps += _options(held(items[0].value), orm)
        if CallRole.RUN in role:
            break
    return steps


def _options(record: Node, orm: Orm) -> list[CallStep]:
    if record.kind is not Syntax.COLLECTION:
        return [CallStep(UNKNOWN, [], record)]
    return [
        CallStep(orm.option_roles.get(key, UNKNOWN), [Item("", value)], value)
        for key, value, _ in record.items
    ]


def _is_finished(steps: Sequence[CallStep], whole: Node, orm: Orm) -> bool:
    last = CallRole.RUN | CallRole.FILTER if orm.filters_once else CallRole.RUN
    if any(step.role & last for step in steps):
        return True
    holder = whole.holder
    is_given = holder.kind is Syntax.CALL and bool(pattern(_RUNNERS).fullmatch(holder.name))
    is_awaited = whole.parent is not None and whole.parent.type == "await_expression"
    return is_given or is_awaited or holder.kind is Syntax.LOOP
