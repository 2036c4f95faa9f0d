import random
import re
from pathlib import Path

import pytest

from idlint.model.engine import Dialect
from idlint.read.code.python.modules import PythonFiles
from idlint.read.code.python.program import PythonProgram
from idlint.read.code.python.search import PythonSearch
from idlint.read.code.python.values import is_known
from idlint.read.code.readers import django, sqlalchemy
from idlint.read.project import Project
from idlint.read.selection import Selector


def follow(root, code):
    (root / "main.py").write_text(code, "utf-8")
    files = PythonFiles(PythonSearch(Project(root, ["main.py"]), root.resolve()))
    return PythonProgram(files, Dialect.SQLITE).load(files.at("main.py")).names.get("x"), files.unread


@pytest.mark.parametrize(
    "code",
    [
        'a = "t"\nx = f"{a}_1" + "%s_%d" % (a, 2) + "{}{n}".format(a, n=3)',
        'x = {k: [v for v in range(3) if v] for k in "ab"}',
        "def f(a, *b, c=2, **d):\n    return a, b, c, d\nx = f(1, 2, 3, e=4)",
        'import re\nx = re.sub(r"(?<!^)(?=[A-Z])", "_", "OrderLine").lower()',
        "class A:\n    def n(self): return 1\nclass B(A):\n"
        "    def n(self): return super().n() + 1\nx = B().n()",
        'import enum\nclass E(enum.Enum):\n    A = "a"\n    B = "b"\nx = [e.value for e in E] + [E.A.name]',
        "from typing import NamedTuple\nclass P(NamedTuple):\n    a: str\n    b: int = 2\n"
        'x = P("p").a, P("p").b',
        'match "b":\n    case "a": x = 1\n    case "b" | "c": x = 2\n    case _: x = 3',
        "x = []\nfor n in (1, 2, 3, 4):\n    if n == 2: continue\n    if n > 3: break\n    x.append(n)",
    ],
)
def test_a_constant_has_the_value_that_python_gives_it(tmp_path, code):
    exec(code, expected := {})
    assert follow(tmp_path, code) == (expected["x"], {})


@pytest.mark.parametrize(
    "code",
    [
        "x = 1\nif input():\n    x = 2",
        "def f():\n    if input():\n        return 1\n    return 2\nx = f()",
        "x = 0\nfor n in input():\n    x = x + 1",
        'x = f"a{input()}" == "a"',
        "def f(): return f()\nx = f()",
        'x = "ab"\nfor n in range(99):\n    x = x + x',
        'x = "a" * 10**12',
    ],
)
def test_a_value_that_needs_running_is_not_known(tmp_path, code):
    assert not is_known(follow(tmp_path, code)[0])


def test_code_is_not_run(tmp_path):
    target = tmp_path / "made"
    follow(tmp_path, f"import pathlib\npathlib.Path({str(target)!r}).touch()\nopen({str(target)!r}, 'w')")
    assert not target.exists()


def test_syntax_newer_than_this_python_is_read(tmp_path):
    code = 'type Name = "n"\nclass A[T]:\n    def f[U](self): return f"{d["k"]}"\nx = Name'
    assert follow(tmp_path, code) == ("n", {})


def test_code_that_takes_too_long_is_reported(tmp_path):
    _, unread = follow(tmp_path, "for a in range(999):\n    for b in range(999):\n        x = a")
    assert "too long" in unread["main.py"].reason


@pytest.mark.parametrize("framework", ["django", "sqlalchemy", "sqlmodel", "alembic"])
def test_wrong_arguments_never_crash_a_reader(tmp_path, framework):
    text, chance = Path(__file__).with_name(f"{framework}.txt").read_text("utf-8"), random.Random(1)
    values = ["None", "3", "[]", "{}", "()", "unknown()", '""', "[[]]", "{1: []}", "lambda: 0"]
    for _ in range(12):
        spoilt = re.sub(
            r'(?<=[=( ])(?:"[\w.]+"|True|False|\[[^\[\]\n]*\])(?=[,)\n])',
            lambda match: chance.choice(values) if chance.random() < 0.1 else match[0],
            text,
        )
        _, *parts = re.split(r"(?m)^-- (\S+) --\n", spoilt)
        for name, content in zip(parts[::2], parts[1::2], strict=True):
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(content, "utf-8")
        project = Project(tmp_path, sorted(parts[::2]))
        selector = Selector(project, chance.choice(list(Dialect)))
        sources = (django if framework == "django" else sqlalchemy).find(selector, project.root)
        assert any(source.scripts or source.unchecked for source in sources)
