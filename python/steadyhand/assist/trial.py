"""Let a model of a person play, alone and with assistants, and keep score."""

from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from steadyhand.core.discretized import DiscretizedActions
from steadyhand.core.policy import Policy
from steadyhand.core.spec import ALONE, CHANGED, DEFAULT_ASSISTANCE, MAX_AGENTS, Spec
from steadyhand.core.stream import Decisions, Transitions
from steadyhand.people.person import Person
from steadyhand.scenes.scene import Scene

LONGEST = 3000  # decisions; in a scene of unknown rules, a longer episode is scored in pieces of this length
CHUNK = 64  # agents a pass; more fall out of the cache


@dataclass
class Arm:
    name: str
    policy: Policy | None = None
    assistance: float = DEFAULT_ASSISTANCE
    person: Person | None = None  # who plays, if not the trial's own person


@dataclass
class Episode:
    observations: Tensor  # [T + 1, D], with the pilot sensor filled in
    actions: Tensor  # [T, A]
    rewards: Tensor  # [T]
    terminated: bool


@dataclass
class Score:
    returns: Tensor
    endings: Tensor  # each episode's last observation
    override: float  # the share of decisions that the assistant changed
    shown: list[Episode]
    count: float = 0.0  # an episode's mean number of what the scene counts
    length: float = 0.0  # an episode's mean number of decisions
    timeouts: float = 0.0  # the share of episodes that were cut short
    jitter: float = 1.0  # how often or how far the action changed, as a multiple of how the input did

    @property
    def mean(self) -> float:
        return self.returns.mean().item()

    @property
    def error(self) -> float:
        return self.returns.std().item() / len(self.returns) ** 0.5 if len(self.returns) > 1 else 0.0

    def figures(self, scene: Scene | None) -> dict[str, float]:
        """Only a bundled scene can tell a success from a crash."""
        figures = {"return": self.mean, "return_error": self.error}
        figures |= {name: getattr(self, name) for name in ("length", "timeouts", "override", "jitter")}
        if scene:
            success, crash = scene.verdict(self.endings[:, scene.spec.situation_columns()])
            figures = {
                "success": success.float().mean().item(),
                "crash": crash.float().mean().item(),
            } | figures
            if scene.counts:
                figures = {scene.counts: self.count} | figures
        return {name: round(value, 4) for name, value in figures.items()}


class Trial:
    """Steers any stream. Episode k goes to arm k mod the number of arms; the first `shown` of each are kept.

    Memory is handled as Unity handles it: cleared at an episode's end, then left as the model makes it
    from an observation of zeros.
    """

    notes_moves = False  # whether `previous` is kept even if nobody is assisted

    def __init__(
        self,
        spec: Spec,
        columns: list[int],
        person: Person,
        arms: Sequence[Arm],
        episodes: int,
        seed: int,
        shown: int = 0,
        scene: Scene | None = None,
        spares: int = 0,
    ) -> None:
        """Up to `spares` more episodes are played but not scored, so that nobody idles near the end."""
        self.scene, self.longest = scene, scene.max_decisions if scene else LONGEST
        self.spec = spec
        self.columns, self.pilot = (
            torch.tensor(c, dtype=torch.long) for c in (columns, spec.pilot_columns())
        )
        self.arms, self.generator = arms, torch.Generator().manual_seed(seed)
        self.scored = episodes * len(arms)
        total = self.scored + spares
        self.arm_of, self.kept = torch.arange(total) % len(arms), torch.arange(total) < shown * len(arms)
        self.waiting, self.playing = deque(range(total)), torch.full((MAX_AGENTS,), -1)
        self.assistance = torch.tensor([arm.assistance if arm.policy else ALONE for arm in arms])
        self.policies = {
            policy: (
                torch.tensor([arm.policy is policy for arm in arms]),
                torch.tensor(policy.columns),
                torch.zeros(MAX_AGENTS, policy.memory_size),
            )
            for policy in dict.fromkeys(arm.policy for arm in arms)
            if policy
        }
        self.options = DiscretizedActions(spec.continuous, spec.branches)
        self.leftovers = {policy: _leftover(policy, spec) for policy in self.policies}
        people = [arm.person or person for arm in arms]
        self.people = [
            (
                who,
                torch.tensor([other is who for other in people]),
                torch.zeros(MAX_AGENTS, who.memory_size(len(columns))),
            )
            for who in {id(who): who for who in people}.values()
        ]
        self.tallies = torch.zeros(8, total)
        self.returns, self.lengths, self.changes, self.counts = self.tallies[:4]
        self.moves = self.tallies[4:]  # the input's and the action's travel, then their switches
        self.previous = torch.zeros(MAX_AGENTS, 2, spec.action_size)  # the input and the action
        self.complete, self.terminated = torch.zeros(2, total, dtype=torch.bool)
        self.endings = torch.zeros(total, spec.observation_size)
        self.log: dict[int, bytearray] = defaultdict(bytearray)  # of kept episodes: a row of floats a step
        self.pending = torch.zeros(MAX_AGENTS, spec.observation_size + spec.action_size)

    @property
    def finished(self) -> bool:
        return bool(self.complete[: self.scored].all())

    @torch.no_grad()
    def act(self, decisions: Decisions) -> Tensor:
        first = self._assign(decisions)
        rows = (self.playing[decisions.slots] >= 0).nonzero()[:, 0]
        if len(rows) == len(first):
            return self._steer(decisions.slots, decisions.observations.clone(), decisions.masks, first)
        actions = self._unscored(decisions)
        if len(rows):
            actions[rows] = self._steer(
                *(t[rows] for t in (decisions.slots, decisions.observations, decisions.masks, first))
            )
        return actions

    def _assign(self, decisions: Decisions) -> Tensor:
        """Hand out episodes, and say which of these decisions begin one: bool [N]."""
        first = decisions.steps % self.longest == 0
        for slot in decisions.slots[first].tolist():
            self._abandon(slot)
            self.playing[slot] = self.waiting.popleft() if self.waiting else -1
        return first

    def _unscored(self, decisions: Decisions) -> Tensor:
        """Actions [N, A], of which those of agents with no episode to play are used."""
        return self.options.rest(decisions.masks)

    def _steer(self, slots: Tensor, seen: Tensor, masks: Tensor, first: Tensor) -> Tensor:
        episodes = self.playing[slots]
        arms = self.arm_of[episodes]
        pressed = self._press(arms, slots, seen.index_select(1, self.columns), masks, first)
        if len(self.pilot):
            assistance = self.assistance[arms, None]
            seen.index_copy_(
                1, self.pilot, torch.cat([pressed * (assistance >= 0), assistance, first[:, None]], 1)
            )
        executed = pressed.clone()
        for policy, (mine, columns, memory) in self.policies.items():
            for some in filter(len, mine[arms].nonzero()[:, 0].split(CHUNK)):
                theirs = slots[some]
                executed[some], memory[theirs] = policy(
                    seen[some[:, None], columns], masks[some], memory[theirs]
                )
        if self.policies:
            self.changes.index_add_(0, episodes, ((executed - pressed).abs() > CHANGED).any(1).float())
        if self.policies or self.notes_moves:
            self._count_moves(slots, torch.stack([pressed, executed], 1), first)
        self.pending.index_copy_(0, slots, torch.cat([seen, executed], 1))
        return executed

    def _press(self, arms: Tensor, slots: Tensor, x: Tensor, masks: Tensor, first: Tensor) -> Tensor:
        pressed = torch.empty(len(x), self.spec.action_size)
        for person, mine, memory in self.people:
            rows = mine[arms].nonzero()[:, 0] if len(self.people) > 1 else slice(None)
            if len(theirs := slots[rows]):
                pressed[rows], memory[theirs] = person.act(
                    x[rows], masks[rows], memory.index_select(0, theirs), first[rows], self.generator
                )
        return pressed

    def _count_moves(self, slots: Tensor, now: Tensor, first: Tensor) -> None:
        steps, self.previous[slots] = (now - self.previous[slots]) * ~first[:, None, None], now
        sticks, keys = steps.tensor_split([self.spec.continuous], 2)
        self.moves.index_add_(1, self.playing[slots], torch.cat([sticks.norm(dim=2), keys.any(2)], 1).T)

    def _abandon(self, slot: int) -> None:
        """An episode that will never end, as after a reset of the scene, is played again."""
        if (abandoned := int(self.playing[slot])) >= 0:
            self.waiting.appendleft(abandoned)
            self.tallies[:, abandoned] = 0
            self.log.pop(abandoned, None)
            self.playing[slot] = -1

    @torch.no_grad()
    def observe(self, transitions: Transitions) -> None:
        rows = (self.playing[transitions.slots] >= 0).nonzero()[:, 0]
        slots, rewards = transitions.slots[rows], transitions.rewards[rows]
        episodes = self.playing[slots]
        self.returns.index_add_(0, episodes, rewards)
        self.lengths.index_add_(0, episodes, torch.ones_like(rewards))
        if self.scene and self.scene.counts:
            self.counts.index_add_(0, episodes, self.scene.count(rewards).float())
        if len(kept := self.kept[episodes].nonzero()[:, 0]):
            steps = torch.cat([self.pending[slots[kept]], rewards[kept, None]], 1).numpy()
            for episode, step in zip(episodes[kept].tolist(), steps, strict=True):
                self.log[episode] += step.data
        over = (transitions.terminated | transitions.truncated)[rows] | (
            self.lengths[episodes] >= self.longest
        )
        if not over.any():
            return
        rows, slots, episodes = rows[over], slots[over], episodes[over]
        last = transitions.after[rows]
        last[:, self.pilot[:-1]] = self.pending[slots][:, self.pilot[:-1]]
        self.complete[episodes], self.terminated[episodes] = True, transitions.terminated[rows]
        self.endings[episodes], self.playing[slots] = last, -1
        for policy, (*_, memory) in self.policies.items():
            memory[slots] = self.leftovers[policy]

    def scores(self) -> list[Score]:
        """One for each arm, over its finished episodes."""
        scores = []
        for arm in range(len(self.arms)):
            mine = self.episodes_of(arm)
            override = self.changes[mine].sum() / self.lengths[mine].sum().clamp(min=1)
            shown = [self._episode(number) for number in mine[self.kept[mine]].tolist()]
            score = Score(self.returns[mine], self.endings[mine], override.item(), shown)
            score.count, score.length, score.timeouts = (
                tally[mine].float().mean().item() for tally in (self.counts, self.lengths, ~self.terminated)
            )
            score.jitter = _jitter(self.moves[:, mine].mean(1).view(2, 2))
            scores.append(score)
        return scores

    def episodes_of(self, arm: int) -> Tensor:
        """The numbers of an arm's finished episodes."""
        return (self.complete & (self.arm_of == arm))[: self.scored].nonzero()[:, 0]

    def _episode(self, number: int) -> Episode:
        sizes = [self.spec.observation_size, self.spec.action_size, 1]
        steps = torch.frombuffer(self.log[number], dtype=torch.float32).view(-1, sum(sizes))
        observations, actions, rewards = steps.split(sizes, 1)
        observations = torch.cat([observations, self.endings[number, None]])
        return Episode(observations, actions, rewards[:, 0], bool(self.terminated[number]))


def _jitter(moves: Tensor) -> float:
    """The worse of the sticks' and the keys' ratios.

    `moves` is an episode's mean [[travel in, travel out], [switches in, switches out]].
    An input that never moves counts as one move an episode.
    """
    inputs, actions = moves[moves.any(1)].unbind(1)
    return max((actions / torch.where(inputs > 0, inputs, 1.0)).tolist(), default=1.0)


@torch.no_grad()
def _leftover(policy: Policy, spec: Spec) -> Tensor:
    zeros = torch.zeros(1, len(policy.columns))
    return policy(zeros, torch.ones(1, sum(spec.branches)), torch.zeros(1, policy.memory_size))[1]
