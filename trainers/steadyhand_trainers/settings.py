"""The YAML, as both drivers read it."""

from pathlib import Path
from typing import TYPE_CHECKING, List, Optional  # noqa: UP035  (ML-Agents' cattrs knows only these forms)

import attr
from mlagents.trainers.settings import (
    EncoderType,
    HyperparamSettings,
    RewardSignalType,
    ScheduleType,
    TrainerSettings,
)

from steadyhand.beliefs.settings import METHODS, TRANSFERS, Settings
from steadyhand.errors import InputError
from steadyhand.scenes import SCENES

if TYPE_CHECKING:
    from steadyhand.training.run import Plan

TRAINER_TYPE = "inverse_soft_q"
MOST_UNITS, MOST_LAYERS, LARGEST_BATCH = 2048, 16, 8192


@attr.s(auto_attribs=True)
class InverseSoftQSettings(HyperparamSettings):
    demo_path: Optional[str] = None  # noqa: UP045
    scene: Optional[str] = None  # noqa: UP045
    method: str = Settings.method
    transfer: str = Settings.transfer
    goal_indices: List[int] = attr.ib(factory=list)  # noqa: UP006
    steps_per_update: Optional[float] = None  # noqa: UP045
    penalty_updates: int = Settings.penalty_updates
    batch_size: int = Settings.batch_size
    buffer_size: int = Settings.buffer_size
    learning_rate: float = Settings.learning_rate
    learning_rate_schedule: ScheduleType = ScheduleType.LINEAR


def learner_settings(behavior: str, trainer: TrainerSettings) -> Settings:
    """Refuses whatever this trainer could not honour."""
    given, network = trainer.hyperparameters, trainer.network_settings
    reward = trainer.reward_signals.get(RewardSignalType.EXTRINSIC)
    scene, method, transfer = (
        text and text.strip().lower() for text in (given.scene, given.method, given.transfer)
    )
    unsupported = {
        "network_settings.memory": network.memory,
        "network_settings.vis_encode_type": network.vis_encode_type != EncoderType.SIMPLE,
        "behavioral_cloning": trainer.behavioral_cloning,
        "self_play": trainer.self_play,
        "threaded": trainer.threaded,
        "time_horizon": trainer.time_horizon != attr.fields(TrainerSettings).time_horizon.default,
        "reward_signals other than extrinsic": not reward or len(trainer.reward_signals) > 1,
        "goal_indices together with scene": scene and given.goal_indices,
        "buffer_size together with scene": scene and given.buffer_size != Settings.buffer_size,
    }
    positive = {
        "max_steps": trainer.max_steps,
        "summary_freq": trainer.summary_freq,
        "checkpoint_interval": trainer.checkpoint_interval,
        "strength": reward.strength if reward else 1,
        "steps_per_update": 1 if given.steps_per_update is None else given.steps_per_update,
        **{name: getattr(given, name) for name in ("penalty_updates", "buffer_size", "learning_rate")},
    }
    sizes = {
        "hidden_units": (network.hidden_units, MOST_UNITS),
        "num_layers": (network.num_layers, MOST_LAYERS),
        "batch_size": (given.batch_size, LARGEST_BATCH),
    }
    choices = {
        "method": (method, METHODS),
        "transfer": (transfer, TRANSFERS),
        "scene": (scene or SCENES[0], SCENES),
    }
    problems = [
        f"{TRAINER_TYPE} cannot honour {name}. Remove it." for name, used in unsupported.items() if used
    ]
    problems += [
        f"{name} is {value}. It must be above 0." for name, value in positive.items() if not value > 0
    ]
    problems += [
        f"{name} is {n}. Use 1 to {most}." for name, (n, most) in sizes.items() if not 1 <= n <= most
    ]
    problems += [
        f"{name} is {text!r}. Use {' or '.join(known)}."
        for name, (text, known) in choices.items()
        if text not in known
    ]
    if not given.demo_path:
        problems.append("demo_path is missing. Under hyperparameters, name a .demo file or a folder of them.")
    if reward and not 0 < reward.gamma < 1:
        problems.append(f"gamma is {reward.gamma}. It must lie between 0 and 1.")
    if problems:
        raise InputError("\n".join(f"In the config for {behavior}: {problem}" for problem in problems))
    return Settings(
        scene=scene or None,
        method=method,
        transfer=transfer,
        goal_indices=tuple(given.goal_indices),
        max_steps=trainer.max_steps,
        steps_per_update=given.steps_per_update,
        penalty_updates=given.penalty_updates,
        batch_size=given.batch_size,
        buffer_size=given.buffer_size,
        learning_rate=given.learning_rate,
        anneal=given.learning_rate_schedule == ScheduleType.LINEAR,
        gamma=reward.gamma,
        hidden_units=network.hidden_units,
        num_layers=network.num_layers,
    )


def make_plan(folder: Path, trainer: TrainerSettings, seed: int, resume: bool, inference: bool) -> "Plan":
    """Checks the settings and reads the recordings."""
    # Imported here, so that runs of other trainers do not pay for ours.
    from steadyhand.bridge.demonstrations import load_recordings
    from steadyhand.training.run import Plan

    settings = learner_settings(folder.name, trainer)
    if inference and not (resume or trainer.init_path):
        raise InputError("--inference needs a trained assistant. Add --resume or --initialize-from.")
    return Plan(
        folder,
        settings,
        load_recordings(Path(trainer.hyperparameters.demo_path).expanduser()),
        seed,
        resume,
        inference,
        Path(trainer.init_path) if trainer.init_path else None,
        trainer.checkpoint_interval,
        trainer.keep_checkpoints,
        trainer.summary_freq,
    )
