"""The engine layer against a real Unity install. docs/unity.md says how to name one."""

import os
import shutil
from pathlib import Path

import pytest
from dotnet import UNITY, build
from package_files import COMMON, ML_AGENTS, PACKAGE, SCENES, objects, walk

pytestmark = pytest.mark.skipif(
    not os.environ.get("STEADYHAND_UNITY_EDITOR"), reason="STEADYHAND_UNITY_EDITOR names no Unity install"
)


@pytest.fixture(scope="module")
def copy(tmp_path_factory):
    folder = tmp_path_factory.mktemp("types") / "unity"
    return shutil.copytree(UNITY, folder, ignore=shutil.ignore_patterns("build"))


@pytest.mark.parametrize("input_system", ["New", "Legacy"])
def test_every_script_compiles(copy, input_system):
    built = build(copy / "dotnet" / "TypeCheck", f"-p:Input={input_system}")
    assert built.returncode == 0, built.stdout


def test_planted_errors_are_caught(copy):
    """One against each of the engine, ML-Agents and the Input System."""
    plants = {
        "XrDevices.cs": ("SendHapticImpulse", "SendHapticPulse"),
        "PilotInput.cs": ("IsInHeuristicMode", "IsHeuristic"),
        "DeskDevices.cs": ("leftShoulder", "leftBumper"),
    }
    paths = {next((copy / PACKAGE.name).rglob(name)): change for name, change in plants.items()}
    originals = {path: path.read_bytes() for path in paths}
    try:
        for path, (right, wrong) in paths.items():
            path.write_bytes(originals[path].replace(right.encode(), wrong.encode()))
        built = build(copy / "dotnet" / "TypeCheck")
    finally:
        for path, content in originals.items():
            path.write_bytes(content)
    assert built.returncode != 0
    assert all(f"definition for '{wrong}'" in built.stdout for _, wrong in plants.values()), built.stdout


def test_the_scenes_use_field_names_that_ml_agents_has():
    """An assembly keeps each name that it defines as a string that ends in a zero byte."""
    compiled = Path(os.environ["STEADYHAND_UNITY_PROJECT"], "Library/ScriptAssemblies/Unity.ML-Agents.dll")
    theirs = [f for scene in SCENES for kind, f in objects(scene).values() if kind in ML_AGENTS.values()]
    names = {name for mapping in walk(theirs) if "fileID" not in mapping for name in mapping}
    names -= COMMON
    assembly = compiled.read_bytes()
    assert len(names) > 10
    assert [name for name in names if name.encode() + b"\0" not in assembly] == []
