"""The learner of `travel_time_irl`: wander to map the room, fit the person's walks, try the policy."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from steadyhand.core.demonstrations import Demonstrations
from steadyhand.core.policy import Policy
from steadyhand.core.spec import MAX_AGENTS, Spec
from steadyhand.core.stream import Decisions, Transitions
from steadyhand.errors import InputError
from steadyhand.nn.newton import descend
from steadyhand.paths.heading import Choices, fit_heading_model
from steadyhand.paths.moves import Leg
from steadyhand.paths.room import Room, Strides, fit_controls
from steadyhand.paths.timed import Timed
from steadyhand.paths.walker import Controls, Still, Walker
from steadyhand.paths.walking_settings import Settings

WANDERING = 0.75  # the share of max_steps
LEAST_STRIDES = 200
HOLD = 0.15  # the share of a typical walk for which a wanderer keeps one action
PRECISION, TOLERANCE = 0.1, 0.01
MOST_TRIES = 400  # episodes of the policy that are kept
POSITION, TIME, GOAL, AROUND = slice(0, 2), 2, slice(3, 5), slice(5, None)  # in a row as it is read here


@dataclass
class Fitted:
    room: Room
    weights: np.ndarray  # of the room's features, then the moves
    heldout_nll: dict[str, float]
    policy: Walker


def _columns(spec: Spec, settings: Settings, source: str) -> list[int]:
    """In a flat observation: position, time left, goal, and then all else in the state."""
    state, goal = spec.state_columns(settings.goal_indices), spec.goal_columns(settings.goal_indices)
    named = [*settings.position_indices, settings.time_index]
    if len(goal) != 2 or max(named) >= len(state):
        raise InputError(
            f"{source} has {spec.describe_sensors()}: {len(goal)} goal values and {len(state)} others. "
            "Observe x, z and the time left first, and put the goal's x and z in a sensor named Goal or "
            "name them with goal_indices."
        )
    return [state[i] for i in named] + goal + [column for i, column in enumerate(state) if i not in named]


def miss(walk: np.ndarray) -> float:
    """How far from its goal a walk ends."""
    return float(np.linalg.norm(walk[-1, POSITION] - walk[-1, GOAL]))


class Walking:
    def __init__(self, settings: Settings, spec: Spec, demos: Demonstrations, seed: int, source: str) -> None:
        torch.manual_seed(seed)  # the policy draws its moves
        self.settings, self.source, self.columns = settings, source, _columns(spec, settings, source)
        self.controls = Controls(spec.continuous, spec.branches)
        if not self.controls.axes and self.controls.options.groups > 1:
            raise InputError(
                f"{source} has {spec.describe_actions()}. Walk it by two continuous actions, or by discrete "
                "ones with at most 12 combinations."
            )
        situation = spec.situation_columns(settings.goal_indices)
        rows = demos.x[:, [situation.index(column) for column in self.columns]].double().numpy()
        walks = np.split(rows, np.flatnonzero(demos.steps == 0)[1:])
        self.walks = [walk for walk in walks if np.ptp(walk[:, POSITION], axis=0).any()]
        self.tick = self._check_walks()
        self.change = min(0.5, 1 / (HOLD * float(np.median([len(walk) for walk in self.walks]))))

        self.step, self.generator = 0, torch.Generator().manual_seed(seed)
        self.held = torch.zeros(MAX_AGENTS, self.controls.size)
        self.memory = torch.zeros(MAX_AGENTS, Walker.memory_size)
        self.strides = torch.zeros(
            min(settings.buffer_size, settings.max_steps), len(self.columns) + 2 + self.controls.size
        )
        self.stored = 0
        self.fitted: Fitted | None = None
        self.trying: dict[int, list[np.ndarray]] = {}
        self.tried: list[np.ndarray] = []

    def _check_walks(self) -> float:
        """Gives how much the time left falls in a decision."""
        if not self.walks:
            raise InputError("The position never changes in the recordings. Check position_indices.")
        falls = np.concatenate([-np.diff(walk[:, TIME]) for walk in self.walks])
        tick = float(np.median(falls))
        if tick <= 0 or np.mean(np.abs(falls - tick) < tick / 2) < 0.7:
            raise InputError(
                f"Value {self.settings.time_index} of the recorded state does not fall steadily, so it is "
                "not the time left. Observe the time left there, or set time_index."
            )
        began, ended = np.median([(miss(walk[:1]), miss(walk)) for walk in self.walks], 0)
        size = np.ptp(np.concatenate(self.walks)[:, POSITION], axis=0).max()
        if ended > max(began / 2, size / 10):
            raise InputError(
                f"The recorded walks end {ended:.3g} from their goals. Observe the goal as a position in the "
                "room, in the same units as the walker's, and check position_indices."
            )
        return tick

    @property
    def finished(self) -> bool:
        return self.step >= self.settings.max_steps and self.fitted is not None

    @torch.no_grad()
    def act(self, decisions: Decisions) -> Tensor:
        slots, seen = decisions.slots, decisions.observations[:, self.columns]
        self.step += len(slots)
        if not self.fitted:
            return self._wander(decisions)
        for row in (decisions.steps == 0).nonzero()[:, 0].tolist():
            self.trying[int(slots[row])] = [seen[row].numpy()]
        actions, self.memory[slots] = self.fitted.policy(seen[:, :5], decisions.masks, self.memory[slots])
        return actions

    def _wander(self, decisions: Decisions) -> Tensor:
        slots = decisions.slots
        luck = torch.rand(len(slots), 1 + self.controls.size, generator=self.generator)
        change = (luck[:, 0] < self.change) | (decisions.steps == 0)
        self.held[slots[change]] = 3 * luck[change, 1:] - 1.5
        if self.controls.axes:
            return self.controls.stick(self.held[slots].clamp(-1, 1), decisions.masks)
        return self.controls.best(self.held[slots], decisions.masks)

    def observe(self, transitions: Transitions) -> None:
        after, over = transitions.after[:, self.columns], transitions.terminated | transitions.truncated
        if not self.fitted:
            seen = transitions.observations[:, self.columns]
            controls = self.controls.encode(transitions.actions)
            self._store(torch.cat([seen, after[:, POSITION], controls], 1)[~over])
            return
        for slot, row, ended in zip(transitions.slots.tolist(), after.numpy(), over.tolist(), strict=True):
            if slot in self.trying and len(self.tried) < MOST_TRIES:
                self.trying[slot].append(row)
                if ended:
                    self.tried.append(np.array(self.trying.pop(slot)))

    def _store(self, rows: Tensor) -> None:
        self.strides[(self.stored + torch.arange(len(rows))) % len(self.strides)] = rows
        self.stored += len(rows)

    def learn(self) -> dict[str, float]:
        if self.step >= WANDERING * self.settings.max_steps:
            self.fit()
        return {}

    def fit(self) -> None:
        """Once, as soon as there are strides enough."""
        if self.fitted or self.stored < LEAST_STRIDES:
            return
        rows, width = self.strides[: self.stored].double().numpy(), len(self.columns)
        strides = Strides(
            rows[:, POSITION], rows[:, width : width + 2], rows[:, 5:width], rows[:, width + 2 :]
        )
        effects = fit_controls(strides, self.source)
        room = Room(
            [np.hstack([w[:, POSITION], w[:, AROUND]]) for w in self.walks], strides, self.settings.cell_size
        )
        legs = [room.leg(walk) for walk in self.walks if len(walk) > room.decisions]
        if not legs:
            raise InputError(
                "No recorded walk is long enough to cross a cell. Lower cell_size, or walk farther."
            )
        blocked = ~room.open
        blocked[tuple(np.concatenate([leg.cells for leg in legs]).T)] = False
        timed = Timed(room.features, np.ones(9, bool), np.ones((1, 1)), True, blocked)
        weights = _weights(timed, legs)
        heading_model = fit_heading_model(
            Choices(legs, timed.policies(weights, legs)), timed.contexts, np.array([PRECISION])
        )
        longest = max(rows[:, TIME].max(), *(walk[0, TIME] for walk in self.walks))
        policy = Walker(
            self.columns[:5],
            self.controls,
            effects,
            room,
            timed.field(weights),
            heading_model,
            self.tick,
            longest,
        )
        self.fitted = Fitted(room, weights, _held_out(timed, legs), policy)

    def policy(self) -> Policy:
        return self.fitted.policy if self.fitted else Still(self.columns[:5], self.controls)

    def state(self) -> dict[str, Any]:
        tried = [torch.from_numpy(walk) for walk in self.tried]
        return {"step": self.step, "strides": self.strides[: self.stored].clone(), "tried": tried}

    def load(self, state: dict[str, Any], resume: bool) -> None:
        """A checkpoint holds what was seen of the room. The fit takes seconds, and is done again."""
        self._store(state["strides"][-len(self.strides) :])
        if resume:
            self.step = state["step"]
            self.learn()
            self.tried = [walk.numpy() for walk in state["tried"]] if self.finished else []


def _weights(timed: Timed, legs: list[Leg]) -> np.ndarray:
    return descend(
        lambda w: timed.slope(w, legs), np.zeros(timed.width), np.full(timed.width, PRECISION), TOLERANCE
    )


def _held_out(timed: Timed, legs: list[Leg]) -> dict[str, float]:
    """Nats a move on every fourth walk, with the room's features and without."""
    held, rest = legs[3::4], [leg for i, leg in enumerate(legs) if i % 4 != 3]
    blind = Timed(timed.features[..., :0], timed.allowed, timed.contexts, True, timed.blocked)
    models = {"with_features": timed, "without_features": blind} if held else {}
    return {
        name: model.loss(_weights(model, rest), held) / sum(map(len, held)) for name, model in models.items()
    }
