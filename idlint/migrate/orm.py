"""What to do where a framework owns the schema. Only it can keep its files in step, so idlint writes none."""

from idlint.edit.frameworks import FRAMEWORKS
from idlint.edit.wording import model_change
from idlint.migrate.changes import Applied
from idlint.model.schema import Table

ORMS = frozenset(FRAMEWORKS)


def instructions(applied: Applied, title: str) -> list[str]:
    before, after = applied.difference.before, applied.difference.after
    framework, steps, limits = FRAMEWORKS[before.layout.runner], [], []
    for edits in applied.changes:
        if change := model_change(before, after, edits.table, edits.edits):
            table = _place(before.table(edits.table), is_code=before.layout.is_code)
            steps += (
                [f"For {table}, in {framework.place}: {'; '.join(change.steps)}."] if change.steps else []
            )
            limits += [f"{change.limit}."] if change.limit else []
    generate = framework.generate if steps else framework.generate_empty or framework.generate
    return [*steps, *dict.fromkeys(limits), generate.format(title=title)]


def _place(table: Table, *, is_code: bool) -> str:
    place = table.model or (table.location if is_code else None)
    return f"{table.name} ({place})" if place else table.name
