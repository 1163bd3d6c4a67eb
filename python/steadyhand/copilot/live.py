"""Fine-tuning a trained copilot with a person in the loop."""

import copy
import logging
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import torch
from torch import Tensor

from steadyhand.assist.assistant import Assistant
from steadyhand.assist.check import Check
from steadyhand.assist.stages import Stage
from steadyhand.copilot.base import CopilotLearner
from steadyhand.copilot.inference import KINDS
from steadyhand.copilot.q_lambda import QLambda
from steadyhand.copilot.replay import Rows
from steadyhand.copilot.settings import EXPERT, Settings
from steadyhand.copilot.strengths import LIVE_ALPHAS, Strengths
from steadyhand.core.demonstrations import Demonstrations
from steadyhand.core.spec import MAX_AGENTS, Spec
from steadyhand.core.stream import Actor, Decisions, Transitions
from steadyhand.errors import InputError
from steadyhand.people.clone import Clone
from steadyhand.people.named import named_person
from steadyhand.people.person import Person
from steadyhand.progress import Phase
from steadyhand.scenes import bundled_scene

PERSON = KINDS - 1
STEPS_PER_UPDATE, UPDATES_AT_ONCE = 4.0, 20
VALUE_RATE, INFERENCE_RATE = 0.03, 0.3  # as shares of the learning rate
FIRST_ALPHA, AFTER_FAILURE, AFTER_SUCCESS, MOST_ALPHA = 0.25, 0.7, 0.005, 0.7
MOST_DECISIONS = 100_000  # of the person's, over all sittings
LEAST_TO_CLONE = 500  # decisions

log = logging.getLogger(__name__)


class LiveCopilot(CopilotLearner):
    """The person becomes one more kind of pilot. A copy of the policy learns on another thread.

    Half of each batch rehearses the pretraining, so that a few episodes do not wipe it out. The model is the
    copilot as it was at its last check: in process for a bundled scene, and else in the scene at max_steps.
    """

    phases = 2

    def __init__(self, settings: Settings, spec: Spec, seed: int) -> None:
        super().__init__(settings, spec, seed)
        self.owed, self.unsaved, self.returns = 0.0, False, torch.zeros(MAX_AGENTS)
        self.flown: list[list[float]] = []  # each episode's return, and the reward that ended it, or 0
        self.checked = copy.deepcopy(self.policy)
        # Whether it passed its last check, and whether it has learned anything since that the model lacks.
        self.steers = self.unchecked = False
        self.helper = ThreadPoolExecutor(1)
        self.pending: Future[dict[str, float]] | None = None

    def stages(self) -> Iterator[Actor]:
        if self.progress < 1:
            phase = Phase("Learning from your play (1 of 2)")
            yield Stage(phase, self._fly, self.record, self._learn, lambda: self.progress >= 1)
        self.conclude()
        if self.unchecked:
            log.info("Simulated players now take over, for the check. Untick Live on PilotInput.")
            expert = self.inherited_expert() or named_person(EXPERT, self.spec, bundled_scene(self.spec))
            yield (check := self._make_check(expert))
            self._adopt(check)

    def load(self, state: dict[str, Any], resume: bool) -> None:
        if not len(state["sample"]):
            raise InputError(
                "pilot: live needs a copilot that has flown with pilots. Finish training that one first."
            )
        super().load(state, resume)
        self.inherited, policy = state, self.policy
        self.checked.restore(state.get("checked", state["policy"]))
        self.steers = self.unchecked = self.checked.helps
        if not self.steers:
            log.warning(
                "This copilot has not passed its check, so it does not steer, and the model will pass your "
                "input through. Train one with simulated pilots until it passes, and start from that."
            )
        if not policy.prior[PERSON]:
            policy.inference.adopt(PERSON, like=0)
            policy.prior[PERSON], policy.alphas[PERSON] = (
                policy.prior.sum(),
                min(FIRST_ALPHA, policy.alphas[0].item()),
            )
            policy.prior /= policy.prior.sum()
        self.clear(MOST_DECISIONS)
        self.rehearsal = self.new_replay(len(state["sample"]))
        self.rehearsal.extend(state["sample"])
        if resume:
            self.flown = state["flown"]
        if len(state.get("person", ())):
            self.replay.extend(state["person"])
        self.student = copy.deepcopy(policy)
        self.q_learner = QLambda(self.student, self.settings, self._mixed, self._mixed)

    def _mixed(self, count: int, length: int) -> Rows:
        halves = [replay.sequences(max(1, count // 2), length) for replay in (self.replay, self.rehearsal)]
        return self.replay.unpack(torch.cat(halves))

    def _fly(self, decisions: Decisions) -> Tensor:
        *inputs, slider, _ = self.spec.pilot_columns()
        x, meant = self.state_and_goal(decisions), decisions.observations[:, inputs]
        first, one = decisions.steps[:, None] == 0, torch.ones(len(x), 1)
        self.returns[decisions.slots[first[:, 0]]] = 0.0
        actions = self.assist(decisions, meant, x, first, PERSON * one, one)
        return torch.where((decisions.observations[:, slider, None] > 0) & self.steers, actions, meant)

    def alpha(self, decisions: Decisions, posterior: Tensor) -> Tensor:
        slider = decisions.observations[:, self.spec.pilot_columns()[-2], None]
        return self.policy.alpha(posterior, slider * self.steers)

    def record(self, transitions: Transitions) -> None:
        """A failure takes some of the person's tolerance away, and each success gives a little back."""
        super().record(transitions)
        self.bundled.observe(transitions)
        self.returns[transitions.slots] += transitions.rewards
        self.owed += len(transitions.slots) / (self.settings.steps_per_update or STEPS_PER_UPDATE)
        over = transitions.terminated | transitions.truncated
        endings = torch.where(transitions.terminated, transitions.rewards, 0.0)  # a time-out is no success
        for slot, last in zip(transitions.slots[over].tolist(), endings[over].tolist(), strict=True):
            self.flown.append([self.returns[slot].item(), last])
            alpha = self.policy.alphas[PERSON].item()
            self.policy.alphas[PERSON] = (
                min(alpha + AFTER_SUCCESS, MOST_ALPHA) if last > 0 else alpha * AFTER_FAILURE
            )
            self.unsaved = True

    def _learn(self) -> dict[str, float]:
        """Never waits for the other thread, so that the scene does not stall."""
        stats = self._collect() if self.pending and self.pending.done() else {}
        if not self.pending and self.flown and self.owed >= UPDATES_AT_ONCE:
            self._begin(UPDATES_AT_ONCE)
        return stats

    def conclude(self) -> None:
        """Finish learning. A bundled scene can then be checked at once, with no need of the live one."""
        if self.check:
            return
        if self.pending:
            self._collect()
        if self.flown and self.owed >= 1:
            self._begin(int(self.owed))
            self._collect()
        if self.unchecked and self.bundled.finished and (scene := self.bundled.scene):
            check = self._make_check(named_person(EXPERT, self.spec, scene))
            check.simulate(scene)
            self._adopt(check)

    def _strengths(self) -> Strengths:
        return Strengths(self.policy.alphas, LIVE_ALPHAS)

    def _make_check(self, expert: Person) -> Check:
        """It must help a clone of the person, once there is enough of their play to make one."""
        player = expert
        if len(self.replay) >= LEAST_TO_CLONE:
            entry = self.replay.unpack(self.replay.everything()).entry
            inputs = self.options.action(entry.pressed.unflatten(1, self.options.valid.shape).argmax(-1))
            x, steps = entry.x[:, : len(self.columns)], torch.arange(len(inputs))
            player = Clone(Demonstrations(x, inputs, entry.masks, steps, torch.zeros(0)), self.options)
        return self.make_check(self._strengths(), player, expert)

    def _adopt(self, check: Check) -> None:
        self.verdict, self.checked, self.unchecked = check.verdict, copy.deepcopy(self.policy), False
        self.checked.alphas.copy_(self._strengths().tolerances(self.verdict.chosen))

    def assistant(self) -> Assistant:
        return self.checked.assistant(self.seen_columns)

    def _begin(self, updates: int) -> None:
        self.owed, self.pending = self.owed - updates, self.helper.submit(self._study, updates)

    def _study(self, updates: int) -> dict[str, float]:
        rate, stats = self.settings.learning_rate, {}
        for _ in range(updates):
            stats["Losses/Value Loss"] = self.q_learner.improve_values(VALUE_RATE * rate)
            if self.student.inference.batch_size:
                stats["Losses/Goal Inference Loss"] = self.q_learner.improve_inference(INFERENCE_RATE * rate)
        return stats

    def _collect(self) -> dict[str, float]:
        assert self.pending
        stats, self.pending = self.pending.result(), None
        self.policy.q.load_state_dict(self.student.q.state_dict())
        self.policy.inference.load_state_dict(self.student.inference.state_dict())
        return stats

    def state(self) -> dict[str, Any]:
        self.unsaved = False
        own = {"person": self.replay.everything(), "flown": self.flown, "checked": self.checked.saved()}
        return self.inherited | super().state() | own
