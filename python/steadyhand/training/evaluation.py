"""A simulated or cloned person plays, alone and through an exported file in onnxruntime."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from math import isfinite
from pathlib import Path
from statistics import fmean
from typing import Any

import torch
from mlagents_envs.side_channel.engine_configuration_channel import EngineConfigurationChannel
from mlagents_envs.side_channel.side_channel_manager import SideChannelManager
from mlagents_envs.side_channel.stats_side_channel import StatsAggregationMethod, StatsSideChannel
from torch import Tensor

from steadyhand.assist.trial import LONGEST, Arm, Score, Trial
from steadyhand.bridge.contract import Model
from steadyhand.bridge.demonstrations import load_recordings
from steadyhand.bridge.wire import Connection
from steadyhand.core.policy import Policy
from steadyhand.core.spec import DEFAULT_ASSISTANCE, MAX_AGENTS, Spec
from steadyhand.core.stream import Stream, play_out
from steadyhand.errors import InputError
from steadyhand.importing import import_callable, names_callable
from steadyhand.people.named import named_person
from steadyhand.people.person import Person
from steadyhand.people.scripted import AtTheControls, Scripted, plays_all_agents
from steadyhand.people.spelling import is_recording
from steadyhand.progress import Progress
from steadyhand.scenes.scene import Scene
from steadyhand.scenes.simulation import Simulation
from steadyhand.training.pilots import clone, learned_expert

AGENTS, GYM_AGENTS = 128, 256

Figures = dict[str, dict[str, Any]]  # `alone` and `assisted`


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
    """A name, which needs a bundled scene, a scripted player, or recordings to clone."""
    if names_callable(text):
        if plays_all_agents(script := import_callable(text)):
            raise InputError(f"{text} takes `envs`, a vector environment, so it can play only with --gym.")
        return Scripted(script, spec)
    if is_recording(text):
        return clone(load_recordings(Path(text).expanduser()), spec, seed)
    return named_person(text, spec, scene)


@contextmanager
def _progress(trial: Trial) -> Iterator[Callable[[], None]]:
    def show() -> None:
        if progress.due:
            returns = trial.returns[: trial.scored][trial.complete[: trial.scored]]
            progress.update(len(returns), f"mean reward {returns.mean():.4g}" if len(returns) else "")

    how = "with the model" if trial.policies else "alone"
    with Progress(f"Playing {trial.scored} episodes {how}", trial.scored) as progress:
        yield show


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
) -> Figures:
    scores = play_bundled(model, scene, person, episodes, seed, assistance, compare)
    return {name: _figures(name, score, scene, {}) for name, score in scores.items()}


def evaluate_gym(
    model: Model, name: str, person: str | None, episodes: int, seed: int, assistance: float
) -> Figures:
    """On a Gymnasium environment: alone, then assisted from the same seed."""
    from steadyhand.bridge.gym import GymEnv, make_vector_env

    figures = {}
    with closing(GymEnv(make_vector_env(name, min(episodes, GYM_AGENTS)), name)) as vector_env:
        spec, vector_env.counted = vector_env.spec, episodes
        arms = _arms(model, spec, name, bool(person), assistance)
        script = import_callable(person) if person and names_callable(person) else None
        who: Person
        if script and plays_all_agents(script):
            who, columns = AtTheControls(), spec.pilot_columns()[:-2]
        elif script:
            encode = partial(vector_env.actions.rows, count=1)
            who = Scripted(script, spec, vector_env.observations.one, lambda actions: encode(actions[0]))
            columns = spec.situation_columns()
        else:
            who, columns = _person_in_own_scene(person, model, spec, seed)
        for arm in arms:
            vector_env.player = script(envs=vector_env.envs) if script and plays_all_agents(script) else None
            trial = Trial(spec, columns, who, [arm], episodes, seed)
            with _progress(trial) as show:
                play_out(vector_env, trial, seed, show)
            stats = {key: fmean(values.values()) for key, values in vector_env.stats.items() if values}
            figures[arm.name] = _figures(arm.name, trial.scores()[0], None, stats)
    return figures


def evaluate_live(
    model: Model,
    connection: Connection,
    person: str | None,
    episodes: int,
    seed: int,
    assistance: float,
    time_scale: float,
    compare: bool = True,
) -> Figures:
    """On a user's own scene: alone and then, after a reset, assisted. Its stats do not say whose they are."""
    engine, recorder = EngineConfigurationChannel(), StatsSideChannel()
    channels = SideChannelManager([engine, recorder])
    engine.set_configuration_parameters(time_scale=time_scale, target_frame_rate=-1, capture_frame_rate=60)
    connection.greet(seed)
    connection.send(None, bytes(channels.generate_side_channel_messages()))
    steps, figures = connection.receive(), Figures()
    if len(behaviors := {spec.behavior for spec in connection.specs.values()}) != 1:
        raise InputError(
            f"The scene asks for decisions for {', '.join(sorted(behaviors)) or 'no behavior'}. "
            "Leave Behavior Type at Default on the one to evaluate, and change it on the others."
        )
    spec = next(iter(connection.specs.values()))
    arms = _arms(model, spec, "the scene", compare and bool(person), assistance)
    who, columns = _person_in_own_scene(person, model, spec, seed)
    for arm in arms:
        if figures:
            connection.send(None)
            steps = connection.receive()
        trial = Trial(spec, columns, who, [arm], episodes, seed, spares=4 * MAX_AGENTS)
        stream = Stream(spec, trial)
        with _progress(trial) as show:
            while not trial.finished:
                connection.send({name: stream.step(some) for name, some in steps.items()})
                steps = connection.receive()
                channels.process_side_channel_message(connection.side_channel)
                show()
        played = max(episodes, len(stream.ended))
        stats = {key: _aggregate(values, played) for key, values in recorder.get_and_reset_stats().items()}
        figures[arm.name] = _figures(arm.name, trial.scores()[0], None, stats)
    return figures


def _person_in_own_scene(person: str | None, model: Model, spec: Spec, seed: int) -> tuple[Person, list[int]]:
    """And the columns that they read. Named people are made from the expert that the model's run learned."""
    text = person or "none"
    named = not (is_recording(text) or names_callable(text) or text == "none")
    if named and (found := learned_expert(Path(model.source), spec)):
        return named_person(text, spec, None, found[0]), found[1]
    return find_person(text, spec, None, seed), spec.situation_columns()


def _aggregate(reported: list[tuple[float, StatsAggregationMethod]], episodes: int) -> float:
    """As StatsRecorder was asked to. A sum is given for one episode."""
    values, method = [value for value, _ in reported], reported[-1][1]
    if method == StatsAggregationMethod.SUM:
        return sum(values) / episodes
    return values[-1] if method == StatsAggregationMethod.MOST_RECENT else fmean(values)


def _figures(arm: str, score: Score, scene: Scene | None, stats: dict[str, float]) -> dict[str, Any]:
    of_assistants = ("override", "jitter") if arm == "alone" else ()
    figures = {name: value for name, value in score.figures(scene).items() if name not in of_assistants}
    return figures | {"stats": {name: round(value, 4) for name, value in stats.items() if isfinite(value)}}
