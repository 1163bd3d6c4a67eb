"""A simulated or cloned person plays, alone and through an exported file in onnxruntime."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import torch
from mlagents_envs.side_channel.engine_configuration_channel import EngineConfigurationChannel
from mlagents_envs.side_channel.side_channel_manager import SideChannelManager
from rich.console import Console
from rich.progress import Progress
from torch import Tensor

from steadyhand.assist.trial import LONGEST, Arm, Score, Trial
from steadyhand.bridge.contract import Model
from steadyhand.bridge.demonstrations import load_recordings
from steadyhand.bridge.wire import Connection
from steadyhand.core.policy import Policy
from steadyhand.core.spec import DEFAULT_ASSISTANCE, MAX_AGENTS, Spec
from steadyhand.core.stream import Stream
from steadyhand.errors import InputError
from steadyhand.people.named import named_person
from steadyhand.people.person import Person
from steadyhand.people.spelling import is_recording
from steadyhand.scenes.scene import Scene
from steadyhand.scenes.simulation import Simulation
from steadyhand.training.pilots import clone, learned_expert

AGENTS = 128


class Exported(Policy):
    def __init__(self, model: Model, spec: Spec, scene: str) -> None:
        super().__init__()
        model.require_fit(spec, scene)
        self.model, self.columns, self.memory_size = (
            model,
            list(range(spec.observation_size)),
            model.memory_size,
        )

    def forward(self, seen: Tensor, mask: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
        actions, after = self.model(seen.numpy(), mask.numpy(), memory.numpy())
        return torch.from_numpy(actions), torch.from_numpy(after)


def find_person(text: str, spec: Spec, scene: Scene | None, seed: int) -> Person:
    """A name, which needs a bundled scene, or recordings to clone."""
    if is_recording(text):
        return clone(load_recordings(Path(text).expanduser()), spec, seed)
    return named_person(text, spec, scene)


@contextmanager
def _progress(trial: Trial) -> Iterator[Callable[[], None]]:
    console = Console(stderr=True)
    with Progress(
        console=console, transient=True, redirect_stdout=False, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("Playing episodes", total=len(trial.complete))
        yield lambda: bar.update(task, completed=int(trial.complete.sum()))


def simulate(scene: Scene, person: Person, arm: Arm, episodes: int, seed: int, keep: bool = False) -> Score:
    trial = Trial(
        scene.spec, scene.spec.situation_columns(), person, [arm], episodes, seed + 1, episodes * keep, scene
    )
    agents = AGENTS if scene.max_decisions <= LONGEST else MAX_AGENTS  # long episodes all run at once
    with _progress(trial) as show, torch.inference_mode():
        simulation = Simulation(scene, min(episodes, agents))
        simulation.begin(seed)
        while not trial.finished:
            if simulation.play(trial):
                show()
    return trial.scores()[0]


def usual_assistance(person: str | None) -> float:
    return DEFAULT_ASSISTANCE if person else 1.0


def _arms(model: Model, spec: Spec, scene: str, compare: bool, assistance: float) -> list[Arm]:
    assisted = Arm("assisted", Exported(model, spec, scene), assistance)
    return [Arm("alone"), assisted] if compare else [assisted]


def play_bundled(
    model: Model,
    scene: Scene,
    person: str | None,
    episodes: int,
    seed: int,
    assistance: float,
    compare: bool = True,
    keep: bool = False,
) -> dict[str, Score]:
    """Alone, if there is a person to `compare`, and assisted, from the same starts."""
    arms = _arms(model, scene.spec, f"the {scene.name} scene", compare and bool(person), assistance)
    who = find_person(person or "none", scene.spec, scene, seed)
    return {arm.name: simulate(scene, who, arm, episodes, seed, keep) for arm in arms}


def evaluate_bundled(
    model: Model,
    scene: Scene,
    person: str | None,
    episodes: int,
    seed: int,
    assistance: float = DEFAULT_ASSISTANCE,
    compare: bool = True,
) -> dict[str, dict[str, float]]:
    return _figures(play_bundled(model, scene, person, episodes, seed, assistance, compare), scene)


def evaluate_live(
    model: Model,
    connection: Connection,
    person: str | None,
    episodes: int,
    seed: int,
    assistance: float,
    time_scale: float,
    compare: bool = True,
) -> dict[str, dict[str, float]]:
    """On a user's own scene, where episodes alone and assisted take turns."""
    engine = EngineConfigurationChannel()
    engine.set_configuration_parameters(time_scale=time_scale, target_frame_rate=-1, capture_frame_rate=60)
    connection.greet(seed)
    connection.send(None, bytes(SideChannelManager([engine]).generate_side_channel_messages()))
    reports = connection.receive()
    if len(behaviors := {spec.behavior for spec in connection.specs.values()}) != 1:
        raise InputError(
            f"The scene asks for decisions for {', '.join(sorted(behaviors)) or 'no behavior'}. "
            "Leave Behavior Type at Default on the one to evaluate, and change it on the others."
        )
    spec = next(iter(connection.specs.values()))
    arms = _arms(model, spec, "the scene", compare and bool(person), assistance)
    columns, text = spec.situation_columns(), person or "none"
    if not is_recording(text) and text != "none" and (found := learned_expert(Path(model.source), spec)):
        who, columns = named_person(text, spec, None, found[0]), found[1]
    else:
        who = find_person(text, spec, None, seed)
    trial = Trial(spec, columns, who, arms, episodes, seed)
    stream = Stream(spec, trial)
    with _progress(trial) as show:
        while not trial.finished:
            connection.send({name: stream.step(some) for name, some in reports.items()})
            reports = connection.receive()
            show()
    return _figures({arm.name: score for arm, score in zip(arms, trial.scores(), strict=True)}, None)


def _figures(scores: dict[str, Score], scene: Scene | None) -> dict[str, dict[str, float]]:
    figures = {arm: score.figures(scene) for arm, score in scores.items()}
    figures.get("alone", {}).pop("override", None)
    return figures
