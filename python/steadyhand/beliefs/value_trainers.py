"""Training the soft value: on a bundled scene's known rules, or on dynamics learned from the live scene."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import partial

import torch
from torch import Tensor
from torch.quasirandom import SobolEngine

from steadyhand.assist.goals import with_each_goal
from steadyhand.beliefs.learned_dynamics import LearnedDynamics
from steadyhand.beliefs.settings import Settings
from steadyhand.core.discretized import NEVER, sample
from steadyhand.core.spec import MAX_AGENTS
from steadyhand.core.stream import Decisions
from steadyhand.errors import InputError
from steadyhand.nn.optimizer import Optimizer
from steadyhand.nn.replay import ReplayBuffer
from steadyhand.people.person import Person
from steadyhand.planning import value_iteration
from steadyhand.planning.dynamics import Dynamics, KnownDynamics, TransitionBatch
from steadyhand.planning.soft_value import SoftValue
from steadyhand.planning.value_iteration import Batch, draw_beliefs, everyone, imagined, improve
from steadyhand.scenes.scene import GoalScene

MOST_REPLAY_BYTES = 512 << 20
CHECKS = 8  # steps in which the live agents must obey a bundled scene's rules before those are relied on
# The model first gets this share of the value's updates, and at least so many. Then it gets one in so many.
HEAD_START, LEAST_HEAD_START, MODEL_EVERY = 0.2, 800, 4
WIDE = 250  # From so many observed values on, the model learns from smaller batches.
RECORDED_SHARE = 16  # One row in so many comes from the recordings.
RELIABLE = 0.1  # a model's error, as a share of a usual change, below which long rollouts stay realistic


class ValueTrainer(ABC):
    """Trains `value` on imagined rollouts, and steers the live agents meanwhile."""

    batches: Iterator[Batch]

    def __init__(self, dynamics: Dynamics, settings: Settings) -> None:
        self.settings = settings
        self.value = SoftValue(dynamics, settings.gamma, settings.hidden_units, settings.num_layers)
        self.optimizer = Optimizer(self.value.weights())
        self.calibrated = False  # whether the weights mean anything yet
        self.reliable = True  # whether the dynamics can be trusted for many decisions on end

    @property
    @abstractmethod
    def ready(self) -> bool:
        """Whether it has seen enough of the live scene to update."""

    @abstractmethod
    def explore(self, decisions: Decisions, x: Tensor) -> Tensor:
        """An action for each live agent: [N, A]."""

    @abstractmethod
    def observe(self, steps: TransitionBatch) -> None: ...

    @abstractmethod
    def constraints(self) -> Tensor:
        """States and goals from all kinds of play, for the penalty method: [N, D]."""

    @abstractmethod
    def typical(self, n: int) -> Tensor:
        """States and goals that people of every belief get into: [n, D]."""

    @abstractmethod
    def beliefs(self, n: int, seed: int) -> Tensor:
        """Physics spread evenly over those that the value was trained for: [n, P]."""

    def update(self, rate: float, progress: float) -> dict[str, float]:
        self.calibrated = True
        fine = self.reliable and (self.optimizer.steps >= value_iteration.ROUGH_UPDATES or progress > 0.5)
        return {"Losses/Value Loss": improve(self.value, self.optimizer, next(self.batches), rate, fine)}

    def _spanning(self, n: int, seed: int) -> Tensor:
        dynamics = self.value.dynamics
        return dynamics.scale.spanning(SobolEngine(len(dynamics.physics), scramble=True, seed=seed).draw(n))

    @torch.no_grad()
    def _plan(self, x: Tensor, masks: Tensor, physics: Tensor, noise: Tensor | float) -> Tensor:
        options = self.value.dynamics.options
        logits = torch.where(options.allowed(masks), self.value.q(x, physics) / noise, NEVER)
        return options.action(sample(logits))


class KnownValueTrainer(ValueTrainer):
    """The live agents only show the value's progress, and prove that they obey the same physics."""

    def __init__(self, scene: GoalScene, settings: Settings) -> None:
        self.dynamics = KnownDynamics(scene)
        super().__init__(self.dynamics, settings)
        self.scene, self.real, self.checked = scene, torch.ones(len(scene.physics)), 0
        self.batches = imagined(self.value, partial(everyone, scene), settings.batch_size)

    @property
    def ready(self) -> bool:
        return self.checked >= CHECKS

    def explore(self, decisions: Decisions, x: Tensor) -> Tensor:
        return self._plan(x, decisions.masks, self.real, 0.5 if self.ready else 100.0)

    def observe(self, steps: TransitionBatch) -> None:
        self.dynamics.require_same_moves(steps)
        self.checked += 1

    def constraints(self) -> Tensor:
        valid, found = self.dynamics.options.valid, list[Tensor]()
        x = torch.cat([self.scene.start(1024, None), self.scene.anywhere(1024, None)])
        while len(x) and len(found) < self.scene.max_decisions:
            found.append(x)
            choice = sample(torch.where(valid, 0.0, NEVER).expand(len(x), -1, -1))
            x, end = self.dynamics.step(x, choice, self.real)
            x = x[end == 0]
        return torch.cat(found)

    def typical(self, n: int) -> Tensor:
        size = value_iteration.ROLLOUTS * value_iteration.SEQUENCE
        batches = imagined(self.value, partial(everyone, self.scene), size, sets=4)
        x = torch.cat([next(batches)[0] for _ in range(12)])
        return x[torch.randperm(len(x))[:n]]

    def beliefs(self, n: int, seed: int) -> Tensor:
        physics = self._spanning(4 * n, seed)
        return physics[~self.scene.hopeless(physics)][:n]


class LearnedValueTrainer(ValueTrainer):
    """The dynamics learn from replayed and recorded steps, and the value from rollouts that start at those.

    `player` has learned the task. It steers some of the live agents, so that successes keep coming.
    """

    def __init__(
        self, dynamics: LearnedDynamics, settings: Settings, player: Person, recorded: TransitionBatch | None
    ) -> None:
        super().__init__(dynamics, settings)
        self.dynamics, self.player, self.recorded = dynamics, player, recorded
        capacity = min(settings.buffer_size, MOST_REPLAY_BYTES // (8 * dynamics.feature_size + 64))
        self.replay, self.endings = ReplayBuffer(capacity), ReplayBuffer(capacity // 16 + 1)
        self.enough = min(10_000, capacity, max(100, settings.max_steps // 20))
        self.model_optimizer, self.generator = Optimizer(dynamics.parameters()), torch.Generator()
        self.believed = torch.ones(MAX_AGENTS, len(dynamics.physics))
        self.noise, self.aims = torch.ones(MAX_AGENTS, 1, 1), torch.zeros(MAX_AGENTS, dtype=torch.long)
        if recorded:
            self.endings.add(recorded.rows(recorded.terminated))

    @property
    def ready(self) -> bool:
        return len(self.replay) >= self.enough

    def explore(self, decisions: Decisions, x: Tensor) -> Tensor:
        """The planner has a belief and a noise of its own in each episode. Its errors correct the model.

        Some agents make for another goal than the scene's, which shows what a miss is worth.
        """
        slots, dynamics = decisions.slots, self.dynamics
        if len(new := slots[decisions.steps == 0]):
            self.believed[new] = self._draw_beliefs(len(new), real=0.5)
            self.noise[new] = (2.5 * torch.rand(len(new), 1, 1) - 1.5).exp()
            self.aims[new] = torch.randint(len(dynamics.goals), (len(new),))
        actions = self.player.decide(x, decisions.masks, self.generator)
        if not self.calibrated:
            return actions
        others = with_each_goal(x[:, : dynamics.state_size], dynamics.goals, dynamics.goal_drift)
        astray = others[torch.arange(len(x)), self.aims[slots] % len(dynamics.goals)]
        x = torch.where(slots[:, None] % 4 == 2, astray, x)
        planned = self._plan(x, decisions.masks, self.believed[slots], self.noise[slots])
        return torch.where(slots[:, None] % 8 == 7, actions, planned)

    def observe(self, steps: TransitionBatch) -> None:
        was_ready = self.ready
        self.replay.add(steps.rows(~steps.terminated))
        self.endings.add(steps.rows(steps.terminated))
        if self.endings.added > self.enough and not self.replay.added:
            raise InputError(
                "Every episode of the scene ends after one decision, so it has no physics to misjudge. Use "
                "trainer_type: assist."
            )
        if self.ready and not (was_ready or self.calibrated):
            self._find_goals()  # so that goals which cannot be listed are refused early

    def update(self, rate: float, progress: float) -> dict[str, float]:
        if not self.calibrated:
            self._start_model(rate)
        if not self.optimizer.steps:
            error = self._assess_model()
            restart = min(1.0, value_iteration.RESTART + (error / RELIABLE) ** 2 / 4)
            passes = 1 + self.reliable  # One-step targets go stale too soon to be used twice.
            self.batches = imagined(self.value, self._starts, self.settings.batch_size, 4, restart, passes)
        stats = {} if self.optimizer.steps % MODEL_EVERY else {"Losses/World Loss": self._update_model(rate)}
        return stats | super().update(rate, progress)

    def _start_model(self, rate: float) -> None:
        endings = TransitionBatch(*self.endings.all())
        self.dynamics.calibrate(self._sample(1 << 16), endings, self.settings.gamma)
        for update in range(updates := max(LEAST_HEAD_START, round(HEAD_START * self.settings.updates))):
            self._update_model(rate * (1 - 0.7 * update / updates))
        self.dynamics.survey(self._sample(4096))
        self._find_goals()

    def _update_model(self, rate: float) -> float:
        size = max(4, self.settings.batch_size // min(4, 1 + self.dynamics.state_size // WIDE))
        steps, ended = self._sample(size), self.endings.added
        endings = TransitionBatch(*self.endings.sample(size // 4)) if ended else steps.rows(slice(0))
        loss = self.dynamics.loss(steps, endings, ended / (ended + self.replay.added))
        self.model_optimizer.step(loss, rate)
        return loss.item()

    @torch.no_grad()
    def _assess_model(self) -> float:
        """Its mean error in a move, as a share of a usual one."""
        error = self.dynamics.misses(self._sample(4096))[:, : self.dynamics.state_size].abs().mean().item()
        self.reliable = error < RELIABLE
        return error

    def _sample(self, n: int) -> TransitionBatch:
        """Steps that did not terminate."""
        steps = TransitionBatch(*self.replay.sample(n))
        if self.recorded:
            recorded = self.recorded.rows(torch.randint(len(self.recorded.x), (n // RECORDED_SHARE,)))
            recorded = recorded.rows(~recorded.terminated)
            for column, part in zip(steps, recorded, strict=True):
                column[: len(part)] = part
        return steps

    @torch.no_grad()
    def _starts(self, n: int) -> tuple[Tensor, Tensor, Tensor]:
        """A rollout's first move gets the real step's residual, which keeps chance and contacts in it."""
        steps = self._sample(n)
        return steps.x, self._draw_beliefs(n, 0.15 if self.reliable else 0.6), self.dynamics.residual(steps)

    def _draw_beliefs(self, n: int, real: float) -> Tensor:
        """People misjudge some of the values, and seldom all."""
        physics = draw_beliefs(self.dynamics.scale, n, len(self.dynamics.physics), real)
        return torch.where(torch.rand_like(physics) < 0.25, 1.0, physics)

    def _find_goals(self) -> None:
        needs_goals = self.settings.transfer != "next_state" or self.settings.calibrate == "online"
        if not self.dynamics.find_goals(self._sample(4096)) and needs_goals:
            raise InputError(
                "The scene's goal keeps changing in a way that its other observations do not explain, as an "
                "offset in the agent's own frame does, so goals cannot be listed. Observe the goal and the "
                "agent's position along the world's axes, or use transfer: next_state with recordings, or "
                "trainer_type: copilot."
            )

    def constraints(self) -> Tensor:
        return TransitionBatch(*self.replay.all()).x

    def typical(self, n: int) -> Tensor:
        return self._sample(n).x

    def beliefs(self, n: int, seed: int) -> Tensor:
        return self._spanning(n, seed) ** 0.7
