"""split_ppo from start to finish: clone the chosen axes, then learn the others by PPO."""

import copy
import logging
from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor

from steadyhand.core.columns import Columns
from steadyhand.core.demonstrations import USUAL_MOVES, Demonstrations
from steadyhand.core.spec import MAX_AGENTS, Spec
from steadyhand.core.stream import Decisions, Transitions
from steadyhand.errors import InputError
from steadyhand.nn.axes import Axes
from steadyhand.nn.cloning import Cloning, reach_of, stretch
from steadyhand.nn.encoders import Layout
from steadyhand.nn.guidance import Guidance
from steadyhand.nn.normalizer import Normalizer
from steadyhand.nn.ppo import PPO, PolicyNetwork
from steadyhand.nn.rollout import Rollout
from steadyhand.progress import Phase
from steadyhand.split.policy import SplitPolicy
from steadyhand.split.settings import Settings

MOST_HISTORY, MOST_SURVEYED = 1000, 4096
MOST_ROLLOUT_BYTES = 4 << 30

log = logging.getLogger(__name__)


class SplitPPO:
    """Steers the live scene while it learns. Both brains read `columns`, and recordings hold just those.

    `demos` are cloned. `imitated` holds the recordings that guide PPO, by their demo_path.
    """

    ppo: PPO | None
    clone: PolicyNetwork | None

    def __init__(
        self,
        settings: Settings,
        spec: Spec,
        columns: list[int],
        demos: Demonstrations | None,
        seed: int,
        imitated: Mapping[str, Demonstrations] | None = None,
    ) -> None:
        _require_room(settings, len(columns), spec.action_size)
        torch.manual_seed(seed)
        self.settings, self.spec, self.columns, self.demos = settings, spec, columns, demos
        self.pick, memory_size, self.imitated = Columns(columns), settings.network.memory_size, imitated or {}
        self.left = [axis for axis in settings.cloned_actions if demos and axis in demos.unusable]
        own = [axis for axis in range(spec.action_size) if axis not in settings.cloned_actions]
        self.axes = Axes(spec, own, settings.initial_log_std)
        self._build(spec.structured(columns))
        self.rollout = Rollout(settings.buffer_size, len(columns), sum(spec.branches), self.axes, memory_size)
        self.memory, self.clone_memory = torch.zeros(2, MAX_AGENTS, memory_size)
        self.scores: list[dict[str, float]] = []  # of the clone's axes, once it has been trained
        self.history: list[list[float]] = []  # step, then steps, reward and terminations since the last row
        self.seen = demos.sample(MOST_SURVEYED) if demos else torch.zeros(1, len(columns))  # real, if any
        self.step, self.finished = 0, False
        self.phase = Phase(f"Learning the {'other ' * bool(self.clone)}actions from rewards")

    def _build(self, layout: Layout) -> None:
        """The networks, with an encoder for each sensor in `layout`."""
        settings, inputs = self.settings, len(self.columns)
        self.encoded = [[place.start, *sensor.shape] for sensor, place in layout]
        self.ppo, self.clone = None, None
        if self.axes.indices:
            actor = PolicyNetwork(inputs, self.axes, settings, settings.network.normalize, layout)
            self.ppo = PPO(actor, inputs, settings, (settings.gamma, *settings.signal_gammas))
        if self.demos and (cloned := [axis for axis in settings.cloned_actions if axis not in self.left]):
            self.clone = PolicyNetwork(inputs, Axes(self.spec, cloned), settings, True, layout)
        self.guidance = self._guide(self.ppo, self.imitated) if self.ppo else None

    def _guide(self, ppo: PPO, imitated: Mapping[str, Demonstrations]) -> Guidance:
        """The recordings tell how far the axes go, and how to normalize until the scene has been seen."""
        actor = ppo.actor
        for demos in imitated.values():
            reach = demos.reach(range(self.spec.continuous), USUAL_MOVES)[actor.axes.indices]
            stretch(actor.axes, reach.maximum(reach_of(actor.axes)))
            if isinstance(actor.scaler, Normalizer):
                actor.scaler.update(demos.sample(MOST_SURVEYED))
        return Guidance(ppo, len(self.columns), imitated, actor.scaler)

    def cloned(self) -> PolicyNetwork | None:
        if self.clone and self.demos and not self.scores:
            log.info("Cloning actions %s from %d decisions.", self.clone.axes.indices, len(self.demos))
            with torch.enable_grad():
                self.scores = Cloning(self.clone, self.demos).fit()
        return self.clone

    @torch.no_grad()
    def act(self, decisions: Decisions) -> Tensor:
        slots, masks, first = decisions.slots, decisions.masks, decisions.steps[:, None] == 0
        x, self.step = self.pick(decisions.observations), self.step + len(slots)
        parts = []
        if self.ppo and self.guidance:
            if self.guidance.cold:
                self.guidance.warm_up()
            axes, memory = self.ppo.actor.axes, _recall(self.memory, slots, first)
            out, after = self.ppo.actor(x, memory)
            drawn = axes.draw(out, masks)
            self.rollout.decided(slots, x, masks, drawn, out, first.float(), memory)
            _keep(self.memory, slots, after)
            parts.append(axes.bounded(drawn) @ axes.place)
        if self.clone and self.settings.order == "ppo_first":
            parts.append(self.clone.axes.rest(masks) @ self.clone.axes.place)
        elif clone := self.cloned():
            action, after = clone.best(x, masks, _recall(self.clone_memory, slots, first))
            _keep(self.clone_memory, slots, after)
            parts.append(action)
        return sum(parts[1:], parts[0])

    def observe(self, transitions: Transitions) -> None:
        if self.ppo and not self.finished:
            after = self.pick(transitions.after)
            self.rollout.add(transitions.slots, after, transitions.rewards[:, None], transitions.terminated)

    def learn(self) -> dict[str, float]:
        stats = {}
        if self.ppo and self.guidance and self.rollout.size >= self.settings.buffer_size:
            steps, guidance = self.rollout.drain(), self.guidance
            began, moves = self.step - len(steps.x), guidance.moves(steps.x, steps.actions, steps.after)
            bonuses = guidance.rewards(moves)
            rewards = torch.cat([self.settings.strength * steps.rewards, bonuses], 1)
            stats, self.seen = self.ppo.update(steps._replace(rewards=rewards), began), steps.x
            stats |= guidance.update(moves, bonuses, began)
            self._note([self.step, len(steps.x), steps.rewards.sum().item(), steps.terminated.sum().item()])
            stats["Environment/Reward a Decision"] = self.history[-1][2] / self.history[-1][1]
        self.finished = not self.ppo or self.step >= self.settings.max_steps
        return stats

    def _note(self, row: list[float]) -> None:
        if len(self.history) == MOST_HISTORY:
            pairs = zip(self.history[::2], self.history[1::2], strict=True)
            self.history = [[b[0], *(u + v for u, v in zip(a[1:], b[1:], strict=True))] for a, b in pairs]
        self.history.append(row)

    def policy(self) -> SplitPolicy:
        actors = self.ppo.actor if self.ppo else None, self.cloned()
        learned, cloned = (copy.deepcopy(actor).cpu() if actor else None for actor in actors)
        with torch.device("cpu"):
            return SplitPolicy(self.spec, self.columns, learned, cloned)

    def _actors(self) -> dict[str, PolicyNetwork]:
        actors = {"ppo": self.ppo.actor if self.ppo else None, "clone": self.clone}
        return {name: actor for name, actor in actors.items() if actor}

    def state(self) -> dict[str, Any]:
        clone = self.cloned()
        return {
            "step": self.step,
            "encoded": self.encoded,
            **(self.guidance.state() if self.guidance else {"ppo": {}}),
            "reach": {name: reach_of(actor.axes) for name, actor in self._actors().items()},
            "clone": clone.state_dict() if clone else {},
            "scores": self.scores,
            "history": self.history,
        }

    def load(self, state: dict[str, Any], whole: bool) -> None:
        """Unless `whole`, only PPO's part: the run starts at step 0 and clones its own recordings."""
        if self.encoded and not state.get("encoded"):
            log.info("The checkpoint reads every sensor as a flat list, so this run does too.")
            self._build(())
        elif state.get("encoded", []) != self.encoded:
            raise InputError(
                f"The checkpoint has other image or buffer sensors than {self.spec.behavior}, which has "
                f"{self.spec.describe_sensors()}. Change them back, or train afresh."
            )
        if self.guidance:
            self.guidance.load(state)
        for name, actor in self._actors().items():
            if whole or name == "ppo":
                stretch(actor.axes, state.get("reach", {}).get(name, torch.ones(len(actor.axes.indices))))
        if whole:
            self.step, self.scores, self.history = state["step"], state["scores"], state["history"]
            if self.clone and self.scores:
                self.clone.load_state_dict(state["clone"])


def _require_room(settings: Settings, inputs: int, actions: int) -> None:
    row_bytes = 4 * (2 * inputs + settings.network.memory_size + actions)
    if settings.buffer_size * row_bytes > MOST_ROLLOUT_BYTES:
        raise InputError(
            f"buffer_size is {settings.buffer_size}, which with {inputs} observed values would take over "
            f"{MOST_ROLLOUT_BYTES >> 30} GB. Use at most {MOST_ROLLOUT_BYTES // row_bytes}."
        )


def _recall(memory: Tensor, slots: Tensor, first: Tensor) -> Tensor:
    return memory.index_select(0, slots).masked_fill_(first, 0) if memory.shape[1] else memory[: len(slots)]


def _keep(memory: Tensor, slots: Tensor, after: Tensor) -> None:
    if memory.shape[1]:
        memory.index_copy_(0, slots, after)
