"""One seed of the grid world's experiments: beliefs by the number of tasks, assistance, and rewards."""

from dataclasses import replace
from pathlib import Path

import torch
from beliefs import play, refit
from commands import read_json

from steadyhand.beliefs.rewards import expected_return, plan, reward_steps
from steadyhand.beliefs.tabular import fit_belief, fit_chances, made_certain
from steadyhand.people.named import named_person
from steadyhand.people.tabular import Problem
from steadyhand.people.walker import grid_problem, mixed_up, tally
from steadyhand.scenes import find_scene
from steadyhand.scenes.gridworld import CELLS, MOVES

SCENE, GRID = find_scene("gridworld"), grid_problem()
TASKS, REWARD_STEPS = (1, 3, 7, 14, 28, 49), (1, 2, 4, 8, 15, 25, 50, 100)
DEMONSTRATIONS, UNKNOWN_GOALS, EVALUATED = 1000, 10, 500
RECORDED = {False: (20, 200), True: (200, 2000)}  # episodes in all, by whether the mix-up is per cell


def demonstrations(person: str, each: int, generator: torch.Generator) -> torch.Tensor:
    """Counts from `each` episodes a task, walked in the real grid."""
    who, x = named_person(person, SCENE.spec, SCENE), SCENE.start(2 * each * CELLS + 2000, generator)
    x = torch.cat([x[(x[:, 2:] == torch.tensor(goal)).all(1)][:each] for goal in SCENE.goals])
    counts = 0
    for _ in range(SCENE.max_decisions):
        pressed = who.decide(x, torch.ones(len(x), len(MOVES)), generator)
        counts = counts + tally(x, pressed)
        x, _, over = SCENE.step(x, pressed, torch.ones(0))
        x = x[~over]
    return counts


def rewards(believed: torch.Tensor, counts: torch.Tensor, goals: torch.Tensor) -> dict:
    """The true return of replanning in the real grid. No method is told where an episode ends in success."""
    true, off = GRID[goals], torch.arange(CELLS + 1) == CELLS

    def earned(policy: torch.Tensor) -> float:
        return expected_return(true, policy)[true.ends == 0].mean().item()

    found = {
        "best": earned(plan(replace(true, temperature=1e-3))),
        "random": earned(torch.full_like(counts, 1 / len(MOVES))),
    }
    methods = {"belief": (believed, False), "plain": (GRID.dynamics, False), "serd": (GRID.dynamics, True)}
    for name, (dynamics, serd) in methods.items():
        steps = enumerate(reward_steps(dynamics, counts, off, serd=serd), 1)
        found[name] = [earned(plan(Problem(GRID.dynamics, r, off))) for n, r in steps if n in REWARD_STEPS]
    return found


def assisted(person: str, true: torch.Tensor, episodes: int, seed: int, folder: Path) -> dict:
    """Through `record`, `train` and the exported file."""
    fitted = refit(None, SCENE, person, episodes, seed, folder)
    statements = [item for item in read_json(fitted / "belief.json").items() if item[0].startswith("cell")]
    holds = []
    for row, (name, interval) in enumerate(statements):
        cell, word = row // len(MOVES), name.split()[-1]
        said = GRID.dynamics[cell, MOVES.index(word)].argmax() if word in MOVES else CELLS
        holds.append(interval["low"] <= int(said == true.flatten()[row]))
    sure = sum(interval["low"] for _, interval in statements) / len(statements)
    success = play(SCENE, person, fitted, EVALUATED, 10_000 + seed).figures(SCENE)["success"]
    return {"success": success, "covered": sum(holds) / len(holds), "sure": sure}


def study(seed: int, per_cell: bool, folder: Path) -> dict:
    person, generator = f"misguided:seed={seed},per_cell={per_cell:d}", torch.Generator().manual_seed(seed)
    true = GRID.dynamics.argmax(-1).gather(1, mixed_up(seed, per_cell))
    counts, tenth = (demonstrations(person, n, generator) for n in (DEMONSTRATIONS, DEMONSTRATIONS // 10))
    order, found = torch.randperm(CELLS, generator=generator), {"prior": [], "free": [], "certain": []}

    def accuracy(belief) -> float:
        return (belief.dynamics.argmax(-1) == true)[:CELLS].float().mean().item()

    for tasks in (order[:n] for n in TASKS):
        free = fit_chances(GRID[tasks], counts[tasks], prior=False)
        found["free"].append(accuracy(free))
        found["certain"].append(accuracy(made_certain(GRID[tasks], counts[tasks], free)))
        found["prior"].append(accuracy(fit_belief(GRID[tasks], counts[tasks])))
    found["tenth"] = accuracy(fit_belief(GRID, tenth))
    unknown, known = order[:UNKNOWN_GOALS], order[UNKNOWN_GOALS:]
    found["rewards"] = rewards(fit_belief(GRID[known], tenth[known]).dynamics, tenth[unknown], unknown)
    for name, who in {"alone": person, "expert": "expert"}.items():
        found[name] = play(SCENE, who, None, EVALUATED, 10_000 + seed).figures(SCENE)["success"]
    return found | {f"from {n}": assisted(person, true, n, seed, folder / str(n)) for n in RECORDED[per_cell]}
