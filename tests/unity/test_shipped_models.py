"""Each sample's model in onnxruntime, driving the C# rules. Run with -s -n0 to see the figures."""

import pytest
import torch
from csharp_env import CSharpEnv, play, shipped_arm
from helpers import MISGUIDED

from steadyhand.assist.trial import Arm
from steadyhand.scenes import find_scene
from steadyhand.scenes.simulation import Simulation
from steadyhand.scenes.wayfinding import FLOORS


@pytest.mark.parametrize(
    ("name", "person", "kind"),
    [
        ("lander", MISGUIDED, ""),
        ("lander", MISGUIDED, "InverseSoftQ"),
        ("navigation", "misguided", ""),
        ("navigation", "misguided", "InverseSoftQ"),
        ("quadrotor", "laggy", ""),
    ],
)
def test_an_assistant_helps_its_person_as_much_on_the_csharp_rules(core, name, person, kind):
    scene, episodes = find_scene(name), 100

    def success(vector_env, arm):
        [score] = play(vector_env, scene, person, [arm], episodes)
        return score.figures(scene)["success"]

    python = success(Simulation(scene, episodes), shipped_arm(scene, kind))
    csharp = success(CSharpEnv(core, scene.spec, episodes), shipped_arm(scene, kind))
    alone = success(CSharpEnv(core, scene.spec, episodes), Arm("alone"))
    print(f"\n{name} {kind}: {python:.1%} in Python, {csharp:.1%} in C#, {alone:.1%} in C# unassisted")
    assert abs(csharp - python) <= 0.08  # three standard errors, over 100 episodes each
    assert csharp > max(0.85, alone + 0.2)


def test_the_quadrotor_learns_of_the_object_only_from_its_pilot(core):
    """The `sensor` pilot only turns. With no pilot, the model can at best guess one object in four."""
    scene, episodes = find_scene("quadrotor"), 40
    vector_env, arms = CSharpEnv(core, scene.spec, episodes), [shipped_arm(scene)]
    told, guessing = (
        play(vector_env, scene, person, arms, episodes)[0].figures(scene)["success"]
        for person in ("sensor", "none")
    )
    print(f"\nquadrotor: {told:.0%} with a pilot who only turns, {guessing:.0%} with none")
    assert told > 0.85 and guessing < 0.4


def test_the_paddle_is_shared_as_the_assistance_says(core):
    """Over 20 s of play. Someone who never tilts is the control."""
    scene, episodes = find_scene("paddle"), 8
    policy = shipped_arm(scene).policy

    def scores(vector_env, person, *shares):
        arms = [Arm("assisted", policy, share) for share in shares]
        return play(vector_env(episodes * len(arms)), scene, person, arms, episodes, keep=True, longest=500)

    def csharp(agents):
        return CSharpEnv(core, scene.spec, agents)

    own, shared = scores(csharp, "expert", 0, 0.5)
    level, automatic = scores(csharp, "none", 0.5, 1)
    [python] = scores(lambda agents: Simulation(scene, agents), "expert", 0.5)
    counts = [round(score.count, 1) for score in (own, shared, automatic, level, python)]
    print(f"\npaddle: bounces at assistance 0, 0.5, 1, at 0.5 with no tilt, at 0.5 in Python: {counts}")
    assert [score.figures(scene)["crash"] for score in (shared, automatic, level)] == [0, 0, 1]
    assert min(shared.count, automatic.count) > 2 * level.count
    assert shared.count == pytest.approx(python.count, rel=0.25)
    for score, persons in ((own, [True] * 5), (shared, [False] * 3 + [True] * 2), (automatic, [False] * 5)):
        walk = score.shown[0]
        pressed = walk.observations[:-1, scene.spec.pilot_columns()[:-2]]
        assert (pressed == walk.actions).all(0).tolist() == persons


def test_ghosts_arrive_on_time_by_many_routes_and_see_the_flowers_if_they_can(core):
    scene, ghosts = find_scene("wayfinding"), 32
    arm, situation = shipped_arm(scene), scene.spec.situation_columns()

    def walks(starts=None, arm=arm, person="none"):
        [score] = play(CSharpEnv(core, scene.spec, ghosts, starts), scene, person, [arm], ghosts, keep=True)
        return score.figures(scene)["success"], [walk.observations[:, situation] for walk in score.shown]

    def from_west_to_east(seconds):
        _, routes = walks([[-2.25, 0.25, seconds, 1, 0, 0, 0, 0, 2.25, 0.25]] * ghosts)
        flowers = sum(route[:, 3 + FLOORS.index("f")].any().item() for route in routes) / ghosts
        return flowers, len({tuple(route[len(route) // 2, :2].tolist()) for route in routes})

    fresh, _ = walks()
    joined, _ = walks(torch.stack([walk[len(walk) // 2] for walk in walks(None, Arm("alone"), "expert")[1]]))
    (hurried, _), (leisurely, spots) = from_west_to_east(5.5), from_west_to_east(16.5)
    print(
        f"\nwayfinding: on time {fresh:.0%}, from halfway through a person's walk {joined:.0%}; "
        f"by the flowers {hurried:.0%} in 5.5 s, {leisurely:.0%} in 16.5 s"
    )
    assert min(fresh, joined) >= 0.9
    assert hurried < 0.2 and leisurely > 0.7 and spots > 5
