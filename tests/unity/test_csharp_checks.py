"""What Steadyhand > Check Open Scene says, given the facts of a scene."""

import pytest

SOUND = {
    "Agent": {"Name": "Car", "Script": "CarAgent", "Actions": 2}
    | dict.fromkeys(("HasHeuristic", "HasRequester", "HasRecordingSwitch"), True),
    "Scene": {"Agents": 1, "Pilots": 1, "Cockpits": 1, "HeadDrivers": 1, "HasCamera": True},
}
ACTUATED = {"Actuators": ["the WheelActuator on Axle"], "Actions": 0, "HasHeuristic": False}


@pytest.mark.parametrize(
    ("kind", "facts"),
    [
        ("Agent", {}),
        ("Agent", {"HasModel": True, "InferenceOnly": True, "PacesItself": True, "HasRequester": False}),
        ("Agent", {"Unmanned": True, "HasRecordingSwitch": False}),
        ("Scene", {"HeadDrivers": 0}),
        ("Scene", {"TargetsAndroid": True, "HasOpenXr": True, "BuildsArm64": True}),
    ],
)
def test_a_sound_set_up_has_no_problem(core, kind, facts):
    assert core(f"Checks.{kind}", SOUND[kind] | facts) == []


@pytest.mark.parametrize(
    ("kind", "facts", "cause", "fix"),
    [
        ("Agent", ACTUATED, "Car takes actions through the WheelActuator on Axle", "CarAgent.Heuristic()"),
        ("Agent", {"Actions": 0}, "no actions", "Behavior Parameters"),
        ("Agent", {"HasHeuristic": False}, "CarAgent does not override", "Override it"),
        ("Agent", {"InferenceOnly": True}, "no model", "Default"),
        ("Agent", {"HeuristicOnly": True, "HasModel": True}, "never assists", "Default"),
        ("Agent", {"PacesItself": True}, "Decision Requester", "Remove"),
        ("Agent", {"HasRequester": False}, "no Decision Requester", "Add one"),
        ("Agent", {"HasRecordingSwitch": False}, "cannot be recorded", "Recording Switch"),
        ("Scene", {"Agents": 0, "Pilots": 0}, "no Agent", "Lander sample"),
        ("Scene", {"Pilots": 0, "Cockpits": 0}, "PilotInput", "Set Up Selected Agent"),
        ("Scene", {"Cockpits": 0}, "no Cockpit", "Set Up Selected Agent"),
        ("Scene", {"Cockpits": 2}, "2 Cockpits", "Keep one"),
        ("Scene", {"CockpitLacksPilot": True}, "no Pilot", "Drag"),
        ("Scene", {"LiveOutsideCockpit": True}, "no button can judge", "Cockpit's Pilot"),
        ("Scene", {"UnpilotedTwins": ["Car (1)"]}, "Car (1) shares", "Add a PilotInput"),
        ("Scene", {"HasCamera": False}, "MainCamera", "Tag"),
        ("Scene", {"HasOpenXr": True, "HeadDrivers": 0}, "will not follow", "Add a Head Tracker"),
        ("Scene", {"HeadDrivers": 2}, "another pose driver", "Remove"),
        ("Scene", {"TargetsAndroid": True, "BuildsArm64": True}, "needs OpenXR", "XR Plug-in Management"),
        ("Scene", {"TargetsAndroid": True, "HasOpenXr": True}, "needs ARM64", "IL2CPP"),
    ],
)
def test_each_fault_is_named_once_with_its_fix(core, kind, facts, cause, fix):
    [problem] = core(f"Checks.{kind}", SOUND[kind] | facts)
    assert cause in problem and fix in problem
