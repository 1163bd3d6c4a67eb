"""What training a copilot and fine-tuning it share: flying with a pilot, the replay buffer, and the check."""

import copy
from abc import abstractmethod
from typing import Any

import torch
from torch import Tensor

from steadyhand.assist.assistant import Assistant, executed
from steadyhand.assist.check import Check
from steadyhand.assist.stages import Pipeline
from steadyhand.assist.verdict import Verdict
from steadyhand.copilot.bundled import BundledScene
from steadyhand.copilot.experts import saved_expert
from steadyhand.copilot.inference import KINDS
from steadyhand.copilot.policy import CopilotPolicy
from steadyhand.copilot.replay import Entry, EpisodeReplay
from steadyhand.copilot.settings import Settings
from steadyhand.copilot.strengths import Strengths
from steadyhand.core.demonstrations import Demonstrations
from steadyhand.core.spec import MAX_AGENTS, Spec
from steadyhand.core.stream import Decisions, Transitions
from steadyhand.people.clone import Clone
from steadyhand.people.person import Person
from steadyhand.people.struggling import Struggling

MOST_REPLAY_BYTES = 512 << 20


class CopilotLearner(Pipeline):
    """Steers with `policy`, the copilot that is being trained, and stores each decision in `replay`."""

    def __init__(self, settings: Settings, spec: Spec, seed: int) -> None:
        super().__init__(spec, seed)
        state, goal = spec.state_columns(settings.goal_indices), spec.goal_columns(settings.goal_indices)
        self.settings, self.columns, self.seen_columns = settings, state + goal, state + spec.pilot_columns()
        self.policy = CopilotPolicy(len(state), len(goal), self.options, settings.network)
        self.verdict = Verdict.untried()
        self.inherited: dict[str, Any] = {}  # what it keeps unchanged of a checkpoint, such as the expert
        self.bundled = BundledScene(spec, settings.goal_indices)
        self.check_steps = 0  # They are part of `step`, but do not count toward max_steps when a run resumes.
        self.clear(settings.buffer_size)

    @property
    def progress(self) -> float:
        """The share of max_steps that training has used."""
        return (self.step - self.check_steps) / self.settings.max_steps

    def clear(self, capacity: int) -> None:
        """Start with an empty replay buffer and memory, whose sizes depend on the kind of goal inference."""
        self.replay, inputs = self.new_replay(capacity), self.options.valid.numel()
        self.memory, self.last = (torch.zeros(MAX_AGENTS, n) for n in (self.policy.memory_size, inputs))

    def new_replay(self, capacity: int) -> EpisodeReplay:
        policy, inputs = self.policy, self.options.valid.numel()
        widths = [policy.state_size + policy.goal_size, 2 * policy.goal_size + KINDS, inputs, inputs, 1]
        widths += [policy.inference.replayed_memory, sum(self.spec.branches), self.options.groups, 1, 1]
        return EpisodeReplay(
            max(2 * MAX_AGENTS, min(capacity, MOST_REPLAY_BYTES // (4 * sum(widths)))), widths
        )

    def inherited_expert(self) -> Person | None:
        state, goal = self.columns[: self.policy.state_size], self.columns[self.policy.state_size :]
        return saved_expert(self.inherited, self.spec, state, goal, self.settings.network)

    def state_and_goal(self, decisions: Decisions) -> Tensor:
        return self.policy.padded(decisions.observations[:, self.columns])

    @torch.no_grad()
    def act(self, decisions: Decisions) -> Tensor:
        actions = super().act(decisions)
        self.check_steps += len(actions) * bool(self.check and not self.finished)
        return actions

    def assist(
        self, decisions: Decisions, meant: Tensor, x: Tensor, first: Tensor, kinds: Tensor, valid: Tensor
    ) -> Tensor:
        """Act as the export would, at the tolerance that `alpha` gives. The flags and kinds are [N, 1]."""
        policy, slots, state = self.policy, decisions.slots, x[:, : self.policy.state_size]
        pressed, memory, last = policy.pressed(meant), self.memory[slots] * ~first, self.last[slots] * ~first
        posterior, self.memory[slots] = policy.infer(state, pressed, memory)
        allowed, self.last[slots] = self.options.allowed(decisions.masks), pressed
        choice = policy.choose(state, posterior, meant, pressed, allowed, self.alpha(decisions, posterior))
        memory = memory[:, : policy.inference.replayed_memory]
        entry = Entry(x, posterior, pressed, last, kinds, memory, decisions.masks, choice, first, valid)
        self.replay.decided(slots, entry)
        return executed(self.options, meant, choice)

    @abstractmethod
    def alpha(self, decisions: Decisions, posterior: Tensor) -> Tensor:
        """The tolerance at which each agent is assisted now: [N, 1]."""

    def record(self, transitions: Transitions) -> None:
        self.replay.rewarded(transitions.slots, transitions.rewards, transitions.terminated)

    def make_check(
        self,
        strengths: Strengths,
        player: Person,
        expert: Person,
        steps: int = 0,
        demos: Demonstrations | None = None,
    ) -> Check:
        """The struggling players are made from `player`. A clone of `demos` plays too."""

        def exported(candidate: int) -> Assistant:
            policy = copy.deepcopy(self.policy)
            policy.alphas.copy_(strengths.tolerances(candidate))
            return policy.assistant(self.seen_columns)

        arms = strengths.arms(self.policy, self.seen_columns)
        return Check(
            self.spec,
            self.columns,
            Struggling(player, self.spec),
            expert,
            arms,
            steps,
            self.seed + self.step,
            smooth_blocks=False,
            imposing=range(len(arms)),
            clone=Clone(demos, self.options) if demos else None,
            recorded=demos.returns if demos else None,
            prize=self.prize,
            exported=exported,
        )

    def assistant(self) -> Assistant:
        return self.policy.assistant(self.seen_columns)

    def state(self) -> dict[str, Any]:
        return {
            "step": self.step,
            "check_steps": self.check_steps,
            "policy": self.policy.saved(),
            "prize": self.prize,
            "verdict": self.verdict.state(),
        }

    def load(self, state: dict[str, Any], resume: bool) -> None:
        self.policy.restore(state["policy"])
        self.prize = state.get("prize", 0.0)
        if "verdict" in state:
            self.verdict = Verdict(**state["verdict"])
        elif self.policy.helps:
            self.verdict = Verdict(0, "The model assists. Its checkpoint records no check.")
        if resume:
            self.step, self.check_steps = state["step"], state.get("check_steps", 0)
