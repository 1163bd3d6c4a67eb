"""Where the soft value gets its practice: a bundled scene's known rules, or the live scene's steps."""

from abc import ABC, abstractmethod

import torch
from torch import Tensor
from torch.quasirandom import SobolEngine

from steadyhand.beliefs.learned_dynamics import LearnedDynamics
from steadyhand.beliefs.settings import Settings
from steadyhand.core.discretized import NEVER, DiscretizedActions, sample
from steadyhand.core.spec import MAX_AGENTS
from steadyhand.core.stream import Decisions
from steadyhand.errors import InputError
from steadyhand.nn.optimizer import Optimizer
from steadyhand.nn.replay import ReplayBuffer
from steadyhand.planning.dynamics import Dynamics, KnownDynamics, TransitionBatch
from steadyhand.planning.soft_value import SoftValue
from steadyhand.planning.value_iteration import (
    FLIGHTS,
    ROUGH_UPDATES,
    STRETCH,
    draw_beliefs,
    improve,
    practice,
    sharpened,
    target,
)
from steadyhand.scenes.scene import GoalScene

MOST_REPLAY_BYTES = 512 << 20
WORLD_HEAD_START, SURVEY_EVERY = 300, 500  # updates
CHECKS = 8  # steps in which the live agents must obey a bundled scene's rules before those are relied on


class ValueTrainer(ABC):
    def __init__(self, dynamics: Dynamics, settings: Settings) -> None:
        self.settings = settings
        self.value = SoftValue(dynamics, settings.gamma, settings.hidden_units, settings.num_layers)
        self.optimizer = Optimizer(self.value.weights())
        self.calibrated = False  # whether the weights mean anything yet

    @property
    @abstractmethod
    def ready(self) -> bool:
        """Whether it has seen enough of the live scene to update."""

    @abstractmethod
    def explore(self, decisions: Decisions, x: Tensor) -> Tensor:
        """A choice for each live agent: [N, G]."""

    @abstractmethod
    def observe(self, steps: TransitionBatch) -> None: ...

    @abstractmethod
    def update(self, rate: float, progress: float) -> dict[str, float]: ...

    @abstractmethod
    def constraints(self) -> Tensor:
        """States from random play, for the penalty method."""

    @abstractmethod
    def typical(self, n: int) -> Tensor:
        """States that people of every belief get into: [n, D]."""

    @abstractmethod
    def beliefs(self, n: int, seed: int) -> Tensor:
        """Physics spread evenly over those that the value has practised: [n, P]."""

    def _spanning(self, n: int, seed: int) -> Tensor:
        dynamics = self.value.dynamics
        return dynamics.scale.spanning(SobolEngine(len(dynamics.physics), scramble=True, seed=seed).draw(n))

    def value_near(self, states: Tensor, physics: Tensor) -> SoftValue:
        """The most accurate value to be had for one person."""
        return self.value

    def _choose(self, x: Tensor, masks: Tensor, physics: Tensor, noise: Tensor | float) -> Tensor:
        allowed = self.value.dynamics.options.allowed(masks)
        return sample(torch.where(allowed, self.value.q(x, physics) / noise, NEVER))


class KnownValueTrainer(ValueTrainer):
    """The live agents only show the value's progress, and prove that they obey the same physics."""

    def __init__(self, scene: GoalScene, settings: Settings) -> None:
        self.dynamics = KnownDynamics(scene)
        super().__init__(self.dynamics, settings)
        self.scene, self.real, self.checked = scene, torch.ones(len(scene.physics)), 0
        self.batches = practice(self.value, scene, settings.batch_size)

    @property
    def ready(self) -> bool:
        return self.checked >= CHECKS

    def explore(self, decisions: Decisions, x: Tensor) -> Tensor:
        return self._choose(x, decisions.masks, self.real, 0.5 if self.ready else 100.0)

    def observe(self, steps: TransitionBatch) -> None:
        self.dynamics.require_same_moves(steps)
        self.checked += 1

    def update(self, rate: float, progress: float) -> dict[str, float]:
        self.calibrated = True
        fine = self.optimizer.steps >= ROUGH_UPDATES or progress > 0.5
        return {"Losses/Value Loss": improve(self.value, self.optimizer, next(self.batches), rate, fine)}

    def value_near(self, states: Tensor, physics: Tensor) -> SoftValue:
        return sharpened(self.value, self.scene, states, physics)

    def constraints(self) -> Tensor:
        options, found = self.value.dynamics.options, list[Tensor]()
        x = torch.cat([self.scene.start(1024, None), self.scene.anywhere(1024, None)])
        while len(x) and len(found) < self.scene.max_decisions:
            found.append(x)
            action = options.action(sample(torch.where(options.valid, 0.0, NEVER).expand(len(x), -1, -1)))
            x = self.scene.move(x, action, self.real)
            x = x[self.scene.outcome(x, action).end == 0]
        return torch.cat(found)

    def typical(self, n: int) -> Tensor:
        batches = practice(self.value, self.scene, FLIGHTS * STRETCH, fleets=4)
        x = torch.cat([next(batches)[0] for _ in range(12)])
        return x[torch.randperm(len(x))[:n]]

    def beliefs(self, n: int, seed: int) -> Tensor:
        physics = self._spanning(4 * n, seed)
        return physics[~self.scene.hopeless(physics)][:n]


class LearnedValueTrainer(ValueTrainer):
    """The dynamics learns from a replay, and the value from the dynamics, around real states only."""

    def __init__(
        self, options: DiscretizedActions, state_size: int, recorded: Tensor, settings: Settings
    ) -> None:
        self.dynamics = LearnedDynamics(options, state_size, recorded.shape[1] - state_size)
        super().__init__(self.dynamics, settings)
        self.recorded, self.updates = recorded, 0
        self.replay = ReplayBuffer(
            min(settings.buffer_size, MOST_REPLAY_BYTES // (8 * recorded.shape[1] + 32))
        )
        self.enough = min(10_000, self.replay.capacity, max(100, settings.max_steps // 20))
        self.model_optimizer = Optimizer(self.dynamics.parameters())
        self.believed = torch.ones(MAX_AGENTS, len(self.dynamics.physics))
        self.noise, self.whim = torch.ones(2, MAX_AGENTS)
        self.held = torch.zeros(MAX_AGENTS, options.groups, dtype=torch.long)
        self.hold = torch.zeros(MAX_AGENTS, dtype=torch.bool)

    @property
    def ready(self) -> bool:
        return len(self.replay) >= self.enough

    def explore(self, decisions: Decisions, x: Tensor) -> Tensor:
        """Each episode has a belief and a noise of its own, and whims: random inputs, held for a while."""
        slots, options = decisions.slots, self.dynamics.options
        new = slots[decisions.steps == 0]
        if len(new):
            self.believed[new] = draw_beliefs(self.dynamics.scale, len(new), self.believed.shape[1], real=0.7)
            self.noise[new] = (2.5 * torch.rand(len(new)) - 2).exp()
            self.whim[new] = 0.3 * torch.rand(len(new)) ** 4
        allowed = options.allowed(decisions.masks).expand(len(x), -1, -1)
        held_is_allowed = allowed.gather(-1, self.held[slots, :, None]).all(1)[:, 0]
        keep = self.hold[slots] & (torch.rand(len(x)) < 0.75) & held_is_allowed
        self.held[slots] = torch.where(
            keep[:, None], self.held[slots], sample(torch.where(allowed, 0.0, NEVER))
        )
        self.hold[slots] = keep | (torch.rand(len(x)) < (self.whim[slots] if self.calibrated else 1.0))
        planned = self._choose(x, decisions.masks, self.believed[slots], self.noise[slots, None, None])
        return torch.where(self.hold[slots, None], self.held[slots], planned)

    def observe(self, steps: TransitionBatch) -> None:
        self.replay.add(steps)

    def update(self, rate: float, progress: float) -> dict[str, float]:
        dynamics, size = self.dynamics, self.settings.batch_size
        if not self.calibrated:
            dynamics.calibrate(TransitionBatch(*self.replay.all()), self.recorded, self.settings.gamma)
            for _ in range(WORLD_HEAD_START):
                self.model_optimizer.step(dynamics.loss(self._sample(size)), rate)
        if not self.calibrated or (self.updates % SURVEY_EVERY == 0 and progress < 0.5):
            self._survey(self._sample(4096))
        self.calibrated, self.updates = True, self.updates + 1
        steps, stats = self._sample(size), {}
        if self.updates % 2:
            loss = dynamics.loss(steps)
            self.model_optimizer.step(loss, rate)
            stats["Losses/World Loss"] = loss.item()
        with torch.no_grad():
            # Each imagined step gets the residual of the real one, which keeps chance and contacts in it.
            x, residual = steps.x, dynamics.residual(steps)
            if len(self.recorded):
                rows = torch.randint(len(self.recorded), (size // 16,))
                x[: len(rows)], residual[: len(rows)] = self.recorded[rows], 0.0
            physics = draw_beliefs(dynamics.scale, size, len(dynamics.physics), real=0.4)
            physics = physics ** torch.rand(size, 1).sqrt()
            wanted = target(self.value, self.value.q(x, physics, residual))
        error = improve(self.value, self.optimizer, (x, physics, wanted), rate, fine=False)
        return stats | {"Losses/Value Loss": error}

    def _sample(self, n: int) -> TransitionBatch:
        return TransitionBatch(*self.replay.sample(n))

    def _survey(self, steps: TransitionBatch) -> None:
        self.dynamics.survey(steps)
        needs_goals = self.settings.transfer != "next_state" or self.settings.calibrate == "online"
        if not self.dynamics.find_goals(steps) and needs_goals:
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
