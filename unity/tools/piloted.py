"""What every sample has: a camera that follows the head, and an agent that can be assisted and recorded."""

import struct
from typing import Any

from assets import MODEL, PACKAGE, Fields, Inline, colour, guid, inline
from scene import NOTHING, Node, Scene, Vector

from steadyhand.core.spec import DEFAULT_ASSISTANCE, Spec

GOAL_SIGNAL = 1
EVERY_LAYER, BOTH_EYES = 2**32 - 1, 3


class Sample(Scene):
    """Its scripts are <Behavior>Agent and <Behavior>View, and its model is <Behavior>.onnx."""

    def __init__(self, spec: Spec, labels: dict[str, list[str]], sky: str) -> None:
        super().__init__(PACKAGE / "Samples~" / spec.behavior / f"{spec.behavior}.unity")
        self.spec, self.labels, self.sky = spec, labels, sky
        self.model = Inline(fileID=MODEL, guid=guid(self.path.with_suffix(".onnx")), type=3)

    def lens(self, node: Node, **fields: Any) -> Inline:
        clear = {"serializedVersion": 2, "m_ClearFlags": 2, "m_BackGroundColor": colour(self.sky)}
        frustum: Fields = {
            "near clip plane": 0.1,
            "far clip plane": 300,
            "field of view": 60,
            "orthographic": 0,
        }
        target = {
            "m_NormalizedViewPortRect": {"serializedVersion": 2, "x": 0, "y": 0, "width": 1, "height": 1},
            "m_Depth": 0,
            "m_CullingMask": {"serializedVersion": 2, "m_Bits": EVERY_LAYER},
            "m_RenderingPath": -1,  # the project's own
            "m_TargetTexture": NOTHING,
            "m_TargetDisplay": 0,
            "m_TargetEye": BOTH_EYES,
        }
        return node.component("Camera", **{"m_Enabled": 1} | clear | frustum | target | fields)

    def eye(self, at: Vector, pitch: float = 0, **tracker: Inline) -> tuple[Inline, Inline]:
        """The main camera's transform and its HeadTracker. A headset ignores the pitch."""
        node = Node(self, "Main Camera", at, turn=(pitch, 0, 0), tag="MainCamera")
        self.lens(node)
        return node.transform, node.behaviour("HeadTracker", **tracker)

    def agent(
        self, node: Node, script: str, model: Inline, assistance: float, **fields: Inline
    ) -> tuple[Inline, Inline]:
        """The script <script>Agent, under the Behavior Name `script`, and its PilotInput."""
        spec = self.spec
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
            m_Model=model,
            m_InferenceDevice=0,
            m_BehaviorType=0,
            m_BehaviorName=script,
        )
        for goal in goals:
            fields["goal"] = node.behaviour(
                "VectorSensorComponent",
                m_SensorName=goal.name,
                m_ObservationSize=goal.size,
                m_ObservationType=GOAL_SIGNAL,
                m_ObservationStacks=1,
            )
        agent = node.behaviour(f"{script}Agent", MaxStep=0, **fields)
        named = [{"name": name, "options": options} for name, options in self.labels.items()]
        return agent, node.behaviour("PilotInput", assistance=assistance, live=0, labels=named)

    def player(
        self,
        area: Node,
        cockpit: Node,
        instructions: str,
        controls: Fields | None = None,
        assisted: bool = True,
        **fields: Inline,
    ) -> Inline:
        """The agent that the person steers from the cockpit. `controls` are PilotControls' fields."""
        name = self.spec.behavior
        node, model = Node(area, name), self.model if assisted else NOTHING
        fields["controls"] = cockpit.behaviour("PilotControls", **controls or {})
        agent, pilot = self.agent(node, name, model, DEFAULT_ASSISTANCE, **fields)
        node.behaviour("DemonstrationRecorder", Record=0, NumStepsToRecord=0, DemonstrationName=name)
        node.behaviour("RecordingSwitch")
        cockpit.behaviour("Cockpit", pilot=pilot, instructions=instructions)
        return agent

    def view(self, area: Node, agent: Inline, caption: Node, spacing: float, **fields: Any) -> None:
        """Draws the area, and gives a trainer copies of it, so many metres apart along z."""
        area.behaviour(f"{self.spec.behavior}View", agent=agent, caption=caption.transform, **fields)
        apart = inline("xyz", (0, 0, spacing))
        Node(self, "Training Areas").behaviour("TrainingAreas", area=area.transform, count=32, spacing=apart)
