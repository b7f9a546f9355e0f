"""Imports go one way, as CONTRIBUTING.md draws it, and never in a circle."""

import ast
from collections import Counter
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "mmdcli"
BASICS = {"errors", "facts", "files", "findings", "records", "results", "__version__"}
MAY_IMPORT = {
    "cli": {"api", "options", "report"},
    "api": {
        "options",
        "sources",
        "columns",
        "metrics",
        "methods",
        "stats",
        "verdict",
        "explain",
        "refset",
        "report",
    },
    "options": {"methods"},
    "sources": {"stats"},
    "columns": {"sources", "metrics", "stats"},
    "metrics": {"sources", "stats"},
    "methods": {"sources", "columns", "stats"},
    "stats": set(),
    "refset": {"metrics", "stats"},
    "verdict": {"refset", "metrics", "stats"},
    "explain": {"verdict", "refset", "metrics", "stats"},
    "report": set(),
    "results": set(),
}
READERS = {"sources", "columns", "metrics"}
ONLY_IN = {"typer": {"cli"}, "rich": {"cli", "report"}, "pandas": {"sources"}, "pyarrow": READERS}
LIGHT = {"cli", "options"}  # --help must not wait for NumPy


def nodes(layer):
    for path in (PACKAGE / layer).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            yield str(path.relative_to(PACKAGE)), node


def imports(layer):
    for file, node in nodes(layer):
        if isinstance(node, ast.Import | ast.ImportFrom):
            assert not getattr(node, "level", 0), f"{file}: a relative import would hide its layer"
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            yield from ((file, (prefix + alias.name).split(".")) for alias in node.names)


def test_every_folder_is_a_known_layer():
    assert {path.parent.name for path in PACKAGE.glob("*/__init__.py")} == set(MAY_IMPORT)


@pytest.mark.parametrize("layer", MAY_IMPORT)
def test_imports_go_one_way(layer):
    allowed = {layer, *BASICS, *MAY_IMPORT[layer]}
    wrong = [
        f"{file} imports {'.'.join(name)}"
        for file, name in imports(layer)
        if layer not in ONLY_IN.get(name[0], {layer})
        or (name[0] in ("numpy", "scipy") and layer in LIGHT)
        or (name[0] == "mmdcli" and not set(name[1:2]) <= allowed)
    ]
    assert not wrong


@pytest.mark.slow
def test_no_modules_import_each_other_in_a_circle():
    """Imports inside functions count too: they only hide a circle."""

    def module(name):
        paths = (
            ("/".join(name[1:end]) + tail)
            for end in range(len(name), 1, -1)
            for tail in (".py", "/__init__.py")
        )
        return next((path for path in paths if (PACKAGE / path).exists()), None)

    graph = TopologicalSorter()
    for file, name in imports(""):
        if name[0] == "mmdcli" and module(name):
            graph.add(file, module(name))
    assert len(list(graph.static_order())) > 100  # a circle raises CycleError, which names it


@pytest.mark.slow
def test_no_two_classes_share_a_name():
    names = Counter(node.name for _, node in nodes("") if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []


@pytest.mark.slow
def test_only_the_entrances_see_every_option():
    users = {file.split("/")[0] for file, name in imports("") if name[-1] == "Settings"}
    assert users <= {"cli", "api", "options"}


@pytest.mark.parametrize("layer", [layer for layer in MAY_IMPORT if layer != "cli"])
def test_only_the_command_line_prints(layer):
    assert not [file for file, node in nodes(layer) if isinstance(node, ast.Name) and node.id == "print"]
