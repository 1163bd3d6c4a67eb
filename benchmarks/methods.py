"""`amortized` against `penalty`, on the same recordings: parameter error by seconds of fitting."""

import time
from collections.abc import Iterator
from pathlib import Path

import torch
import typer
from beliefs import LANDER, RECORDED, draw_people, read_config

from steadyhand.assist.trial import Arm
from steadyhand.beliefs import amortized
from steadyhand.beliefs.belief import Belief
from steadyhand.beliefs.likelihood import Likelihood
from steadyhand.beliefs.penalty import penalty_steps
from steadyhand.beliefs.settings import Settings
from steadyhand.beliefs.value_trainers import KnownValueTrainer
from steadyhand.bridge.demonstrations import as_demonstrations, as_recording
from steadyhand.people.named import named_person
from steadyhand.training import checkpoints
from steadyhand.training.evaluation import simulate


def amortized_fit(likelihood: Likelihood, real: Belief) -> Iterator[Belief]:
    yield amortized.polish(likelihood, amortized.fit(likelihood, real))


def main(
    value: Path = Path("results/lander"),
    people: int = 5,
    updates: int = Settings.penalty_updates,
    seed: int = 2027,
) -> None:
    torch.set_num_threads(1)
    torch.manual_seed(seed)
    network = read_config(value)["network_settings"]
    trainer = KnownValueTrainer(
        LANDER, Settings(hidden_units=network["hidden_units"], num_layers=network["num_layers"])
    )
    trainer.value.load_state_dict(checkpoints.load(value / "Lander" / checkpoints.LATEST, {})["value"])
    real, constraints = Belief.real(len(LANDER.physics)), trainer.constraints()
    rows = []  # for each person: seconds and errors, of the amortized fit and of each hundred penalty steps
    for number, (person, physics, _) in enumerate(draw_people("misguided", people, seed), seed + 1):
        flown = simulate(
            LANDER, named_person(person, LANDER.spec, LANDER), Arm("alone"), RECORDED, number, True
        )
        demos = as_demonstrations([as_recording(flown.shown, LANDER.spec)], LANDER.spec)
        likelihood, true = (
            Likelihood(trainer.value, demos, torch.arange(len(demos))),
            torch.tensor([*physics.values()]),
        )
        rows.append([])
        for fits in (
            amortized_fit(likelihood, real),
            penalty_steps(likelihood, real, constraints, updates),
        ):
            began = time.perf_counter()
            rows[-1] += [[time.perf_counter() - began, *(belief.physics / true - 1).abs()] for belief in fits]
    table = torch.tensor(rows)
    seconds, errors = table[..., 0].mean(0), table[..., 1:].transpose(0, 1).flatten(1).quantile(0.5, 1)
    print(f"amortized  {seconds[0]:6.1f} s  median error {errors[0]:.1%}")
    for i in sorted(
        {
            *torch.logspace(0, 1, 8, base=len(seconds) - 1).round().long().tolist(),
            1 + int(errors[1:].argmin()),
        }
    ):
        print(
            f"penalty    {seconds[i]:6.1f} s  median error {errors[i]:.1%}"
            f"  ({seconds[i] / seconds[0]:.0f} times as long)"
        )


if __name__ == "__main__":
    typer.run(main)
