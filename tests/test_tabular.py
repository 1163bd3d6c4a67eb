"""Beliefs and rewards in problems small enough to list, and the grid world through the commands."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import cli, write_config

from steadyhand.beliefs.rewards import expected_return, infer_rewards, plan
from steadyhand.beliefs.tabular import fit_belief, transfer_scores
from steadyhand.errors import InputError
from steadyhand.people.tabular import Problem
from steadyhand.people.walker import grid_problem, mixed_up
from steadyhand.scenes import find_scene
from steadyhand.scenes.gridworld import CELLS, MOVES, cell

GRID = grid_problem()


def corridor(length=7, slip=0.2):
    """Left and right, which sometimes fail, with one task for each place."""
    places = np.eye(length)
    steps = [places[np.clip(np.arange(length) + way, 0, length - 1)] for way in (-1, 1)]
    dynamics = np.stack([(1 - slip) * step + slip * places for step in steps], 1)
    return Problem(dynamics, places - 0.1, ends=places, temperature=0.1)


def pressed(problem, believed, visits=100):
    """The counts to expect of a person who takes control a for the move believed[s, a]."""
    logits = problem.logits(problem.solve()).take_along_dim(believed[None], -1)
    return visits * (2 * logits).softmax(-1) * (1 - problem.ends[..., None])


def test_newton_steps_reach_the_fixed_point_of_value_iteration():
    problem, value = corridor(), torch.zeros(7, 7)
    for _ in range(300):
        value = problem.temperature * problem.logits(value).exp().mean(-1).log()
    torch.testing.assert_close(problem.solve(), value, atol=1e-3, rtol=0)


def test_the_grid_tables_follow_the_scene():
    scene = find_scene("gridworld")
    x, action = scene.start(500, None), torch.randint(4, (500, 1))
    after, reward, over = scene.step(x, action.float(), torch.ones(0))
    index = cell(x[:, 2:]), cell(x[:, :2]), action[:, 0]
    torch.testing.assert_close(GRID.q(torch.zeros(49, 50), GRID.dynamics, GRID.arriving)[index], reward)
    reached = GRID.dynamics.argmax(-1)[index[1:]]
    assert torch.equal(GRID.ends[index[0], reached] > 0, over)
    assert torch.equal(reached[~over], cell(after[~over, :2]))


@pytest.mark.parametrize("prior", [True, False])
def test_many_tasks_reveal_a_belief_that_one_does_not(prior):
    believed = mixed_up(1, per_cell=True)
    counts, true = pressed(GRID, believed), GRID.dynamics.argmax(-1).gather(1, believed)

    def accuracy(tasks):
        found = fit_belief(GRID[tasks], counts[tasks], prior).dynamics.argmax(-1)
        return (found == true)[:CELLS].float().mean()

    assert accuracy(torch.arange(CELLS)) >= 0.95 and accuracy(torch.tensor([3])) < 0.75


def test_rewards_are_found_through_the_belief_and_not_without_it():
    problem, known, unknown = corridor(), torch.tensor([0, 2, 6]), torch.tensor([4])
    counts = pressed(problem, torch.tensor([[1, 0]] * 7))
    belief = fit_belief(problem[known], counts[known].numpy())
    assert transfer_scores(belief.dynamics, problem.dynamics).argmax(-1).tolist() == [[1, 0]] * 7

    def earned(dynamics):
        actions = plan(Problem(problem.dynamics, infer_rewards(dynamics, counts[unknown])))
        return expected_return(problem[unknown], actions)[0, :4].mean().item()

    best = expected_return(problem[unknown], plan(problem[unknown]))[0, :4].mean().item()
    assert earned(belief.dynamics) == pytest.approx(best, rel=0.01) and earned(problem.dynamics) < 0 < best


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda p: Problem(p.dynamics / 2, p.arriving), "add up to 1"),
        (lambda p: Problem(p.dynamics.transpose(0, 1), p.arriving), "states, actions, states"),
        (lambda p: Problem(p.dynamics, np.ones(3)), "arriving must be"),
        (lambda p: Problem(p.dynamics, p.arriving * np.nan), "NaN"),
        (lambda p: Problem(p.dynamics, p.arriving, ends=2), "ends must"),
        (lambda p: Problem(p.dynamics, p.arriving, gamma=1), "gamma"),
        (lambda p: fit_belief(p, np.zeros((7, 7, 2))), "some above"),
        (lambda p: fit_belief(p, np.ones((7, 2))), "counts has shape"),
        (lambda p: infer_rewards(p.dynamics, "many"), "counts must be"),
    ],
)
def test_bad_tables_are_refused(call, cause):
    with pytest.raises(InputError, match=cause):
        call(corridor())


def train(folder, person, episodes, **hyperparameters):
    demo = folder / "walks.demo"
    cli("record", "gridworld", "--person", person, "--episodes", episodes, "--out", demo)
    settings = {"demo_path": str(demo), "scene": "gridworld", **hyperparameters}
    config = write_config(
        folder, {"Gridworld": {"trainer_type": "inverse_soft_q", "hyperparameters": settings}}
    )
    cli("train", config, "--scene=gridworld", "--run-id=run", "--seed=0")
    run = folder / "results" / "run"
    figures = cli("evaluate", run / "Gridworld.onnx", "--scene=gridworld", "--person", person, "--json")
    return figures, json.loads((run / "Gridworld" / "belief.json").read_text()), run / "Gridworld"


def test_mixed_up_controls_are_put_right(tmp_path):
    figures, belief, _ = train(tmp_path, "misguided:seed=5", 40)
    assert figures["alone"]["success"] < 0.3 and figures["assisted"]["success"] > 0.95
    assert belief[f"cell 3,3: left means {MOVES[mixed_up(5, False)[0, 0]]}"]["low"] == 1


def test_few_recordings_leave_a_belief_for_each_cell_in_doubt(tmp_path):
    _, belief, folder = train(tmp_path, "misguided:per_cell=1", 20)
    assert sum(row["low"] for name, row in belief.items() if name.startswith("cell")) < 100
    assert "do not pin down" in (folder / "report.html").read_text()


def test_settings_that_tables_have_no_use_for_are_refused(tmp_path):
    with pytest.raises(InputError, match="cannot honour transfer: goal together with scene: gridworld"):
        train(tmp_path, "expert", 20, transfer="goal")


def test_the_manual_s_example_prints_what_it_says(capsys):
    page = (Path(__file__).parents[1] / "docs" / "reward-inference.md").read_text(encoding="utf-8")
    example = page.split("```python")[1].split("```")[0]
    exec(example, {})
    assert capsys.readouterr().out.splitlines() == re.findall(r"# (tensor\(.*\)):", example)
