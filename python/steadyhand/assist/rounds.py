"""One round of the check: several people and assistants share whatever agents a running scene has."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor

from steadyhand.assist.trial import Arm, Score, Trial
from steadyhand.core.spec import MAX_AGENTS, Spec
from steadyhand.core.stream import Decisions, Transitions
from steadyhand.people.person import Person

WARM_UP = 0.1  # of the horizon: how long the best player drives between the pieces of a long episode
SILENCE = 2000  # batches of decisions, after which an agent that was in none of them counts as gone


@dataclass
class Group:
    """Arms that are compared with each other, and the fewest and the most episodes for each."""

    arms: Sequence[Arm]
    least: int
    most: int
    shown: int = 0


@dataclass
class Sample:
    """An arm's episodes."""

    score: Score
    rewards: np.ndarray  # [episodes, horizon], NaN after an episode's end
    terminated: np.ndarray
    moves: np.ndarray = field(default_factory=lambda: np.zeros(0))  # [episodes, longest, 2, A]: input, action

    @property
    def returns(self) -> np.ndarray:
        return self.score.returns.double().numpy()

    @property
    def lengths(self) -> np.ndarray:
        return np.isfinite(self.rewards).sum(1)

    @property
    def played(self) -> np.ndarray:
        """Which of `moves` were made: bool [episodes, longest]."""
        return np.isfinite(self.rewards[:, : self.moves.shape[1]])

    @property
    def last_rewards(self) -> np.ndarray:
        return self.rewards[np.arange(len(self.rewards)), self.lengths - 1]


class Agents:
    """What outlasts a round. The best player drives whoever has nothing to score, toward a fresh episode."""

    def __init__(self, spec: Spec, columns: list[int], best: Person, horizon: int, seed: int) -> None:
        self.spec, self.columns, self.best, self.horizon = spec, columns, best, horizon
        self.generator = torch.Generator().manual_seed(seed)
        self.memory = torch.zeros(MAX_AGENTS, best.memory_size(len(columns)))
        self.driven = torch.zeros(MAX_AGENTS, dtype=torch.long)  # decisions in a row by the best player
        self.heard = torch.zeros(MAX_AGENTS, dtype=torch.long)  # the batch of each slot's latest decision
        self.batches = self.step = self.count = self.longest = 0

    def note(self, decisions: Decisions) -> None:
        self.batches, self.step = self.batches + 1, self.step + len(decisions.slots)
        self.count += int((self.heard[decisions.slots] == 0).sum())
        self.heard[decisions.slots] = self.batches
        self.longest = min(self.horizon, max(self.longest, int(decisions.steps.max()) + 1))

    def ready(self, decisions: Decisions) -> Tensor:
        """Who is at an episode's start, or has been put right in one too long to score whole: bool [N]."""
        warm = self.driven[decisions.slots] >= WARM_UP * self.horizon
        return (decisions.steps == 0) | (warm & (decisions.steps >= self.horizon))

    def drive(self, decisions: Decisions, rows: Tensor) -> Tensor:
        slots, x = decisions.slots[rows], decisions.observations[rows][:, self.columns]
        first = (self.driven[slots] == 0) | (decisions.steps[rows] == 0)
        actions, self.memory[slots] = self.best.act(
            x, decisions.masks[rows], self.memory[slots], first, self.generator
        )
        self.driven[slots] += 1
        return actions


class Round(Trial):
    """Plays each group's fewest episodes, in the order given, and then more for as long as `steps` last.

    Every episode that is begun is played to its end or to the horizon, so short ones are not favoured.
    A group's arms take turns in random order, so none inherits more of what another player left behind.
    """

    notes_moves = True

    def __init__(self, agents: Agents, groups: Sequence[Group], steps: int) -> None:
        arms = [arm for group in groups for arm in group.arms]
        seed = int(torch.randint(1 << 30, (), generator=agents.generator))
        needed, optional = _schedule(groups, np.random.default_rng(seed))
        order = needed + optional
        super().__init__(agents.spec, agents.columns, agents.best, arms, 0, seed, spares=len(order))
        self.agents, self.deadline, self.longest = agents, agents.step + steps, agents.horizon
        self.needed, self.scored, self.arm_of = len(needed), len(order), torch.tensor(order)
        for arm, shown in enumerate(group.shown for group in groups for _ in group.arms):
            self.kept[(self.arm_of == arm).nonzero()[:shown, 0]] = True
        self.rewards = torch.empty(len(order), agents.horizon)
        self.moves_made = np.zeros((*self.rewards.shape, 2, self.spec.action_size), np.float32)
        self.whole = torch.zeros(len(order), dtype=torch.bool)  # played from an episode's start

    @property
    def finished(self) -> bool:
        return not self._wants_more() and bool((self.playing < 0).all())

    def _wants_more(self) -> bool:
        """Every agent gets an episode, since the scene steps them all anyway."""
        agents = self.agents
        in_time = agents.step + agents.count * agents.longest <= self.deadline
        return bool(self.waiting) and (in_time or self.waiting[0] < max(self.needed, agents.count))

    def _assign(self, decisions: Decisions) -> Tensor:
        agents, slots = self.agents, decisions.slots
        agents.note(decisions)
        lost = slots[(decisions.steps == 0) & (self.playing[slots] >= 0)].tolist()
        if agents.batches % SILENCE == 0:
            lost += (
                ((self.playing >= 0) & (agents.heard <= agents.batches - SILENCE)).nonzero()[:, 0].tolist()
            )
        for slot in lost:
            self._abandon(slot)
        first = torch.zeros(len(slots), dtype=torch.bool)
        for row in (agents.ready(decisions) & (self.playing[slots] < 0)).nonzero()[:, 0].tolist():
            if not self._wants_more():
                break
            first[row], self.playing[slots[row]], agents.driven[slots[row]] = True, self.waiting.popleft(), 0
            self.whole[self.playing[slots[row]]] = decisions.steps[row] == 0
        return first

    def _unscored(self, decisions: Decisions) -> Tensor:
        actions, rows = (
            torch.empty(len(decisions.slots), self.spec.action_size),
            self.playing[decisions.slots] < 0,
        )
        actions[rows] = self.agents.drive(decisions, rows)
        return actions

    def observe(self, transitions: Transitions) -> None:
        episodes = self.playing[transitions.slots]
        scored = episodes >= 0
        episodes, steps = episodes[scored], self.lengths[episodes[scored]].long()
        self.rewards[episodes, steps] = transitions.rewards[scored]
        self.moves_made[episodes.numpy(), steps.numpy()] = self.previous[transitions.slots[scored]].numpy()
        super().observe(transitions)

    def arms_ending(self, transitions: Transitions) -> list[int | None]:
        """Ask before `observe`. For each episode that these end, the arm that played all of it, if any."""
        episodes = self.playing[transitions.slots[transitions.terminated | transitions.truncated]].tolist()
        return [int(self.arm_of[n]) if n >= 0 and self.whole[n] else None for n in episodes]

    def samples(self) -> list[Sample]:
        """One for each arm, in the groups' order."""
        samples = []
        for arm, score in enumerate(self.scores()):
            mine = self.episodes_of(arm)
            played = torch.arange(self.longest) < self.lengths[mine, None]
            rewards = torch.where(played, self.rewards[mine], torch.nan)
            moves = self.moves_made[mine.numpy(), : int(played.any(0).sum())]
            samples.append(Sample(score, rewards.numpy(), self.terminated[mine].numpy(), moves))
        return samples


def _schedule(groups: Sequence[Group], rng: np.random.Generator) -> tuple[list[int], list[int]]:
    """The arm of each episode that must be played, and of each that may. Of those, groups advance in step."""
    needed: list[int] = []
    optional: list[tuple[float, list[int]]] = []
    first = 0
    for group in groups:
        turns = [(first + rng.permutation(len(group.arms))).tolist() for _ in range(group.most)]
        needed += [arm for turn in turns[: group.least] for arm in turn]
        optional += [(n / group.most, turn) for n, turn in enumerate(turns[group.least :])]
        first += len(group.arms)
    return needed, [arm for _, turn in sorted(optional) for arm in turn]
