"""What a run of `assist` can be told."""

from dataclasses import dataclass, replace

from steadyhand.nn.settings import NetworkSettings, PPOSettings

# The stages' shares of max_steps. The rest is for the episodes that the check has begun by then.
TASK, ASSISTANT, CHECK = 0.28, 0.6, 0.08
BUFFERS, LEAST_UPDATES = (1024, 8192), 400  # a short run updates more often, so that it still makes so many
# The assistant's discount, by whether the scene has a Goal. With none to say what a person is after, more
# foresight would steer them on to the route that its own players prefer.
GAMMAS = {False: 0.9, True: 0.97}
RUN = 32  # decisions of each agent in a rollout, where the number of agents is ours to choose


@dataclass(frozen=True)
class Settings(PPOSettings):
    """docs/assist.md describes each. PPO's settings are for learning the task; the assistant has its own."""

    belief: str | None = None
    goal_indices: tuple[int, ...] = ()
    assisted_actions: tuple[int, ...] | None = None
    max_override: float | None = None
    max_correction: float | None = None
    buffer_size: int = BUFFERS[1]
    learning_rate: float = 2e-3
    beta: float = 0.01
    lambd: float = 0.9
    annealed: tuple[str, ...] = ("learning_rate",)

    @property
    def rollout(self) -> int:
        return min(max(self.max_steps // LEAST_UPDATES, BUFFERS[0]), BUFFERS[1])

    @property
    def agents(self) -> int:
        """How many play in process by default."""
        return self.rollout // RUN

    def for_task(self) -> PPOSettings:
        settings = replace(self, max_steps=round(TASK * self.max_steps))
        if (self.buffer_size, self.batch_size) != (Settings.buffer_size, Settings.batch_size):
            return settings
        return replace(settings, buffer_size=self.rollout, batch_size=self.rollout // 8)

    def for_assistant(self, has_goal: bool) -> PPOSettings:
        return PPOSettings(
            NetworkSettings(64, 2),
            max_steps=round(ASSISTANT * self.max_steps),
            batch_size=self.rollout // 8,
            buffer_size=self.rollout,
            num_epoch=3,
            learning_rate=1e-3,
            beta=0.03,
            lambd=0.85,
            gamma=GAMMAS[has_goal],
            annealed=("learning_rate", "beta"),
        )
