"""The pilots that a copilot's config names: simulated people, clones, and a person's fitted belief."""

from collections.abc import Sequence
from pathlib import Path

import torch

from steadyhand.beliefs.belief import Belief
from steadyhand.beliefs.learned_dynamics import LearnedDynamics
from steadyhand.bridge.demonstrations import as_demonstrations, load_recordings
from steadyhand.bridge.recording import Recording
from steadyhand.copilot.bundled import BundledScene
from steadyhand.copilot.crew import LearnedExpert
from steadyhand.copilot.learner import EXPERT
from steadyhand.copilot.mind import Mind
from steadyhand.copilot.settings import ANY, MOST_PILOTS, Settings
from steadyhand.core.discretized import DiscretizedActions
from steadyhand.core.spec import Spec
from steadyhand.errors import InputError
from steadyhand.nn.settings import NetworkSettings, PPOSettings
from steadyhand.people.clone import Clone
from steadyhand.people.learned import LearnedPlayer, PlayerPolicy
from steadyhand.people.named import named_person, roles
from steadyhand.people.person import Idle, Person
from steadyhand.people.spelling import is_recording
from steadyhand.planning.dynamics import Dynamics, KnownDynamics
from steadyhand.planning.soft_value import SoftValue
from steadyhand.scenes import find_goal_scene
from steadyhand.training import checkpoints

EVERYONE = ("laggy", "noisy", "noisy:p=0.6", "sensor", "misguided", "misjudging", "none")
BELIEVER = "believer"


def clone(recordings: list[Recording], spec: Spec, seed: int, goal_indices: Sequence[int] = ()) -> Clone:
    spec.refuse_images(recordings[0].source, "a cloned person")
    torch.manual_seed(seed)
    return Clone(
        as_demonstrations(recordings, spec, goal_indices), DiscretizedActions(spec.continuous, spec.branches)
    )


class Pilots:
    """Checks the names and reads the files at once. Calling it, with the learned expert, gives the people."""

    def __init__(self, settings: Settings, spec: Spec, seed: int) -> None:
        self.settings, self.spec, self.bundled = settings, spec, BundledScene(spec, settings.goal_indices)
        if (count := len(self._names()) - 1) > MOST_PILOTS:
            raise InputError(f"The config names {count} pilots. Use at most {MOST_PILOTS}.")
        self.made = {BELIEVER: believer(Path(settings.belief), settings, spec)} if settings.belief else {}
        for name in filter(is_recording, settings.pilots):
            self.made[name] = clone(
                load_recordings(Path(name).expanduser()), spec, seed, settings.goal_indices
            )
        self(Idle(spec.action_size))

    def _names(self) -> list[str]:
        known = roles(self.spec, self.bundled.scene, Idle(self.spec.action_size))
        everyone = [name for name in EVERYONE if name.partition(":")[0] in known]
        names = [name for given in self.settings.pilots for name in (everyone if given == ANY else [given])]
        return list(dict.fromkeys([BELIEVER] * bool(self.settings.belief) + names + [EXPERT]))

    def __call__(self, expert: Person | None) -> dict[str, Person]:
        scene = self.bundled.scene
        return {n: self.made.get(n) or named_person(n, self.spec, scene, expert) for n in self._names()}


def belief_checkpoint(path: Path, behavior: str) -> Path:
    """From a run's folder, its behavior's, or any file in either."""
    folder = path if path.is_dir() else path.parent
    if path.suffix == ".pt":
        return path
    return (folder / behavior if (folder / behavior).is_dir() else folder) / checkpoints.LATEST


def believer(path: Path, settings: Settings, spec: Spec) -> Person:
    """The model of a person that a run of inverse_soft_q fitted."""
    file, goal_columns = (
        belief_checkpoint(path.expanduser(), spec.behavior),
        spec.goal_columns(settings.goal_indices),
    )
    if not path.expanduser().exists() or not file.with_name("belief.json").exists():
        raise InputError(
            f"belief is {path}, which holds no fitted belief. Name a finished run of inverse_soft_q."
        )
    shared = {"trainer_type": "inverse_soft_q", **spec.fingerprint(), "goal columns": goal_columns}
    identity, state = checkpoints.read(file, shared)
    if "value" not in state:
        raise InputError(f"belief is {path}, a table that cannot fly. Name a .demo file as the pilot.")
    world: Dynamics
    if identity["scene"]:
        world = KnownDynamics(find_goal_scene(identity["scene"]))
    else:
        options, size = (
            DiscretizedActions(spec.continuous, spec.branches),
            len(spec.state_columns(settings.goal_indices)),
        )
        world = LearnedDynamics(options, size, len(goal_columns))
        world.goals = state["value"]["world.goals"]
    value = SoftValue(world, identity["gamma"], identity["hidden_units"], identity["num_layers"])
    value.load_state_dict(state["value"])
    return Belief.recalled(state["belief"]).person(value)


def learned_expert(model: Path, spec: Spec) -> tuple[Person, list[int]] | None:
    """The expert in the checkpoint beside a copilot or assist model, and the columns that it reads."""
    file = model.with_suffix("") / checkpoints.LATEST
    identity, state = checkpoints.read(file, spec.fingerprint()) if file.is_file() else ({}, {})
    kind = identity.get("trainer_type")
    if kind != "assist" and not (kind == "copilot" and state["expert"]):
        return None
    goal, others = identity["goal columns"], {*identity["goal columns"], *spec.pilot_columns()}
    columns = [i for i in range(spec.observation_size) if i not in others]
    if kind == "assist":
        network = NetworkSettings(identity["hidden_units"], identity["num_layers"], identity["memory_size"])
        players = PlayerPolicy(spec, columns, goal, PPOSettings(network))
        players.load_state_dict(state["task"]["players"])
        return LearnedPlayer(players), columns + goal
    settings = Settings(hidden_units=identity["hidden_units"], num_layers=identity["num_layers"])
    mind = Mind(len(columns), max(1, len(goal)), DiscretizedActions(spec.continuous, spec.branches), settings)
    mind.restore(state["expert"])
    return LearnedExpert(mind), columns + goal
