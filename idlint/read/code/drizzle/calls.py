"""The call that makes a table, among the values that Drizzle builds."""

import re
from typing import Any, NamedTuple

from idlint.model.engine import Dialect
from idlint.model.location import Location
from idlint.read.code.drizzle.values import ChainStep, Imported

_CORES = {
    "sqlite": Dialect.SQLITE,
    "mysql": Dialect.MYSQL,
    "singlestore": Dialect.MYSQL,
    "pg": Dialect.POSTGRES,
}


class TableCall(NamedTuple):
    dialect: Dialect
    #: The steps up to the call that makes the table, which is the last.
    steps: tuple[ChainStep, ...]
    #: What was applied to the table afterwards.
    rest: tuple[ChainStep, ...]
    package: str

    @property
    def values(self) -> list[Any]:
        return self.steps[-1].values or []

    @property
    def location(self) -> Location:
        node = self.steps[-1].node
        return node.file.locate(node.start, next(iter(node.values), node).end)


def table_call(value: Any) -> TableCall | None:
    """`pgTable(...)`, `pgTableCreator(...)(...)` or `pgSchema(...).table(...)`, at the start of a value."""
    core = isinstance(value, Imported) and re.fullmatch(r"drizzle-orm/(\w+)-core(?:/.*)?", value.package)
    if not core or core[1] not in _CORES:
        return None
    for place, step in enumerate(value.steps[:3]):
        is_created = place == 1 and not step.name and value.steps[0].name.endswith("TableCreator")
        if step.values and (is_created or re.fullmatch(r"\w*[tT]able|withRLS", step.name)):
            rest = tuple(each for each in value.steps[place + 1 :] if each.name != "enableRLS")
            return TableCall(_CORES[core[1]], value.steps[: place + 1], rest, value.package)
    return None
