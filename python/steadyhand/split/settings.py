"""What a run of split_ppo can be told."""

from dataclasses import dataclass, field

from steadyhand.networks.shape import Network

ORDERS = ("together", "ppo_first")


@dataclass(frozen=True)
class Settings:
    """docs/split-ppo.md describes each."""

    network: Network = field(default_factory=Network)
    cloned_actions: tuple[int, ...] = ()
    order: str = "together"
    initial_log_std: float = -1.1  # a third of the range to either side, as for stock PPO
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

    @property
    def agents(self) -> int:
        """How many play a bundled scene by default: enough to be fast, with 40 decisions each an update."""
        return max(1, min(self.buffer_size // max(40, self.network.sequence_length * self.recurrent), 1024))

    @property
    def recurrent(self) -> bool:
        return self.network.memory_size > 0

    def scheduled(self, name: str, step: int) -> float:
        """A linear schedule ends where ML-Agents' does."""
        first, last = getattr(self, name), {"learning_rate": 1e-10, "beta": 1e-5, "epsilon": 0.1}[name]
        progress = min(1.0, step / max(1, self.max_steps)) if name in self.annealed else 0.0
        return first + progress * (min(first, last) - first)
