"""The grid world's people."""

from steadyhand.people.factory import Factory, Setting
from steadyhand.people.planning import NOISE
from steadyhand.people.walker import Walker, grid_problem, mixed_up
from steadyhand.scenes.gridworld import Gridworld


def expert(values: dict[str, float]) -> Walker:
    problem = grid_problem()
    return Walker(problem.logits(problem.solve()) / values["noise"])


def misguided(values: dict[str, float]) -> Walker:
    """Permuted controls leave every cell's value as it is, and permute Q."""
    believed = mixed_up(round(values["seed"]), values["per_cell"] >= 0.5)
    return Walker(expert(values).logits.take_along_dim(believed[None], -1))


def people(scene: Gridworld) -> dict[str, Factory]:
    mix_up = {"seed": Setting(0, 0, 1e9), "per_cell": Setting(0, 0, 1)}
    return {
        "expert": Factory({"noise": NOISE}, expert),
        "misguided": Factory({**mix_up, "noise": NOISE}, misguided),
    }
