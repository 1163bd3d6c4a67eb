"""What a copilot's learners share: flying with a pilot, writing each decision down, and the check."""

import copy
from typing import Any

import torch
from torch import Tensor

from steadyhand.assist.assistant import Assistant, executed
from steadyhand.assist.check import Check
from steadyhand.assist.verdict import Verdict
from steadyhand.copilot.crew import situations
from steadyhand.copilot.inference import KINDS, LSTM, Recurrent
from steadyhand.copilot.journal import Entry, Journal
from steadyhand.copilot.mind import Mind
from steadyhand.copilot.settings import Settings
from steadyhand.copilot.strengths import Strengths
from steadyhand.core.discretized import DiscretizedActions
from steadyhand.core.spec import MAX_AGENTS, Spec
from steadyhand.core.stream import Decisions, Transitions
from steadyhand.people.person import Person
from steadyhand.people.struggling import Struggling

MOST_JOURNAL_BYTES = 512 << 20


class Cockpit:
    def __init__(self, settings: Settings, spec: Spec, seed: int) -> None:
        torch.manual_seed(seed)
        self.settings, self.spec, self.seed = settings, spec, seed
        self.columns = spec.situation_columns(settings.goal_indices)
        self.state_columns = spec.state_columns(settings.goal_indices)
        self.seen_columns = self.state_columns + spec.pilot_columns()  # what the assistant may read
        self.picks, self.options = (
            torch.tensor(self.columns),
            DiscretizedActions(spec.continuous, spec.branches),
        )
        self.mind = self.new_mind()
        size, goal_size, inputs = self.mind.state_size, self.mind.goal_size, self.options.valid.numel()
        widths = [size + goal_size, 2 * goal_size + KINDS, inputs, inputs, 1, LSTM.memory_size]
        self.widths = [*widths, sum(spec.branches), self.options.groups, 1, 1]
        self.journal = self.new_journal(settings.buffer_size)
        self.memory, self.last = torch.zeros(MAX_AGENTS, 0), torch.zeros(MAX_AGENTS, inputs)
        self.step, self.finished = 0, False
        self.check: Check | None = None  # while it steers
        self.check_steps = 0  # of `step`; they do not count toward max_steps when a run is resumed
        self.verdict, self.prize = Verdict.untried(), 0.0

    def new_mind(self) -> Mind:
        size = len(self.state_columns)
        return Mind(size, max(1, len(self.columns) - size), self.options, self.settings)

    def new_journal(self, capacity: int) -> Journal:
        widths = self.widths.copy()
        widths[Entry._fields.index("memory")] *= isinstance(self.mind.inference, Recurrent)
        return Journal(max(2 * MAX_AGENTS, min(capacity, MOST_JOURNAL_BYTES // (4 * sum(widths)))), widths)

    def take_seats(self) -> None:
        """Once the kind of inference is settled, since that decides what must be remembered."""
        self.memory = torch.zeros(MAX_AGENTS, self.mind.memory_size)
        self.journal = self.new_journal(self.settings.buffer_size)

    def situations(self, observations: Tensor) -> Tensor:
        return situations(
            observations.index_select(1, self.picks), self.mind.state_size + self.mind.goal_size
        )

    @torch.no_grad()
    def act(self, decisions: Decisions) -> Tensor:
        self.step += len(decisions.slots)
        if self.check:
            self.check_steps += len(decisions.slots)
            return self.check.act(decisions)
        return self.fly(decisions)

    def fly(self, decisions: Decisions) -> Tensor:
        raise NotImplementedError

    def assist(
        self, decisions: Decisions, x: Tensor, meant: Tensor, first: Tensor, kinds: Tensor, sincere: Tensor
    ) -> Tensor:
        """Act as the export would, at the tolerance that `alpha` gives. The flags and kinds are [N, 1]."""
        mind, slots, state = self.mind, decisions.slots, x[:, : self.mind.state_size]
        pressed, memory, last = mind.pressed(meant), self.memory[slots] * ~first, self.last[slots] * ~first
        hunch, self.memory[slots] = mind.read(state, pressed, memory)
        allowed, self.last[slots] = self.options.allowed(decisions.masks), pressed
        choice = mind.choose(state, hunch, meant, pressed, allowed, self.alpha(decisions, hunch))
        memory = memory if isinstance(mind.inference, Recurrent) else memory[:, :0]
        entry = Entry(x, hunch, pressed, last, kinds, memory, decisions.masks, choice, first, sincere)
        self.journal.decided(slots, entry)
        return executed(self.options, meant, choice)

    def alpha(self, decisions: Decisions, hunch: Tensor) -> Tensor:
        raise NotImplementedError

    def observe(self, transitions: Transitions) -> None:
        if self.check:
            self.check.observe(transitions)
        else:
            self.note(transitions)

    def note(self, transitions: Transitions) -> None:
        self.journal.rewarded(transitions.slots, transitions.rewards, transitions.terminated)
        self.prize = transitions.best_ending(self.prize)

    def make_check(
        self, strengths: Strengths, player: Person, expert: Person, steps: int, **known: Any
    ) -> Check:
        """The struggling players are made from `player`. `known` is what recordings say, for `Check`."""

        def exported(candidate: int) -> Assistant:
            mind = copy.deepcopy(self.mind)
            mind.alphas.copy_(strengths.tolerances(candidate))
            return self.assistant_of(mind)

        people, known["exported"] = (Struggling(player, self.spec), expert), exported
        arms = strengths.arms(self.mind, self.seen_columns)
        known |= {"prize": self.prize, "smooth_blocks": False, "imposing": range(len(arms))}
        return Check(self.spec, self.columns, *people, arms, steps, self.seed + self.step, **known)

    def assistant_of(self, mind: Mind) -> Assistant:
        """With every pilot's tolerance at 1, it passes the input through."""
        helps = bool((mind.alphas[mind.cast > 0] < 1).any())
        return Assistant(self.seen_columns, self.options, mind if helps else None)

    def state(self) -> dict[str, Any]:
        return {
            "step": self.step,
            "check_steps": self.check_steps,
            "mind": self.mind.saved(),
            "prize": self.prize,
            "verdict": self.verdict.state(),
        }

    def load(self, state: dict[str, Any], resume: bool) -> None:
        self.mind.restore(state["mind"])
        self.prize = state.get("prize", 0.0)
        if "verdict" in state:
            self.verdict = Verdict(**state["verdict"])
        elif self.assistant_of(self.mind).transfer:
            self.verdict = Verdict(0, "The model assists. Its checkpoint records no check.")
        if resume:
            self.step, self.check_steps = state["step"], state.get("check_steps", 0)
