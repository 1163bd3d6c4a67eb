"""`copilot` from start to finish: learn the task, learn to help simulated pilots, and check the result."""

import logging
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import torch
from torch import Tensor

from steadyhand.assist.settings import TASK
from steadyhand.assist.stages import Stage, task_learner
from steadyhand.assist.verdict import Verdict
from steadyhand.copilot.base import CopilotLearner
from steadyhand.copilot.inference import KINDS
from steadyhand.copilot.pool import PilotPool
from steadyhand.copilot.q_lambda import QLambda
from steadyhand.copilot.replay import Entry, Rows
from steadyhand.copilot.settings import EXPERT, Settings
from steadyhand.copilot.strengths import ALPHAS, Strengths
from steadyhand.core.demonstrations import Demonstrations
from steadyhand.core.spec import MAX_AGENTS, Spec
from steadyhand.core.stream import Actor, Decisions, Transitions
from steadyhand.errors import InputError
from steadyhand.people.flawed import Flawed
from steadyhand.people.learned import LearnedPlayer
from steadyhand.people.named import named_person
from steadyhand.people.person import Idle, Person
from steadyhand.progress import Phase
from steadyhand.scenes.scene import Scene

CHECK_FROM = 0.8  # of max_steps
# By default so many updates are spread over the run, or one is made in so many steps.
UPDATES, MOST_STEPS = 16_000, 100
INFERENCE_EVERY, INFERENCE_HEAD_START, RECENT = 3, 0.1, 200_000  # in updates; of the stage; in steps
FLAWS = ((0.0, 0.02), (0.5, 0.1), (0.1, 0.2), (0.2, 0.45))  # lags and noises with which an expert explores
KEPT_SEQUENCES = 512  # in a checkpoint
LEARNING_TO_HELP = Phase(
    "Learning to help (2 of 3)",
    "Clumsy simulated pilots take over, and the goal is hidden, so the reward falls here.",
)

log = logging.getLogger(__name__)

# Makes named pilots from the bundled scene, or from an expert.
PilotFactory = Callable[[Scene | None, Person], dict[str, Person]]


class Copilot(CopilotLearner):
    """Trains a copilot with simulated pilots. `stages` gives the whole run, in order."""

    def __init__(
        self, settings: Settings, spec: Spec, pilots: PilotFactory, demos: Demonstrations | None, seed: int
    ) -> None:
        super().__init__(settings, spec, seed)
        self.make_pilots, self.demos = pilots, demos
        pilots(self.bundled.scene, Idle(spec.action_size))  # refuses a wrong name before any work is done
        self.task, self.names = task_learner(spec, settings, demos), list[str]()
        self.q_learner = QLambda(self.policy, settings, self._sequences, self._recent_sequences)
        self.steps_per_update = settings.steps_per_update or min(
            max(1.0, CHECK_FROM * settings.max_steps / UPDATES), MOST_STEPS
        )
        self.enough = min(20_000, settings.buffer_size, max(200, settings.max_steps // 50))
        self.owed, self.updates, self.alphas = 0.0, 0, torch.zeros(MAX_AGENTS, 1)
        self.sample = torch.zeros(0)  # of the replay buffer, which a live run rehearses
        self.pool: PilotPool | None = None

    def stages(self) -> Iterator[Actor]:
        """A resumed run passes over what it has already done."""
        self.verdict = Verdict.untried()  # No earlier check speaks for what follows.
        self.policy.alphas.fill_(1.0)
        if not self.bundled.finished:
            yield self.bundled
        expert = self.inherited_expert()
        pilots = self.make_pilots(self.bundled.scene, expert or LearnedPlayer(self.task.players))

        # A bundled scene's expert plays, or else PPO learns to. The Q-values learn from watching.
        if self.bundled.scene and not self.names:
            yield self._watching_the_expert(named_person(EXPERT, self.spec, self.bundled.scene))
        elif not (self.bundled.scene or expert or (self.task.finished and self.names)):
            yield self._watching_the_task()
        if not self.names:
            self._find_goals()

        self._take_on(pilots)
        if self.progress < CHECK_FROM:
            learn = partial(self._learn, min(TASK, self.progress))
            yield Stage(LEARNING_TO_HELP, self._fly, self.record, learn, lambda: self.progress >= CHECK_FROM)

        self._keep_sample()
        if len(self.sample):
            self.policy.measure_stakes(self.replay.unpack(self.sample).entry)
        # Whoever flies like the expert is left alone, unless the copilot cannot tell pilots apart.
        strengths = Strengths(
            torch.eye(KINDS)[self.names.index(EXPERT)] * bool(self.policy.memory_size), ALPHAS
        )
        best, steps = pilots[EXPERT], round((1 - CHECK_FROM) * self.settings.max_steps)
        yield (check := self.make_check(strengths, best, best, steps, self.demos))
        self.verdict = check.verdict
        self.policy.alphas.copy_(strengths.tolerances(check.verdict.chosen))

    @property
    def _ready(self) -> bool:
        """Whether the replay buffer holds enough steps to learn from."""
        return len(self.replay) >= min(self.enough, self.replay.capacity)

    def _watching_the_expert(self, expert: Person) -> Stage:
        pool = PilotPool([Flawed(expert, self.spec, *flaws) for flaws in FLAWS], len(self.columns), self.seed)

        def act(decisions: Decisions) -> Tensor:
            return self._watch(decisions, pool.press(decisions, self.state_and_goal(decisions))[0])

        return Stage(
            self.task.phase, act, self.record, self._learn, lambda: self.progress >= TASK and self._ready
        )

    def _watching_the_task(self) -> Stage:
        def observe(transitions: Transitions) -> None:
            self.task.observe(transitions)
            self.record(transitions)

        return Stage(
            self.task.phase,
            lambda decisions: self._watch(decisions, self.task.act(decisions)),
            observe,
            lambda: self.task.learn() | self._learn(),
            lambda: self.task.finished and self._ready,
        )

    def _watch(self, decisions: Decisions, actions: Tensor) -> Tensor:
        """Store these actions as if the copilot had chosen them, with the goal in view and no pilot."""
        x, first = self.state_and_goal(decisions), decisions.steps[:, None] == 0
        choice = self.options.nearest(actions, self.options.allowed(decisions.masks))
        blank = Entry(*(torch.zeros(len(x), width) for width in self.replay.widths))
        known = {"posterior": self.policy.certain(x), "masks": decisions.masks, "valid": blank.valid + 1}
        self.replay.decided(decisions.slots, blank._replace(x=x, choice=choice, first=first, **known))
        self.owed += len(x) / self.steps_per_update
        return actions

    def _find_goals(self) -> None:
        rows, all_rows = self._sequences(8192, 2), self.replay.unpack(self.replay.everything()).entry
        x, seconds = rows.entry.x, (~rows.begins).nonzero()[:, 0]
        self.policy.goals.fit(x[seconds - 1], x[seconds], all_rows.x[all_rows.first[:, 0] > 0])

    def _take_on(self, pilots: dict[str, Person]) -> None:
        """Settle how goals are inferred, and seat these pilots in place of the expert."""
        policy, wanted = self.policy, self.settings.goal_inference
        self.names = list(pilots)
        if wanted == "bayes" and not policy.goals.count:
            raise InputError(
                f"goal_inference: bayes needs goals that can be listed. {self.spec.behavior} has too many, "
                "or they change in a way that its state does not explain. Use lstm, and --resume."
            )
        wanted = wanted if wanted != "best" else "bayes" if policy.goals.count else "lstm"
        if policy.inference.name != wanted:
            policy.infer_by(wanted)
            self.sample = torch.zeros(0)
        policy.stakes.zero_()
        self.pool = PilotPool(list(pilots.values()), len(self.columns), self.seed, policy.goals)
        # Until their input says otherwise, a person is as likely to fly well as to be any of the others.
        policy.prior.copy_(torch.arange(KINDS) < len(pilots))
        policy.prior[self.names.index(EXPERT)] = max(1, len(pilots) - 1)
        policy.prior /= policy.prior.sum()
        self.clear(self.settings.buffer_size)
        log.info("Flying with %s; goal inference: %s.", ", ".join(self.names), wanted)

    def _fly(self, decisions: Decisions) -> Tensor:
        """Each episode has a tolerance of its own, mostly a low one."""
        assert self.pool
        slots = decisions.slots
        meant, x, first, valid = self.pool.press(decisions, self.state_and_goal(decisions))
        self.alphas[slots] = torch.where(first, torch.rand(len(x), 1) ** 3, self.alphas[slots])
        self.owed += len(x) / self.steps_per_update
        return self.assist(decisions, meant, x, first, self.pool.kinds[slots, None], valid)

    def alpha(self, decisions: Decisions, posterior: Tensor) -> Tensor:
        return self.alphas[decisions.slots]

    def _learn(self, began: float = 0.0) -> dict[str, float]:
        """The updates that the steps so far have paid for. The stage `began` at that share of max_steps."""
        if not self._ready:
            self.owed = 0.0
        elif not self.policy.scaler.count:
            self.policy.calibrate(self._sequences(2048, 8))
        done = (self.progress - began) / ((CHECK_FROM if self.pool else TASK) - began)
        rate = self.settings.learning_rate * (max(0.01, 1 - done) if self.settings.anneal else 1.0)
        infers, stats = self.pool and self.policy.inference.batch_size, {}
        while self.owed >= 1:
            self.owed, self.updates = self.owed - 1, self.updates + 1
            if infers and (done < INFERENCE_HEAD_START or self.updates % INFERENCE_EVERY == 0):
                stats["Losses/Goal Inference Loss"] = self.q_learner.improve_inference(rate)
            else:
                stats["Losses/Value Loss"] = self.q_learner.improve_values(0.5 * rate if self.pool else rate)
            stats["Policy/Learning Rate"] = rate
        return stats

    def _sequences(self, count: int, length: int) -> Rows:
        return self.replay.unpack(self.replay.sequences(count, length))

    def _recent_sequences(self, count: int, length: int) -> Rows:
        since = self.replay.added - RECENT if length > 1 else 0  # An LSTM's stored memories go stale.
        return self.replay.unpack(self.replay.sequences(count, length, since))

    def _keep_sample(self) -> None:
        if self.pool and len(self.replay):
            with torch.random.fork_rng([]):  # Saving must not change the run.
                self.sample = self.replay.sequences(KEPT_SEQUENCES, 32)

    def state(self) -> dict[str, Any]:
        self._keep_sample()
        expert = self.inherited or {"task": self.task.state() if self.task.step else None}
        return (
            super().state() | expert | {"pilots": self.names, "updates": self.updates, "sample": self.sample}
        )

    def load(self, state: dict[str, Any], resume: bool) -> None:
        """Another run's expert is used as it is. A resumed run goes on learning its own."""
        super().load(state, resume)
        self.updates, self.sample, self.names = state["updates"], state["sample"], state["pilots"]
        if self.names and (state.get("expert") or state.get("frozen") or (state.get("task") and not resume)):
            self.inherited = {key: state.get(key) for key in ("expert", "task")} | {"frozen": True}
        elif state.get("task"):
            self.task.load(state["task"], resume)
        self.clear(self.settings.buffer_size)
