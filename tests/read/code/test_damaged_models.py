"""Source that has lost a piece is read as far as it goes, and never brings a reader down."""

import random

import pytest

from idlint.read.code.readers import drizzle, efcore, prisma, rails
from idlint.read.project import Project
from idlint.read.selection import Selector
from tests.read.code import test_drizzle, test_efcore, test_prisma, test_rails

ROUNDS = 20


@pytest.mark.parametrize(
    ("reader", "files"),
    [
        (drizzle, test_drizzle.PROJECT),
        (efcore, {test_efcore.PATH: test_efcore.snapshot(test_efcore.SHOP)}),
        (prisma, {"schema.prisma": test_prisma.datasource("postgresql") + test_prisma.MODELS}),
        (rails, {"db/schema.rb": test_rails.schema_rb(test_rails.MIGRATION)}),
    ],
    ids=lambda value: getattr(value, "__name__", "").rpartition(".")[2],
)
def test_a_missing_piece_is_no_crash(workspace, reader, files):
    chance, found = random.Random(1), 0
    for _ in range(ROUNDS):
        name = chance.choice(sorted(files))
        start = chance.randrange(len(files[name]))
        workspace.write(
            files | {name: files[name][:start] + files[name][start + chance.choice((1, 5, 40)) :]}
        )
        project = Project(workspace.root, sorted(files))
        found += bool(reader.find(Selector(project, None), project.root))
    assert found > ROUNDS // 2
