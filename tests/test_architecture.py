"""Data moves one way: a package imports only from those above it in docs/architecture.md."""

import ast
import re
from collections import Counter
from graphlib import TopologicalSorter

from idlint import rules
from tests.distribution import ROOT

PACKAGE = ROOT / "idlint"
LAYERS = re.findall(r"(?m)^\| `(\w+)(?:/|\.py)` \|", (ROOT / "docs" / "architecture.md").read_text("utf-8"))


def imported_names(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import"
            names = [f"{node.module}.{alias.name}" for alias in node.names]
        else:
            continue
        yield from (name for name in names if name.startswith("idlint."))


def imported_layers(path):
    return (name.split(".")[1] for name in imported_names(path))


def test_the_document_lists_every_package():
    assert sorted(LAYERS) == sorted(path.stem for path in PACKAGE.glob("[a-z]*") if path.name != "py.typed")


def test_no_package_imports_from_one_below_it():
    upward = [
        (str(path.relative_to(PACKAGE)), other)
        for place, layer in enumerate(LAYERS)
        for path in (*(PACKAGE / layer).rglob("*.py"), *PACKAGE.glob(f"{layer}.py"))
        for other in imported_layers(path)
        if other in LAYERS[place + 1 :]
    ]
    assert upward == []


def test_no_modules_import_each_other_in_a_circle():
    names = {".".join(path.relative_to(ROOT).with_suffix("").parts): path for path in PACKAGE.rglob("*.py")}
    modules = {name.removesuffix(".__init__"): path for name, path in names.items()}
    # The package's own names are imported on first use, and its version by anyone.
    del modules["idlint"]
    graph = {
        module: {name if name in modules else name.rpartition(".")[0] for name in imported_names(path)}
        for module, path in modules.items()
    }
    assert set(TopologicalSorter(graph).static_order()) >= modules.keys()


def lines_with(pattern, *folders):
    paths = (path for folder in folders or [""] for path in (PACKAGE / folder).rglob("*.py"))
    return [
        (path.relative_to(PACKAGE), m) for path in paths for m in re.findall(pattern, path.read_text("utf-8"))
    ]


def test_a_class_name_means_one_thing():
    counts = Counter(name for _, name in lines_with(r"(?m)^class ([A-Z]\w*)"))
    assert [name for name, count in counts.items() if count > 1] == []


def test_code_asks_the_engine_and_does_not_compare_dialects():
    assert lines_with(r"(?:\bis|\bis not|==|!=|\bcase) Dialect\.\w+") == []


def test_the_pipeline_names_no_rule():
    names = "|".join(name.replace("-", "[-_]") for name in rules.names())
    assert (
        lines_with(
            rf"""["']\b(?:{names})\b["']|checks\.(?:{names})""", "pipeline", "measure", "advise", "report"
        )
        == []
    )
