"""Data moves one way: a package imports only from those above it in docs/architecture.md."""

import ast
import re
from graphlib import TopologicalSorter

from tests.distribution import ROOT

PACKAGE = ROOT / "src" / "idlint"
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


def test_the_modules_that_read_source_import_in_no_circle():
    paths = [*(PACKAGE / "source").glob("*.py"), *(PACKAGE / "evidence" / "source").glob("*.py")]
    names = {".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts): path for path in paths}
    modules = {name.removesuffix(".__init__"): path for name, path in names.items()}
    graph = {
        module: {name if name in modules else name.rpartition(".")[0] for name in imported_names(path)}
        for module, path in modules.items()
    }
    assert set(TopologicalSorter(graph).static_order()) >= modules.keys()
