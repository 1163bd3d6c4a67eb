"""The package's assets, parsed as Unity would find them."""

import importlib
import json
import re
import struct

import pytest
from dotnet import UNITY
from helpers import cli
from package_files import COMMON, PACKAGE, SCENES, by_guid, declared, lineage, metas, objects, source, walk

from steadyhand.bridge.contract import Model
from steadyhand.core.spec import DEFAULT_ASSISTANCE, Sensor, Spec
from steadyhand.scenes import find_scene

WRITE = "Run `uv run python unity/tools/write.py`."
BUILT_IN_MESHES = {
    ("0000000000000000e000000000000000", mesh) for mesh in ("10202", "10206", "10207", "10208", "10210")
}
MAIN_OBJECTS = {  # the fileID and type of a reference to a whole asset
    ".cs": ("11500000", "3"),
    ".shader": ("4800000", "3"),
    ".mat": ("2100000", "2"),
    ".onnx": ("5022602860645237092", "3"),
}
VALUE_TYPES = ("int", "float", "bool", "string", "Vector3", "Hand")
OPTIONAL = {("PaddleAgent", "goal"), ("GhostAgent", "controls")}  # references that are left empty
MATERIALS = sorted(PACKAGE.rglob("*.mat"))
every_scene = pytest.mark.parametrize("scene", SCENES, ids=lambda path: path.stem)


def test_every_asset_has_a_meta_and_every_meta_an_asset():
    assets = {p for p in PACKAGE.rglob("[!.]*") if p.suffix != ".meta" and not p.name.endswith("~")}
    assert assets == set(metas()), WRITE
    assert all(path.is_dir() == ("folderAsset" in meta) for path, meta in metas().items())


def test_guids_are_unique():
    assert len(by_guid()) == len(metas())
    assert all(re.fullmatch("[0-9a-f]{32}", guid) for guid in by_guid())


def test_the_manifest_lists_every_sample():
    samples = json.loads((PACKAGE / "package.json").read_text())["samples"]
    assert SCENES
    assert sorted(PACKAGE / sample["path"] for sample in samples) == [scene.parent for scene in SCENES]


def test_assembly_references_resolve():
    assemblies = {a["name"]: a for a in (json.loads(p.read_text()) for p in PACKAGE.rglob("*.asmdef"))}
    known = {*assemblies, "Unity.ML-Agents", "Unity.InputSystem"}
    assert all(set(assembly.get("references", ())) <= known for assembly in assemblies.values())
    assert assemblies["Steadyhand.Core"]["noEngineReferences"]
    assert assemblies["Steadyhand.Editor"]["includePlatforms"] == ["Editor"]


def test_the_runtime_holds_nothing_of_the_samples():
    runtime = "".join(path.read_text(encoding="utf-8") for path in (PACKAGE / "Runtime").rglob("*.cs"))
    support = list((PACKAGE / "SampleSupport").rglob("*.cs"))
    assert {scene.stem for scene in SCENES} < {path.stem for path in support}
    assert all("namespace Steadyhand.Samples\n" in path.read_text(encoding="utf-8") for path in support)
    assert "Steadyhand.Samples" not in runtime and ": SceneRules" not in runtime


@pytest.mark.parametrize("path", SCENES + MATERIALS, ids=lambda path: path.name)
def test_every_reference_resolves(path):
    found = objects(path)
    for _, fields in found.values():
        for reference in (m for m in walk(fields) if "fileID" in m and m is not fields.get("m_Script")):
            file_id, guid = reference["fileID"], reference.get("guid")
            if not guid:
                assert file_id == "0" or file_id in found
            elif (guid, file_id) not in BUILT_IN_MESHES:
                assert (file_id, reference["type"]) == MAIN_OBJECTS[by_guid()[guid].suffix]


@every_scene
def test_the_hierarchy_agrees_with_itself(scene):
    def links(up):
        return sorted((f[up]["fileID"], me) for me, (_, f) in found.items() if up in f)

    found, components, children = objects(scene), [], []
    for me, (_, fields) in found.items():
        components += [(me, c["component"]["fileID"]) for c in fields.get("m_Component", ())]
        children += [(me, child["fileID"]) for child in fields.get("m_Children", ())]
        children += [("0", root["fileID"]) for root in fields.get("m_Roots", ())]
    assert sorted(components) == links("m_GameObject")
    assert sorted(children) == links("m_Father")


@every_scene
def test_cameras_and_renderers_state_what_is_drawn(scene):
    """Only the camera that the person looks through is on, and it draws to both eyes."""
    found = objects(scene).values()
    cameras = [fields for kind, fields in found if kind == "Camera"]
    assert [(c["m_Enabled"], c["m_TargetEye"]) for c in cameras] == [("1", "3")] + [("0", "0")] * len(
        cameras[1:]
    )
    for camera in cameras:
        assert int(camera["m_CullingMask"]["m_Bits"]) == 0xFFFFFFFF
        assert [camera["m_NormalizedViewPortRect"][key] for key in ("x", "y", "width", "height")] == list(
            "0011"
        )
    assert {fields["m_RenderingLayerMask"] for kind, fields in found if kind == "MeshRenderer"} == {"1"}


@every_scene
def test_serialized_fields_match_the_scripts(scene):
    """Each field in the scene exists in C#, and each reference in C# is set, to an object of its type."""
    found = objects(scene)
    ours = [(kind, fields) for kind, fields in found.values() if source(kind)]
    assert len(ours) >= 8
    for kind, fields in ours:
        assert set(fields) - COMMON <= set(declared(kind)), kind
        for name, wanted in declared(kind).items():
            if wanted in VALUE_TYPES or (kind, name) in OPTIONAL:
                continue
            wanted, items = (wanted[:-2], fields[name]) if wanted.endswith("[]") else (wanted, [fields[name]])
            assert items
            for item in items:
                if "fileID" in item:
                    assert wanted in lineage(found[item["fileID"]][0]), f"{kind}.{name}"
                else:
                    assert set(item) == set(declared(wanted))


@pytest.mark.parametrize("path", MATERIALS, ids=lambda path: path.stem)
def test_materials_set_the_shaders_own_properties(path):
    [(_, fields)] = objects(path).values()
    shader, saved = by_guid()[fields["m_Shader"]["guid"]].read_text(), fields["m_SavedProperties"]
    names = {name for item in saved["m_Floats"] + saved["m_Colors"] for name in item}
    assert {"_Color"} < names <= set(re.findall(r'(_\w+) \("', shader))


def agents_of(scene):
    """For each Behavior Parameters, the components beside it, by name. The person's agent is first."""
    found = objects(scene).values()
    owners = [fields["m_GameObject"] for kind, fields in found if kind == "BehaviorParameters"]
    return [{kind: f for kind, f in found if f.get("m_GameObject") == owner} for owner in owners]


def layout_of(agent):
    """The sensors that ML-Agents makes of its own components, and the actions."""
    brain = agent["BehaviorParameters"]["m_BrainParameters"]
    continuous = int(brain["m_ActionSpec"]["m_NumContinuousActions"])
    branches = tuple(
        n for (n,) in struct.iter_unpack("<i", bytes.fromhex(brain["m_ActionSpec"]["BranchSizes"] or ""))
    )
    size = int(brain["VectorObservationSize"])
    assert brain["NumStackedVectorObservations"] == "1"
    sensors = [Sensor(f"VectorSensor_size{size}", (size,))]
    if goal := agent.get("VectorSensorComponent"):
        assert goal["m_ObservationStacks"] == "1"
        shape = (int(goal["m_ObservationSize"]),)
        sensors.append(Sensor(goal["m_SensorName"], shape, goal["m_ObservationType"] == "1"))
    return sensors, continuous, branches


@every_scene
def test_sensors_and_actions_match_the_python_scene(scene, core):
    agents = agents_of(scene)
    name = agents[0]["BehaviorParameters"]["m_BehaviorName"]
    for agent in agents:
        sensors, continuous, branches = layout_of(agent)
        rest = {"Step": 1, "Into": 1, "Input": [0] * (continuous + len(branches))}
        [pilot] = core("Pilots.Sense", continuous, len(branches), [rest])
        sensors.append(Sensor(core("Pilots.SensorName"), (len(pilot["sensor"]),)))
        ordered = tuple(sorted(sensors, key=lambda sensor: sensor.name.casefold()))
        assert Spec(name, ordered, continuous, branches) == find_scene(scene.stem).spec
        options = [len(label["options"]) for label in agent["PilotInput"]["labels"]]
        assert options == [0] * continuous + list(branches)


@every_scene
def test_play_starts_at_once_with_a_model_that_fits(scene):
    """The model assists the person or, where there are ghosts, runs those and leaves the person alone."""
    person, *ghosts = agents = agents_of(scene)
    [model] = [a["BehaviorParameters"]["m_Model"] for a in ghosts or agents]
    shapes = [sensor.shape for sensor in find_scene(scene.stem).spec.sensors]
    assert Model.load(by_guid()[model["guid"]]).shapes == shapes
    assert ("guid" in person["BehaviorParameters"]["m_Model"]) != bool(ghosts)
    assert {(a["BehaviorParameters"]["m_BehaviorType"], a["PilotInput"]["live"]) for a in agents} == {
        ("0", "0")
    }
    assert float(person["PilotInput"]["assistance"]) == DEFAULT_ASSISTANCE
    assert person["DemonstrationRecorder"]["Record"] == "0" and "RecordingSwitch" in person


def test_the_paddle_is_drawn_at_the_scale_of_the_hand(core):
    found = objects(PACKAGE / "Samples~" / "Paddle" / "Paddle.unity").values()
    [area] = [fields["m_GameObject"] for kind, fields in found if kind == "PaddleView"]
    [scale] = [f["m_LocalScale"] for kind, f in found if kind == "Transform" and f["m_GameObject"] == area]
    assert set(map(float, scale.values())) == {core("Scenes.Describe", "Paddle")["MetresToAUnit"]}


def test_every_shipped_model_passes_inspection():
    models = list(PACKAGE.rglob("*.onnx"))
    assert len(models) >= len(SCENES)
    for model in models:
        assert cli("inspect", model, "--json")["problems"] == []


def test_scenes_are_what_their_source_writes(monkeypatch):
    monkeypatch.syspath_prepend(UNITY / "tools")
    generated = importlib.import_module("write").generated()
    assert set(generated) == {*SCENES, *MATERIALS}
    assert [path.name for path, text in generated.items() if path.read_text() != text] == [], WRITE
