"""What a run of split_ppo can be told."""

from dataclasses import dataclass

from steadyhand.nn.settings import PPOSettings

ORDERS = ("together", "ppo_first")


@dataclass(frozen=True)
class Settings(PPOSettings):
    """docs/split-ppo.md describes each."""

    cloned_actions: tuple[int, ...] = ()
    order: str = "together"
    initial_log_std: float = -1.1  # a third of the range to either side, as for stock PPO

    @property
    def agents(self) -> int:
        """How many play a bundled scene by default: enough to be fast, with 40 decisions each an update."""
        return max(1, min(self.buffer_size // max(40, self.network.sequence_length * self.recurrent), 1024))
