"""Stock PPO's YAML, which the trainers that use PPO share."""

from typing import Optional

import attr
from mlagents.trainers.ppo.optimizer_torch import PPOSettings as StockHyperparameters
from mlagents.trainers.settings import ScheduleType, TrainerSettings

from steadyhand.nn.settings import NetworkSettings, PPOSettings
from steadyhand_trainers.checks import MOST_EPOCHS, MOST_UNITS, Checks
from steadyhand_trainers.guidance import S, with_guidance

LARGEST_BUFFER = 4_000_000
SAME_NAME = ("batch_size", "buffer_size", "num_epoch", "learning_rate", "beta", "epsilon", "lambd")


@attr.s(auto_attribs=True)
class PPOHyperparameters(StockHyperparameters):
    demo_path: Optional[str] = None
    # As for stock PPO, these follow learning_rate_schedule unless given.
    beta_schedule: Optional[ScheduleType] = None
    epsilon_schedule: Optional[ScheduleType] = None


def ppo_settings(kind: type[S], trainer: TrainerSettings, checks: Checks) -> S:
    """Settings of this kind, with PPO's fields read and checked."""
    given, network, gamma = trainer.hyperparameters, trainer.network_settings, checks.reward.gamma
    memory = attr.asdict(network.memory) if network.memory else {}
    checks.positive(
        learning_rate=given.learning_rate, epsilon=given.epsilon, time_horizon=trainer.time_horizon
    )
    checks.between("buffer_size", given.buffer_size, 2, LARGEST_BUFFER)
    checks.between("batch_size", given.batch_size, 1, given.buffer_size)
    checks.between("num_epoch", given.num_epoch, 1, MOST_EPOCHS)
    for name, value in {"gamma": gamma, "lambd": given.lambd, "beta": given.beta}.items():
        checks.between(name, value, 0, 1)
    if memory:
        checks.between("memory_size", memory["memory_size"], 2, MOST_UNITS)
        checks.between("sequence_length", memory["sequence_length"], 1, given.batch_size)
    settings = kind(
        network=NetworkSettings(
            network.hidden_units,
            network.num_layers,
            normalize=network.normalize,
            vis_encode_type=network.vis_encode_type.value,
            **memory,
        ),
        max_steps=trainer.max_steps,
        time_horizon=trainer.time_horizon,
        gamma=gamma,
        annealed=tuple(
            name
            for name in PPOSettings.annealed
            if (getattr(given, f"{name}_schedule") or given.learning_rate_schedule) == ScheduleType.LINEAR
        ),
        **{name: getattr(given, name) for name in SAME_NAME},
    )
    return with_guidance(settings, trainer, checks)
