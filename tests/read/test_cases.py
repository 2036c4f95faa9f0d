import json
import re

import pytest

from idlint.model.engine import Dialect
from tests.conftest import CASES

EXPECTED = json.loads((CASES / "reading" / "expected.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("name", EXPECTED)
def test_a_case_has_the_keys_that_are_expected(workspace, name):
    data = (CASES / "reading" / name).read_bytes()
    dialect = re.search(rb"-- dialect: (\w+)", data)[1].decode()
    [schema] = workspace.write({name: data}).read(name, dialect=Dialect(dialect))
    found = {
        table.name: {
            "pk": list(table.primary_key),
            "unique": [list(i.columns) for i in table.unique_indexes if i is not table.primary_index],
            "without_rowid": table.without_rowid,
        }
        for table in schema.tables
    }
    assert found == {table: {"without_rowid": False, **keys} for table, keys in EXPECTED[name].items()}
    assert schema.unchecked == ()
