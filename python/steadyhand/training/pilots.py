"""The pilots that a copilot's config names: simulated people, clones, and a person's fitted belief."""

from collections.abc import Sequence
from pathlib import Path

import torch

from steadyhand.assist.settings import Settings as AssistSettings
from steadyhand.beliefs.settings import Settings as BeliefSettings
from steadyhand.beliefs.value_learner import stored_person
from steadyhand.bridge.demonstrations import as_demonstrations, load_recordings
from steadyhand.bridge.recording import Recording
from steadyhand.copilot.experts import saved_expert
from steadyhand.copilot.settings import ANY, EXPERT, MOST_PILOTS, Settings
from steadyhand.core.discretized import DiscretizedActions
from steadyhand.core.spec import Spec
from steadyhand.errors import InputError
from steadyhand.nn.settings import NetworkSettings
from steadyhand.people.clone import Clone
from steadyhand.people.named import factories, named_person
from steadyhand.people.person import Person
from steadyhand.people.spelling import is_recording
from steadyhand.scenes.scene import Scene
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
    """Reads the files at once. Called with a bundled scene, or else an expert, it gives the people."""

    def __init__(self, settings: Settings, spec: Spec, seed: int) -> None:
        self.settings, self.spec = settings, spec
        self.made = {BELIEVER: believer(Path(settings.belief), settings, spec)} if settings.belief else {}
        for name in filter(is_recording, settings.pilots):
            self.made[name] = clone(
                load_recordings(Path(name).expanduser()), spec, seed, settings.goal_indices
            )

    def __call__(self, scene: Scene | None, expert: Person) -> dict[str, Person]:
        known = factories(self.spec, scene, expert)
        everyone = [name for name in EVERYONE if name.partition(":")[0] in known]
        names = [name for given in self.settings.pilots for name in (everyone if given == ANY else [given])]
        names = list(dict.fromkeys([BELIEVER] * bool(self.settings.belief) + names + [EXPERT]))
        if len(names) - 1 > MOST_PILOTS:
            raise InputError(f"The config names {len(names) - 1} pilots. Use at most {MOST_PILOTS}.")
        return {name: self.made.get(name) or named_person(name, self.spec, scene, expert) for name in names}


def belief_checkpoint(path: Path, behavior: str) -> Path:
    """From a run's folder, its behavior's, or any file in either."""
    folder = path if path.is_dir() else path.parent
    if path.suffix == ".pt":
        return path
    return (folder / behavior if (folder / behavior).is_dir() else folder) / checkpoints.LATEST


def believer(path: Path, settings: Settings | AssistSettings, spec: Spec) -> Person:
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
    stored = {key: identity[key] for key in ("scene", "gamma", "hidden_units", "num_layers")}
    return stored_person(state, BeliefSettings(settings.goal_indices, **stored), spec)


def learned_expert(model: Path, spec: Spec) -> tuple[Person, list[int]] | None:
    """The expert in the checkpoint beside a copilot or assist model, and the columns that it reads."""
    file = model.with_suffix("") / checkpoints.LATEST
    identity, state = checkpoints.read(file, spec.fingerprint()) if file.is_file() else ({}, {})
    if identity.get("trainer_type") not in ("assist", "copilot"):
        return None
    goal, others = identity["goal columns"], {*identity["goal columns"], *spec.pilot_columns()}
    columns = [i for i in range(spec.observation_size) if i not in others]
    network = NetworkSettings(
        identity["hidden_units"], identity["num_layers"], identity.get("memory_size", 0)
    )
    expert = saved_expert(state, spec, columns, goal, network)
    return (expert, columns + goal) if expert else None
