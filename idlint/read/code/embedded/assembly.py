"""One database's statements as scripts: a whole schema, or migrations in their order."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from idlint.model.location import HOLE
from idlint.read.code.embedded.ddl import Embedded, Outline, outline_of
from idlint.read.code.embedded.purpose import Numbering, SourceStep
from idlint.read.needs import needed_first
from idlint.read.runners import is_bookkeeping
from idlint.read.scripts import SqlText
from idlint.source.grammar import Syntax
from idlint.source.spliced import Spliced

_Steps = dict[SourceStep, list[Embedded]]
_SERIES = (Numbering.FILE, Numbering.LIST)
_BEFORE_TABLES = ("extension", "schema", "type", "domain", "sequence", "function")
_IGNORES_FAILURE = r"(?i)duplicate column|already exists"


def assemble(statements: list[Embedded], tag: str) -> tuple[list[SqlText], bool]:
    """The scripts, and whether each is a migration. `tag` ends their names."""
    statements = sorted(statements, key=lambda each: (each.path, each.purpose.order))
    steps = _steps(statements)
    loose = [each for each in statements if not each.purpose.step and not each.purpose.is_down]
    if version := _whole_version(steps, has_schema=_has_schema(loose)):
        loose += steps[version]
        earlier = [
            s for s in list(steps)[: list(steps).index(version) + 1] if s.numbering is version.numbering
        ]
        steps = {step: own for step, own in steps.items() if step not in earlier}
    base = _schema(loose)
    upgrades = [each for step in steps.values() for each in step if not each.purpose.is_down]
    if _has_schema(base) and not _builds_on(base, upgrades):
        whole = _schema([*loose, *_lacking(base, upgrades)])
    elif steps and not _is_start_up_list(steps, upgrades):
        return list(_migrations(base, loose, steps, tag)), True
    else:
        whole = _schema([*loose, *upgrades])
    return [_script(whole[0].path + tag, whole)] if whole else [], False


def _has_schema(statements: list[Embedded]) -> bool:
    return any(each.creates_table and not is_bookkeeping(each.name) for each in statements)


def _steps(statements: list[Embedded]) -> _Steps:
    steps: _Steps = {}
    for each in statements:
        if each.purpose.step:
            steps.setdefault(each.purpose.step, []).append(each)
    # Guards and lists are run as they are written, and the rest by their numbers.
    by_place = all(step.numbering in (Numbering.GUARD, Numbering.LIST) for step in steps)
    order = sorted(steps, key=lambda s: (() if by_place else s.number, s.path, s.offset, s.number))
    return {step: steps[step] for step in order}


def _is_listed(steps: _Steps) -> bool:
    return all(step.numbering is Numbering.LIST for step in steps)


def _whole_version(steps: _Steps, *, has_schema: bool) -> SourceStep | None:
    """The step that may be the whole schema: the later of `SCHEMA_V1` and `SCHEMA_V2`, or else the first."""
    if any(step.numbering in _SERIES for step in steps):
        # Beside a series, only code for a new database can be.
        steps = {s: own for s, own in steps.items() if s.numbering not in _SERIES and s.number <= (1,)}
    if has_schema or not steps:
        return None
    outline, found = Outline(), next(iter(steps))
    for step, statements in steps.items():
        made = {each.name for each in statements if each.creates_table}
        changes = any(each.verb in ("alter", "drop") for each in statements)
        if outline.tables and made >= outline.tables.keys() and not changes:
            found = step
        for each in statements:
            outline.apply(each)
    return found


def _builds_on(base: list[Embedded], upgrades: list[Embedded]) -> bool:
    """Whether the upgrades start from this schema. If not, they lead to it."""
    outline = outline_of(base)
    before, repeats, tables = outline.facts(), 0, set(outline.tables)
    for each in (each for each in upgrades if each.verb):
        if _ends_unseen_rebuild(each, outline, tables):
            return False
        if outline.is_done(each) and not (each.verb == "drop" and each.is_idempotent):
            if not (each.is_idempotent or each.purpose.is_guarded):
                return False
            repeats += 1
        outline.apply(each)
    return len(before ^ outline.facts()) > 2 * repeats or (not repeats and _rebuilds(base, upgrades))


def _ends_unseen_rebuild(statement: Embedded, outline: Outline, earlier: set[str]) -> bool:
    """Whether it puts a table that no string made in the place of an `earlier` one, which has just gone."""
    new = statement.renamed[1] if statement.renamed and statement.renames_table else ""
    return new in earlier and outline.tables.keys().isdisjoint((new, statement.name))


def _rebuilds(base: list[Embedded], upgrades: list[Embedded]) -> bool:
    """Whether an upgrade makes a table anew in a form that the schema does not have."""
    forms = {re.sub(r"\W", "", each.rest) for each in base if each.creates_table}
    made = [re.sub(r"\W", "", each.rest) for each in upgrades if each.creates_table]
    return bool(made) and forms.isdisjoint(made)


def _lacking(base: list[Embedded], upgrades: list[Embedded]) -> list[Embedded]:
    """What the upgrades add for good to a schema that has only some of it. A new database runs those too."""
    outline, final = outline_of(base), outline_of([*base, *upgrades])
    gained = final.facts() - outline.facts()
    added = [
        each
        for each in upgrades
        if (
            each.verb == "create" and ((each.name, "") if each.kind == "table" else ("", each.name)) in gained
        )
        or (each.verb == "alter" and any((each.table, column) in gained for column in each.columns))
    ]
    done = sum(outline.is_done(each) for each in upgrades if each.verb in ("create", "alter"))
    is_always_run = all(
        each.is_idempotent or each.purpose.is_guarded or not _is_versioned(each) for each in added
    )
    return added if len(added) >= done or is_always_run else []


def _is_versioned(statement: Embedded) -> bool:
    text = statement.node.file.text
    return bool(re.search(r"(?i)version|applied", text)) and not re.search(_IGNORES_FAILURE, text)


def _is_start_up_list(steps: _Steps, upgrades: list[Embedded]) -> bool:
    """Whether a list of "migrations" is run whole at each start, with its failures ignored."""
    if not upgrades or not _is_listed(steps) or _is_versioned(upgrades[0]):
        return False
    made = [each for each in upgrades if each.verb == "create"]
    return bool(re.search(_IGNORES_FAILURE, upgrades[0].node.file.text)) and all(
        e.is_idempotent for e in made
    )


def _schema(statements: list[Embedded], outline: Outline | None = None) -> list[Embedded]:
    """What code that is in no order leaves in a new database: each table, and then what is added to it."""
    outline = outline or Outline()
    scratch = _scratch(statements)
    defining = {each.node for each in statements if each.creates_table}
    kept = [each for each in statements if each not in scratch and not each.is_temporary]
    found = [
        each
        for each in kept
        if each.code.startswith("pragma") and each.node in defining and HOLE not in each.code
    ]
    for each in sorted(
        kept, key=lambda each: (_rank(each), each.purpose.is_secondary, each.purpose.is_guarded)
    ):
        if not each.verb:
            found += [each] if re.match(r"do\s|comment\s", each.code) else []
        elif _adds_to(outline, each):
            outline.apply(each)
            is_unsure = each.purpose.is_optional and each.table and not each.creates_table
            found.append(_unfollowed(each) if is_unsure and each.kind != "trigger" else each)
    return _parents_first(found)


def _adds_to(outline: Outline, statement: Embedded) -> bool:
    if statement.verb == "drop" or statement.renames_table or outline.is_done(statement):
        return False
    if statement.creates_table:
        # A copy of a table's rows is work in progress.
        return not re.match(r"\s*as\b", statement.rest)
    table = statement.table
    return not table or HOLE in table or table in outline.tables or table in outline.objects


def _unfollowed(statement: Embedded) -> Embedded:
    """With a hole, so that the replay reports it and leaves its table in doubt."""
    end = statement.sql.text.rindex(";")
    return replace(statement, sql=statement.sql.with_spans([(end, end + 1, f" {HOLE};")]))


def _rank(statement: Embedded) -> int:
    if statement.kind in _BEFORE_TABLES or re.match(r"do\s.*create\s+type", statement.code, re.DOTALL):
        return 0
    return {("create", "table"): 1, ("alter", "table"): 2}.get((statement.verb, statement.kind), 3)


def _scratch(statements: list[Embedded]) -> set[Embedded]:
    """Those that make what their own function or string goes on to drop or rename."""
    found: set[Embedded] = set()
    made: dict[tuple[object, str, str], Embedded] = {}
    for each in statements:
        key = each.node.within(Syntax.FUNCTION) or each.node, each.kind, each.name
        if each.verb == "create":
            made[key] = each
        elif key in made and (each.verb == "drop" or each.renames_table):
            found.add(made.pop(key))
    # A table that is defined nowhere else, and is dropped only to be rebuilt, is no scratch table.
    rebuilt = {each.renamed[1] for each in statements if each.renamed} - {e.name for e in made.values()}
    return {each for each in found if each.name not in rebuilt}


def _parents_first(statements: list[Embedded]) -> list[Embedded]:
    """A server needs the table that a foreign key names."""
    ordered = needed_first((each, {each.name}, each.parents) for each in statements if each.creates_table)
    return [next(ordered) if each.creates_table else each for each in statements]


def _migrations(base: list[Embedded], loose: list[Embedded], steps: _Steps, tag: str) -> Iterator[SqlText]:
    made = {each.name for step in steps.values() for each in step if each.creates_table}
    if _has_schema(base):
        yield _script(f"{base[0].path}#schema{tag}", base)
    # What the runner makes for itself is there before the first step.
    own = (
        []
        if _has_schema(base)
        else [e for e in base if e.creates_table and e.name not in made and HOLE not in e.name]
    )
    outline, seen = outline_of(base if _has_schema(base) else own), Counter[str]()
    for step, statements in steps.items():
        up = [*own, *_fitting([each for each in statements if not each.purpose.is_down], outline)]
        down = [each for each in statements if each.purpose.is_down]
        name = (
            step.path
            if step.numbering is Numbering.FILE
            else f"{step.path}#{'.'.join(map(str, step.number))}"
        )
        seen[name] += 1
        name += f"-{seen[name]}" * (seen[name] > 1) + tag
        if up:
            yield _script(name, up, _script(name, down) if down else None)
            own = []
    later = [each for each in loose if each.table in made and each.verb != "drop" and not each.creates_table]
    if added := _schema([each for each in later if not each.purpose.is_secondary], outline):
        yield _script(f"{added[0].path}#start{tag}", added)


def _fitting(statements: list[Embedded], outline: Outline) -> Iterator[Embedded]:
    """Without those that the program's own test would pass over."""
    tables = set(outline.tables)
    for each in statements:
        if _ends_unseen_rebuild(each, outline, tables):
            yield _unfollowed(each)
        elif not (each.purpose.is_guarded and each.verb and outline.is_done(each)):
            outline.apply(each)
            yield each


def _script(name: str, statements: list[Embedded], down: SqlText | None = None) -> SqlText:
    sql = Spliced.joined(each.sql for each in statements)
    return SqlText(name, sql.text, sql.source_map, down)
