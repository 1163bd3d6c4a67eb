"""Each sample's model in onnxruntime, driving the C# rules. Run with -s to see the figures."""

import pytest
from csharp_stage import CSharpStage, play, shipped_arm
from helpers import MISGUIDED

from steadyhand.assist.trial import Arm
from steadyhand.scenes import find_scene
from steadyhand.scenes.simulation import Simulation


@pytest.mark.parametrize(("name", "person"), [("lander", MISGUIDED)])
def test_an_assistant_helps_its_person_as_much_on_the_csharp_rules(core, name, person):
    scene, episodes = find_scene(name), 250

    def success(stage, arm):
        [score] = play(stage, scene, person, [arm], episodes)
        return score.figures(scene)["success"]

    python = success(Simulation(scene, episodes), shipped_arm(scene))
    csharp = success(CSharpStage(core, scene.spec, episodes), shipped_arm(scene))
    alone = success(CSharpStage(core, scene.spec, episodes), Arm("alone"))
    print(f"\n{name}: {python:.1%} in Python, {csharp:.1%} in C#, {alone:.1%} in C# unassisted")
    assert abs(csharp - python) <= 0.06
    assert csharp > max(0.85, alone + 0.2)
