"""The parts of a config that several methods share."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Network:
    hidden_units: int = 128
    num_layers: int = 2
    memory_size: int = 0  # as in ML-Agents: the LSTM's two states together
    sequence_length: int = 64
    normalize: bool = False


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
