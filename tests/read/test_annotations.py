"""An `idlint:` comment is understood or refused in a sentence, whatever it holds."""

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from idlint.config.declarations import declarations_for
from idlint.config.settings import Settings
from idlint.errors import IdlintError
from idlint.model.engine import Dialect
from tests.read.server.catalogues import read_sql

SCRAPS = [
    *("key", "bytes", "rows", "exposed", "ignore", "ignore-file", "references", "uuid4", "text-uuid", "all"),
    *(
        "=",
        "=",
        " ",
        " ",
        ",",
        ".",
        "-",
        "_",
        "0",
        "1",
        "1e999",
        "9" * 5000,
        "k",
        "M",
        "nan",
        "\u00b2",
        "\u0663",
    ),
    *("\x1b[2J", "\0", "'", '"', "\\", "*/", "idlint:", "\u2028", "t.id", "*"),
]


@settings(
    derandomize=True, database=None, deadline=None, max_examples=300, suppress_health_check=list(HealthCheck)
)
@given(scraps=st.lists(st.sampled_from(SCRAPS), max_size=7), line=st.integers(0, 3))
def test_any_comment_is_understood_or_refused_at_its_line(scraps, line):
    lines = ["CREATE TABLE t (", "id int PRIMARY KEY", ");", ""]
    lines[line] += " -- idlint: " + "".join(scraps)
    schema = read_sql("\n".join(lines), Dialect.POSTGRES)
    assert (schema.table("t").primary_key, schema.unchecked) == (("id",), ())
    refusal = f"schema.sql:{line + 1}"
    try:
        declarations_for(schema, Settings())
    except IdlintError as error:
        refusal = str(error)
    assert refusal.startswith(f"schema.sql:{line + 1}")
