"""A copilot from nothing: it learns to fly alone, then with pilots, and then it is checked."""

import copy
import logging
from typing import Any

import torch
from torch import Tensor

from steadyhand.assist.assistant import Assistant
from steadyhand.assist.verdict import Verdict
from steadyhand.copilot.cockpit import Cockpit
from steadyhand.copilot.crew import Casting, Crew, LearnedExpert
from steadyhand.copilot.inference import KINDS
from steadyhand.copilot.journal import Entry, Rows
from steadyhand.copilot.mind import Mind
from steadyhand.copilot.practice import Practice
from steadyhand.copilot.settings import Settings
from steadyhand.copilot.strengths import ALPHAS, Strengths
from steadyhand.core.spec import MAX_AGENTS, Spec
from steadyhand.core.stream import Decisions, Transitions
from steadyhand.errors import InputError
from steadyhand.people.flawed import flaw, random_actions
from steadyhand.people.named import named_person
from steadyhand.people.person import Person

SOLO, CREWED = 0.3, 0.8  # where these parts of the run end, as shares of max_steps
UPDATES, MOST_STEPS = 16_000, 100  # by default so many are spread over both, or one for so many steps
READING_EVERY, READING_HEAD_START, RECENT = 3, 0.05, 200_000  # in updates; of the run; in steps
GUIDED_EVERY = 3  # agents
KEPT_STRETCHES = 512  # in a checkpoint
EXPERT = "expert"

log = logging.getLogger(__name__)


class Copilot(Cockpit):
    """Steers the live scene while it learns. Call `learn` between steps until `finished`."""

    def __init__(
        self,
        settings: Settings,
        spec: Spec,
        casting: Casting,
        clone: Person | None,
        seed: int,
        recorded: Tensor | None = None,
    ) -> None:
        """`clone` is of the recordings, if there are any, and `recorded` holds their episodes' returns."""
        super().__init__(settings, spec, seed)
        self.casting, self.names = casting, list[str]()
        self.expert: Mind | None = None  # the mind as it was when it had learned to fly alone
        self.crew: Crew | None = None
        self.clone, self.recorded, scene = clone, recorded, casting.bundled.scene
        guide = clone or (named_person(EXPERT, spec, scene) if scene else None)
        self.guide = Crew({"guide": guide}, self.mind, len(self.columns), seed) if guide else None
        self.practice = Practice(self.mind, settings, self._flights, self._readings)
        self.steps_per_update = settings.steps_per_update or min(
            max(1.0, CREWED * settings.max_steps / UPDATES), MOST_STEPS
        )
        self.enough = min(20_000, settings.buffer_size, max(200, settings.max_steps // 50))
        self.owed, self.updates, self.crewed_from = 0.0, 0, 0
        self.flying = torch.zeros(MAX_AGENTS, dtype=torch.bool)  # whether a slot's pilot has boarded
        self.flaws, self.held = torch.zeros(MAX_AGENTS, 2), torch.zeros(MAX_AGENTS, spec.action_size)
        self.alphas, self.boarded, self.episodes = torch.zeros(MAX_AGENTS, 1), 0, 0
        self.sample = torch.zeros(0)  # of the journal that a loaded checkpoint had

    @property
    def progress(self) -> float:
        return (self.step - self.check_steps) / self.settings.max_steps

    def fly(self, decisions: Decisions) -> Tensor:
        slots, x = decisions.slots, self.situations(decisions.observations)
        self.episodes += int((decisions.steps == 0).sum())
        self.owed += len(slots) / self.steps_per_update * (len(self.journal) >= self.enough)
        if not self.crew:
            return self._fly_alone(decisions, x)
        first = (decisions.steps == 0) | ~self.flying[slots]
        if first.any():
            self._board(self.crew, slots[first], x[first])
        x, sincere = self.crew.intend(slots, decisions.steps, x)
        meant = self.crew.press(slots, x, decisions.masks, first)
        return self.assist(decisions, x, meant, first[:, None], self.crew.kinds[slots, None], sincere)

    def _fly_alone(self, decisions: Decisions, x: Tensor) -> Tensor:
        """With the goal in view. To explore, each episode has a lag and a noise of its own.

        A guide shows that the task can be finished, where every clumsy attempt is punished.
        """
        mind, slots, masks, first = self.mind, decisions.slots, decisions.masks, decisions.steps == 0
        self.flaws[slots[first]] = torch.tensor([0.7, 0.5]) * torch.rand(int(first.sum()), 2) ** 3
        lag, noise = self.flaws[slots].unbind(1)
        meant = (
            LearnedExpert(mind).decide(x, masks, None)
            if self.updates
            else random_actions(self.spec, masks, None)
        )
        if self.guide and len(guided := (slots % GUIDED_EVERY == GUIDED_EVERY - 1).nonzero()[:, 0]):
            meant[guided] = self.guide.press(slots[guided], x[guided], masks[guided], first[guided])
        wanted = flaw(self.spec, meant, self.held[slots], masks, lag * ~first, noise, None)
        choice = self.options.nearest(wanted, self.options.allowed(masks))
        self.held[slots] = actions = self.options.action(choice)
        nothing, zero = torch.zeros(len(x), self.last.shape[1]), torch.zeros(len(x), 1)
        memory = torch.zeros(len(x), self.journal.widths[Entry._fields.index("memory")])
        entry = Entry(
            x, mind.certain(x), nothing, nothing, zero, memory, masks, choice, first[:, None], zero + 1
        )
        self.journal.decided(slots, entry)
        return actions

    def _board(self, crew: Crew, slots: Tensor, x: Tensor) -> None:
        """Pilots take turns. They get any tolerance, mostly a low one."""
        turns = torch.arange(self.boarded, self.boarded + len(slots))
        self.boarded, self.flying[slots] = self.boarded + len(slots), True
        crew.board(slots, x, turns % len(self.names), (self.step - self.check_steps) / max(1, self.episodes))
        self.alphas[slots, 0] = torch.rand(len(slots)) ** 3

    def alpha(self, decisions: Decisions, hunch: Tensor) -> Tensor:
        return self.alphas[decisions.slots]

    def note(self, transitions: Transitions) -> None:
        super().note(transitions)
        bundled = self.casting.bundled
        if not bundled.settled:
            bundled.observe(transitions)
            if not bundled.scene:
                self.guide = self.guide if self.clone else None
                self.casting(LearnedExpert(self.mind))  # refuses at once a pilot that only that scene has

    def learn(self) -> dict[str, float]:
        """Do the work that the steps so far have paid for, and give the latest losses."""
        stats: dict[str, float] = {}
        if self.check:
            if self.check.finished:
                self.verdict, self.finished = self.check.verdict, True
                self.mind.alphas.copy_(self._strengths().tolerances(self.verdict.chosen))
            return stats
        flies = self.expert or (self.updates and self.progress >= SOLO)
        if flies and not self.crew and self.casting.bundled.settled:
            self._take_on_pilots()
        if self.crew and self.progress >= CREWED:
            self._begin_check(self.crew)
        while len(self.journal) >= self.enough and self.owed >= 1 and not self.check:
            stats |= self._update()
        return stats

    def _strengths(self) -> Strengths:
        """Whoever flies like the expert is left alone, unless the copilot cannot tell pilots apart."""
        least = torch.zeros(KINDS)
        least[self.names.index(EXPERT)] = bool(self.mind.memory_size)
        return Strengths(least, ALPHAS)

    def _begin_check(self, crew: Crew) -> None:
        self._keep_sample()
        if len(self.sample):
            self.mind.measure_stakes(self.journal.unpack(self.sample).entry)
        expert, steps = crew.pilots[self.names.index(EXPERT)], round((1 - CREWED) * self.settings.max_steps)
        self.check = self.make_check(
            self._strengths(), expert, expert, steps, clone=self.clone, recorded=self.recorded
        )

    def _update(self) -> dict[str, float]:
        if not self.mind.scaler.count:
            self._calibrate(self._flights(2048, 8))
        self.owed, self.updates, rate = self.owed - 1, self.updates + 1, self.settings.learning_rate
        begin, end = (self.crewed_from / self.settings.max_steps, CREWED) if self.crew else (0.0, SOLO)
        done = min(1.0, (self.progress - begin) / max(end - begin, 1e-9))
        rate *= max(0.01, 1 - done) if self.settings.anneal else 1.0
        stats = {"Policy/Learning Rate": rate}
        reads = self.crew and self.mind.inference.stretches
        early = reads and self.progress - begin < READING_HEAD_START
        if reads and (early or self.updates % READING_EVERY == 0):
            stats["Losses/Goal Inference Loss"] = self.practice.improve_reading(rate)
        else:
            stats["Losses/Value Loss"] = self.practice.improve_values(0.5 * rate if self.crew else rate)
        return stats

    def _calibrate(self, rows: Rows) -> None:
        scaler = self.mind.scaler
        scaler.update(rows.entry.x)
        scaler.spread[scaler.spread < 1e-3] = 1.0  # it may vary once the agent gets further
        self.mind.q.unit.fill_(rows.rewards.abs().max().item() or 1.0)

    def _flights(self, count: int, length: int) -> Rows:
        return self.journal.unpack(self.journal.stretches(count, length))

    def _readings(self, count: int, length: int) -> Rows:
        since = self.journal.added - RECENT if length > 1 else 0  # memories go stale
        return self.journal.unpack(self.journal.stretches(count, length, since))

    def _take_on_pilots(self) -> None:
        mind, wanted = self.mind, self.settings.goal_inference
        if not self.expert:
            rows = self._flights(8192, 2)
            pairs, table = (~rows.begins).nonzero()[:, 0], self.journal.table[: len(self.journal), :-2]
            entries = Entry(*table.split(self.journal.widths, 1))
            mind.goals.fit(rows.entry.x[pairs - 1], rows.entry.x[pairs], entries.x[entries.first[:, 0] > 0])
            self.expert = copy.deepcopy(mind)
        if wanted == "bayes" and not mind.goals.count:
            raise InputError(
                f"goal_inference: bayes needs goals that can be listed. {self.spec.behavior} has too many, "
                "or they change in a way that its state does not explain. Use lstm, and --resume."
            )
        wanted = wanted if wanted != "best" else "bayes" if mind.goals.count else "lstm"
        if mind.inference.name != wanted:
            mind.infer_by(wanted)
            self.sample = torch.zeros(0)
        pilots = self.casting(LearnedExpert(self.expert))
        mind.alphas.fill_(1.0)  # no earlier check speaks for what follows
        mind.stakes.zero_()
        self.verdict = Verdict.untried()
        self.names, self.crew = list(pilots), Crew(pilots, mind, len(self.columns), self.seed)
        # Until their input says otherwise, a person is as likely to fly well as to be any of the others.
        mind.cast.copy_(torch.arange(KINDS) < len(pilots))
        mind.cast[self.names.index(EXPERT)] = max(1, len(pilots) - 1)
        mind.cast /= mind.cast.sum()
        self.take_seats()
        self.crewed_from = self.crewed_from or self.step - self.check_steps
        log.info("Flying with %s; goal inference: %s.", ", ".join(self.names), wanted)

    def assistant(self) -> Assistant:
        return self.assistant_of(self.mind)

    def _keep_sample(self) -> None:
        if self.crew and len(self.journal) and not self.check:
            with torch.random.fork_rng([]):  # saving must not change the run
                self.sample = self.journal.stretches(KEPT_STRETCHES, 32)

    def state(self) -> dict[str, Any]:
        self._keep_sample()
        return super().state() | {
            "expert": self.expert.saved() if self.expert else None,
            "pilots": self.names,
            "crewed_from": self.crewed_from,
            "updates": self.updates,
            "episodes": self.episodes,
            "sample": self.sample,
        }

    def load(self, state: dict[str, Any], resume: bool) -> None:
        """A copilot that has learned to fly alone does not learn that again."""
        super().load(state, resume)
        self.updates, self.sample, self.names = state["updates"], state["sample"], state["pilots"]
        if state["expert"]:
            self.expert = self.new_mind()
            self.expert.restore(state["expert"])
        if resume:
            self.episodes, self.crewed_from = state["episodes"], state["crewed_from"]
        self.take_seats()
