"""What every sample has: a camera that follows the head, and an agent that can be assisted and recorded."""

import struct

from assets import MODEL, Fields, Inline, colour, guid
from scene import Node, Scene, Vector

from steadyhand.scenes.spec import DEFAULT_ASSISTANCE, Spec

GOAL_SIGNAL = 1


def camera(scene: Scene, at: Vector, sky: str) -> None:
    node = Node(scene, "Main Camera", at, tag="MainCamera")
    lens: Fields = {"near clip plane": 0.1, "far clip plane": 300, "field of view": 60}
    node.component(
        "Camera", m_Enabled=1, serializedVersion=2, m_ClearFlags=2, m_BackGroundColor=colour(sky), **lens
    )
    node.behaviour("HeadTracker")


def piloted_agent(
    node: Node, spec: Spec, labels: dict[str, list[str]], **fields: Inline
) -> tuple[Inline, Inline]:
    """The script <Behavior>Agent, given `fields`, flown by <Behavior>.onnx. Gives it and its PilotInput."""
    *goals, state = spec.without_pilot().sensors
    branches = struct.pack(f"<{len(spec.branches)}i", *spec.branches).hex()
    node.behaviour(
        "BehaviorParameters",
        m_BrainParameters={
            "VectorObservationSize": state.size,
            "NumStackedVectorObservations": 1,
            "m_ActionSpec": {"m_NumContinuousActions": spec.continuous, "BranchSizes": branches},
            "VectorActionDescriptions": [],
            "hasUpgradedBrainParametersWithActionSpec": 1,
        },
        m_Model=Inline(fileID=MODEL, guid=guid(node.scene.path.with_name(f"{spec.behavior}.onnx")), type=3),
        m_InferenceDevice=0,
        m_BehaviorType=0,
        m_BehaviorName=spec.behavior,
    )
    for goal in goals:
        fields["goal"] = node.behaviour(
            "VectorSensorComponent",
            m_SensorName=goal.name,
            m_ObservationSize=goal.size,
            m_ObservationType=GOAL_SIGNAL,
            m_ObservationStacks=1,
        )
    agent = node.behaviour(f"{spec.behavior}Agent", MaxStep=0, **fields)
    named = [{"name": name, "options": options} for name, options in labels.items()]
    pilot = node.behaviour("PilotInput", assistance=DEFAULT_ASSISTANCE, labels=named)
    node.behaviour("DemonstrationRecorder", Record=0, NumStepsToRecord=0, DemonstrationName=spec.behavior)
    node.behaviour("RecordingSwitch")
    return agent, pilot
