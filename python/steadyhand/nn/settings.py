"""The parts of a config that several methods share."""

from dataclasses import dataclass, field
from typing import Protocol


class RunSettings(Protocol):
    """What the settings of every trainer type have."""

    @property
    def max_steps(self) -> int: ...


@dataclass(frozen=True)
class NetworkSettings:
    hidden_units: int = 128
    num_layers: int = 2
    memory_size: int = 0  # as in ML-Agents: the LSTM's two states together
    sequence_length: int = 64
    normalize: bool = False
    vis_encode_type: str = "simple"


@dataclass(frozen=True)
class ValueSettings:
    """Of a trainer that learns a value network from a replay or a model."""

    goal_indices: tuple[int, ...] = ()
    max_steps: int = 500_000
    steps_per_update: float | None = None
    batch_size: int = 512
    buffer_size: int = 500_000
    learning_rate: float = 3e-3
    anneal: bool = True
    gamma: float = 0.99
    hidden_units: int = 128
    num_layers: int = 2

    @property
    def network(self) -> NetworkSettings:
        return NetworkSettings(self.hidden_units, self.num_layers)


@dataclass(frozen=True)
class CloningSettings:
    """ML-Agents' `behavioral_cloning`. None stands for PPO's own value."""

    demo_path: str
    strength: float = 1.0
    steps: int = 0
    samples_per_update: int = 0
    num_epoch: int | None = None
    batch_size: int | None = None


@dataclass(frozen=True)
class SignalSettings:
    """One of ML-Agents' learned `reward_signals`. The last three settings are GAIL's alone."""

    name: str  # gail, curiosity or rnd
    strength: float = 1.0
    gamma: float = 0.99
    learning_rate: float = 3e-4
    network: NetworkSettings = field(default_factory=NetworkSettings)
    demo_path: str = ""
    use_actions: bool = False
    use_vail: bool = False


@dataclass(frozen=True)
class PPOSettings:
    """Stock PPO's settings, with ML-Agents' names and defaults."""

    network: NetworkSettings = field(default_factory=NetworkSettings)
    max_steps: int = 500_000
    batch_size: int = 1024
    buffer_size: int = 10_240
    num_epoch: int = 3
    time_horizon: int = 64
    learning_rate: float = 3e-4
    beta: float = 5e-3
    epsilon: float = 0.2
    lambd: float = 0.95
    gamma: float = 0.99
    annealed: tuple[str, ...] = ("learning_rate", "beta", "epsilon")
    strength: float = 1.0  # of the scene's reward, beside the signals
    signals: tuple[SignalSettings, ...] = ()
    behavioral_cloning: CloningSettings | None = None

    @property
    def signal_gammas(self) -> tuple[float, ...]:
        return tuple(signal.gamma for signal in self.signals)

    @property
    def imitated(self) -> list[str]:
        """The demo_paths of cloning and of GAIL."""
        paths = (part.demo_path for part in (self.behavioral_cloning, *self.signals) if part)
        return list(dict.fromkeys(filter(None, paths)))

    @property
    def recurrent(self) -> bool:
        return self.network.memory_size > 0

    def scheduled(self, name: str, step: int) -> float:
        """A linear schedule ends where ML-Agents' does."""
        first, last = getattr(self, name), {"learning_rate": 1e-10, "beta": 1e-5, "epsilon": 0.1}[name]
        progress = min(1.0, step / max(1, self.max_steps)) if name in self.annealed else 0.0
        return first + progress * (min(first, last) - first)
