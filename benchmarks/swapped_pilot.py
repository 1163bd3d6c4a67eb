"""A scene we did not write: Gymnasium's scripted pilot flies its Box2D lander, left and right swapped."""

from pathlib import Path

import torch
import typer
from commands import read_json, run, train, write_config
from gymnasium.envs.box2d.lunar_lander import heuristic

from steadyhand.assist.trial import Arm, Score, Trial
from steadyhand.bridge.contract import Model
from steadyhand.bridge.demonstrations import as_recording
from steadyhand.bridge.gym import GymEnv, make_vector_env
from steadyhand.bridge.recorder import write_demo
from steadyhand.bridge.wire import free_port
from steadyhand.core.stream import play_out
from steadyhand.people.person import Person
from steadyhand.training.evaluation import Exported

AGENTS, RECORDED, EVALUATED = 32, 40, 300
SOLVED = 200  # Gymnasium's mark for a successful episode


class Scripted(Person):
    def __init__(self, vector_env: GymEnv, swapped: bool) -> None:
        self.env, self.swapped = vector_env.envs.envs[0], swapped

    def decide(self, x: torch.Tensor, mask: torch.Tensor, generator: torch.Generator) -> torch.Tensor:
        actions = [heuristic(self.env, state) for state in x.tolist()]
        if self.env.unwrapped.continuous:
            return torch.tensor([[main, -side if self.swapped else side] for main, side in actions]).float()
        return torch.tensor([[(0, 3, 2, 1)[a] if self.swapped else a] for a in actions]).float()


def fly(vector_env: GymEnv, swapped: bool, arm: Arm, episodes: int, seed: int, shown: int = 0) -> Score:
    trial = Trial(
        vector_env.spec,
        vector_env.spec.situation_columns(),
        Scripted(vector_env, swapped),
        [arm],
        episodes,
        seed,
        shown,
    )
    play_out(vector_env, trial, seed)
    return trial.scores()[0]


def main(
    folder: Path = Path("results/box2d"),
    driver: str = "mlagents-learn",
    seed: int = 0,
    continuous: bool = False,
) -> None:
    torch.set_num_threads(1)
    vector_env = GymEnv(make_vector_env(f"LunarLander{'Continuous' * continuous}-v3", AGENTS), "Box2D")
    demo, name = folder / f"swapped-{seed}.demo", f"swapped-{seed}"
    write_demo(
        demo,
        as_recording(
            fly(vector_env, True, Arm("alone"), RECORDED, 100 + seed, RECORDED).shown, vector_env.spec
        ),
    )
    config = write_config(folder / f"{name}.yaml", "Box2D", {"demo_path": str(demo)})
    print(f"Training took {train(config, name, vector_env, driver, '--seed', seed):.0f} s.")
    print(read_json(folder / name / "Box2D" / "summary.json")["reason"])

    model = folder / name / "Box2D.onnx"
    assisted = Arm("assisted", Exported(Model.load(model), vector_env.spec, "Box2D"))
    for label, swapped, arm in [
        ("unswapped", False, Arm("alone")),
        ("swapped", True, Arm("alone")),
        ("swapped, assisted", True, assisted),
    ]:
        score = fly(vector_env, swapped, arm, EVALUATED, 200 + seed)
        success = (score.returns >= SOLVED).float().mean()
        print(f"{label:<18} success {success:6.1%}  return {score.mean:7.1f}  override {score.override:6.1%}")

    port = free_port()
    arguments = "evaluate", model, "--editor", "--person", demo, "--port", port, "--seed", 300 + seed
    print(
        "evaluate --editor, with a clone of the recordings:",
        run("steadyhand", *arguments, vector_env=vector_env, port=port)[0],
        sep="\n",
    )


if __name__ == "__main__":
    typer.run(main)
