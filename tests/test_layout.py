"""Imports point one way, in the order of docs/architecture.md."""

import ast
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "python" / "steadyhand"


def ranks():
    """Each folder's row in the page's first table. Folders that share a row may not import each other."""
    table = (ROOT / "docs" / "architecture.md").read_text().split("|---|---|\n")[1].split("\n\n")[0]
    rows = (row.split("|")[1] for row in table.splitlines())
    return {name: rank for rank, row in enumerate(rows) for name in re.findall(r"`(\w+)`", row)}


def imported(node):
    """The folders of ours that this code imports when it runs."""
    if isinstance(node, ast.Import | ast.ImportFrom):
        prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
        for first, *rest in ((prefix + alias.name).split(".") for alias in node.names):
            yield from rest[:1] if first == "steadyhand" else [first]
    elif not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
        for child in ast.iter_child_nodes(node):
            yield from imported(child)


def upward(folder, source):
    """A module at the top of the package counts as below every folder."""
    rank = ranks()
    names = set(imported(ast.parse(source))) & set(rank) - {folder}
    return sorted(name for name in names if rank[name] <= rank.get(folder, len(rank)))


def test_no_module_imports_from_its_own_row_or_above():
    folders = [path.parent for path in PACKAGE.glob("*/__init__.py")]
    folders.append(ROOT / "trainers" / "steadyhand_trainers")
    assert {folder.name for folder in folders} == set(ranks())
    files = [(folder.name, file) for folder in folders for file in folder.rglob("*.py")]
    files += [("", file) for file in PACKAGE.glob("[!_]*.py")]
    assert not {str(file): names for folder, file in files if (names := upward(folder, file.read_text()))}


def test_an_upward_import_is_noticed_however_it_is_written():
    source = "import steadyhand.cli.main\nimport steadyhand.core\ndef late(): from steadyhand import beliefs"
    assert upward("copilot", source) == ["beliefs", "cli"]


def test_every_benchmark_still_imports():
    """Nothing else runs them, so a renamed function would go unseen."""
    scripts = sorted((ROOT / "benchmarks").glob("*.py"))
    assert scripts
    source = "import sys; sys.path.insert(0, 'benchmarks')\n" + "\n".join(
        f"import benchmarks.{script.stem}" for script in scripts
    )
    done = subprocess.run([sys.executable, "-c", source], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
