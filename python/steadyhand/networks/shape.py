"""A config's network_settings."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Network:
    hidden_units: int = 128
    num_layers: int = 2
    memory_size: int = 0  # as in ML-Agents: the LSTM's two states together
    sequence_length: int = 64
    normalize: bool = False
