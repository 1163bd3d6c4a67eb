"""The YAML of `split_ppo`: stock PPO's, and the split."""

from typing import List, Optional

import attr
from mlagents.trainers.ppo.optimizer_torch import PPOSettings
from mlagents.trainers.settings import ScheduleType, TrainerSettings

from steadyhand.nn.settings import Network
from steadyhand.split.settings import ORDERS, Settings
from steadyhand_trainers.checks import MOST_UNITS, Checks, word

LARGEST_BUFFER, MOST_EPOCHS = 4_000_000, 1000
SAME_NAME = ("batch_size", "buffer_size", "num_epoch", "learning_rate", "beta", "epsilon", "lambd")


@attr.s(auto_attribs=True)
class Hyperparameters(PPOSettings):
    demo_path: Optional[str] = None
    cloned_actions: List[int] = attr.ib(factory=list)
    order: str = Settings.order
    initial_log_std: float = Settings.initial_log_std
    # As for stock PPO, these follow learning_rate_schedule unless given.
    beta_schedule: Optional[ScheduleType] = None
    epsilon_schedule: Optional[ScheduleType] = None


def read(trainer: TrainerSettings, checks: Checks) -> Settings:
    given, network = trainer.hyperparameters, trainer.network_settings
    memory = attr.asdict(network.memory) if network.memory else {}
    settings = Settings(
        network=Network(network.hidden_units, network.num_layers, normalize=network.normalize, **memory),
        cloned_actions=tuple(sorted(set(given.cloned_actions))),
        order=word(given.order) or "",
        initial_log_std=given.initial_log_std,
        max_steps=trainer.max_steps,
        time_horizon=trainer.time_horizon,
        gamma=checks.reward.gamma,
        annealed=tuple(
            name
            for name in Settings.annealed
            if (getattr(given, f"{name}_schedule") or given.learning_rate_schedule) == ScheduleType.LINEAR
        ),
        **{name: getattr(given, name) for name in SAME_NAME},
    )
    checks.unsupported({"shared_critic": given.shared_critic})
    checks.positive(
        learning_rate=given.learning_rate, epsilon=given.epsilon, time_horizon=trainer.time_horizon
    )
    checks.between("buffer_size", given.buffer_size, 2, LARGEST_BUFFER)
    checks.between("batch_size", given.batch_size, 1, given.buffer_size)
    checks.between("num_epoch", given.num_epoch, 1, MOST_EPOCHS)
    for name in ("gamma", "lambd", "beta"):
        checks.between(name, getattr(settings, name), 0, 1)
    if memory:
        checks.between("memory_size", memory["memory_size"], 2, MOST_UNITS)
        checks.between("sequence_length", memory["sequence_length"], 1, given.batch_size)
    checks.between("initial_log_std", given.initial_log_std, -10, 2)
    checks.choice("order", settings.order, ORDERS)
    if given.cloned_actions:
        checks.recordings(given.demo_path)
        checks.require(min(given.cloned_actions) >= 0, "cloned_actions has a negative index. Count from 0.")
    else:
        checks.require(not given.demo_path, "demo_path needs cloned_actions, such as [3, 4]. Add it.")
    return settings
