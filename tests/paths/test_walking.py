import json
from pathlib import Path

import numpy as np
import pytest
import torch
from hall import Hall, Lounger
from helpers import cli, finish, start, write_build, write_config

from steadyhand.assist.trial import Arm
from steadyhand.bridge.contract import Model
from steadyhand.bridge.demonstrations import as_demonstrations, as_recording, load_recordings
from steadyhand.bridge.recorder import write_demo
from steadyhand.bridge.wire import free_port
from steadyhand.errors import InputError
from steadyhand.paths.heading import Choices, Memory, fit_heading_model
from steadyhand.paths.moves import moves_of
from steadyhand.paths.room import Room, Strides, fit_controls
from steadyhand.paths.timed import Timed
from steadyhand.paths.walker import Controls, Walker
from steadyhand.people.named import named_person
from steadyhand.people.person import Idle
from steadyhand.scenes import find_scene, wayfinding
from steadyhand.training.evaluation import Exported, simulate

STROLLER = Path(__file__).parents[2] / "demos" / "wayfinding_stroller.demo"
HALL = {"position_indices": [4, 5], "time_index": 0, "goal_indices": [6, 7]}
ROOM = find_scene("wayfinding")
TIME, WATER, FLOWERS = 4, 7, 8  # in a flat observation


def config(folder, behavior, demo, steps, others=None, **hyperparameters):
    settings = {"hyperparameters": {"demo_path": str(demo), **hyperparameters}, "max_steps": steps}
    return write_config(folder, {behavior: {"trainer_type": "travel_time_irl", **settings, **(others or {})}})


def record(folder, scene, person):
    episodes = simulate(scene, person, Arm("alone"), 24, seed=0, keep=True).shown
    write_demo(folder / "person.demo", as_recording(episodes, scene.spec))
    return folder / "person.demo"


def ghosts(folder, scene, episodes=64):
    model = Model.load(folder / "results" / "run" / f"{scene.spec.behavior}.onnx")
    arm = Arm("ghost", Exported(model, scene.spec, "the room"))
    score = simulate(scene, Idle(scene.spec.action_size), arm, episodes, seed=77, keep=True)
    return score.figures(scene)["success"], [episode.observations for episode in score.shown]


def share(walks, floor):
    return np.mean([bool(walk[:, floor].any()) for walk in walks])


@pytest.mark.parametrize("person", ["expert", "wader", "hurried"])
def test_walkers_arrive_and_keep_off_obstacles(person):
    score = simulate(ROOM, named_person(person, ROOM.spec, ROOM), Arm("alone"), 40, seed=3, keep=True)
    column, row = wayfinding.tile_of(torch.cat([e.observations[:, 2:4] for e in score.shown])).T
    assert score.figures(ROOM)["success"] > 0.95
    assert (wayfinding.TILES[row, column] != wayfinding.BLOCKED).all()


def test_the_export_takes_the_persons_scenic_way_only_when_there_is_time(tmp_path):
    train = "train", config(tmp_path, "Wayfinding", STROLLER, 6000), "--scene=wayfinding", "--run-id=run"
    cli(*train, "--seed=1")
    success, walks = ghosts(tmp_path, ROOM, 96)
    assert success > 0.97
    assert share([walk for walk in walks if walk[0, TIME] >= 16], FLOWERS) > 0.6
    assert share([walk for walk in walks if walk[0, TIME] <= 6], FLOWERS) == 0
    assert share(walks, WATER) < 0.1

    model = Model.load(tmp_path / "results" / "run" / "Wayfinding.onnx")
    same = max(walks, key=len)[:1].repeat(64, 1).numpy()
    actions, _ = model(same, np.ones((64, 0)), np.zeros((64, model.memory_size), np.float32))
    assert len(np.unique(actions, axis=0)) > 1

    config(tmp_path, "Wayfinding", record(tmp_path, ROOM, named_person("wader", ROOM.spec, ROOM)), 6000)
    cli(*train, "--seed=1", "--force")
    success, walks = ghosts(tmp_path, ROOM)
    assert success > 0.97 and share(walks, WATER) > 0.8 and share(walks, FLOWERS) < 0.1


def test_a_room_of_ones_own_starts_in_mlagents_learn_and_resumes_in_our_driver(tmp_path, monkeypatch):
    hall = Hall(keys=True)
    demo = record(tmp_path, hall, Lounger(keys=True))
    build = write_build(tmp_path, "[Simulation(__import__('paths.hall').hall.Hall(keys=True), 64)]")
    path = config(tmp_path, "Hall", demo, 2000, **HALL)
    finish(start("mlagents-learn", path, "--run-id=run", "--env", build, "--base-port", free_port()))
    assert not Model.load(tmp_path / "results" / "run" / "Hall.onnx").problems

    monkeypatch.setattr("steadyhand.cli.train.find_scene", lambda _: hall)
    path = config(tmp_path, "Hall", demo, 24000, **HALL)
    cli("train", path, "--scene=hall", "--run-id=run", "--resume", "--agents=128", "--seed=1")
    success, walks = ghosts(tmp_path, hall, 32)
    assert success > 0.85
    assert torch.cat(walks)[:, 3].mean() > 0.3  # on the rug, which is 4% of the floor
    features = json.loads((tmp_path / "results" / "run" / "Hall" / "summary.json").read_text())["features"]
    assert [row["weight"] is not None for row in features.values()] == [False, False, True]


def wandering(scene, n=6000):
    generator = torch.Generator().manual_seed(0)
    x, stick = scene.start(n, generator), 2 * torch.rand(n, 2, generator=generator) - 1
    x[:, 4:6] = torch.rand(n, 2, generator=generator) * torch.tensor([1000, 600])
    x[:, 1:3] = 14 * stick.flip(1)
    clear = (x[:, 4] - 500).abs() > 6
    x, stick = x[clear], stick[clear]
    arrays = x[:, 4:6], scene.move(x, stick, None)[:, 4:6], x[:, 3:4], stick
    return Strides(*(array.double().numpy() for array in arrays))


def test_controls_are_read_from_the_scene_and_refused_if_they_turn_with_the_walker():
    strides = wandering(Hall())
    np.testing.assert_allclose(fit_controls(strides, "Hall"), [[0, 14], [14, 0]], atol=0.1)
    np.random.default_rng(0).shuffle(strides.controls)
    with pytest.raises(InputError, match="whichever way it faces"):
        fit_controls(strides, "Hall")


def test_no_move_leads_through_a_wall_thinner_than_a_cell():
    strides = wandering(Hall(), 40000)
    room = Room([np.array([[100.0, 100, 0], [110, 100, 0], [900, 500, 0]])], strides, 47.0)
    spots = np.zeros((*room.shape, 2))
    spots[room.open] = room.waypoints
    across = (spots[:-1, :, 0] < 500) & (spots[1:, :, 0] > 500) & room.passable[:-1, :, 7]
    assert across.any() and spots[:-1][across][:, 1].min() > 370


def test_the_graph_gives_the_solvers_chances():
    demos = as_demonstrations(load_recordings(STROLLER), ROOM.spec)
    walks = np.split(demos.x.numpy(), (demos.steps == 0).nonzero()[1:, 0])
    here = np.random.default_rng(0).uniform(-3, 3, (2, 30000, 2))
    strides = Strides(here[0], (here[0] + here[1] / 4).clip(-2.99, 2.99), np.sin(here[0]), here[1])
    room = Room([np.hstack([walk[:, :2], np.sin(walk[:, :2])]) for walk in walks], strides, 0.6001)
    timed, weights = Timed(room.features, np.ones(9, bool), np.ones((1, 1)), True), np.linspace(1, -1, 11)
    legs = [room.leg(walk) for walk in walks]
    heading_model = fit_heading_model(
        Choices(legs, timed.policies(weights, legs)), timed.contexts, np.ones(1)
    )
    walker = Walker([0], Controls(2, ()), np.eye(2), room, timed.field(weights), heading_model, 0.25, 19)
    leg = max(legs, key=len)
    cells, loss = torch.from_numpy(leg.cells @ (room.shape[1], 1)), 0.0
    for t, move in enumerate(moves := moves_of(leg.cells)):
        last, traces = (torch.from_numpy(part).float().flatten(1) for part in Memory.after(moves[:t], 1))
        left = torch.tensor([[len(leg) - t]]).float()
        loss -= walker.logits(cells[t : t + 1], walker.distances[cells[-1:]], left, last, traces).log_softmax(
            1
        )[0, move]
    assert loss == pytest.approx(
        Choices([leg], timed.policies(weights, [leg])).loss(heading_model)[0], rel=1e-3
    )


@pytest.mark.parametrize(
    ("hyperparameters", "others", "message"),
    [
        ({"time_index": 3}, {}, "does not fall steadily"),
        ({"position_indices": [1, 0]}, {}, "from their goals"),
        ({"position_indices": [0, 2]}, {}, "must name two values"),
        ({"goal_indices": [7]}, {}, "3 goal values"),
        ({"cell_size": 0.01}, {}, "over the limit"),
        ({"learning_rate": 0.1}, {}, "cannot honour learning_rate"),
        ({}, {"network_settings": {"hidden_units": 8}}, "cannot honour network_settings"),
    ],
)
def test_a_config_that_cannot_work_names_the_fix(tmp_path, hyperparameters, others, message):
    path = config(tmp_path, "Wayfinding", STROLLER, 500, others, **hyperparameters)
    with pytest.raises(InputError, match=message):
        cli("train", path, "--scene=wayfinding", "--run-id=run")
