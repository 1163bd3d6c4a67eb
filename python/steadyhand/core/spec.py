"""What a behavior observes and does.

Everywhere in Steadyhand an observation is one flat row, its sensors side by side in Unity's order,
and an action is one float row: the continuous values, then one index per discrete branch.
A sensor's columns are its values in C order, so `row[:, span].reshape(-1, *sensor.shape)` is the tensor that
Unity feeds a model.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import numpy as np

from steadyhand.core.action_names import Control, name_controls
from steadyhand.errors import InputError

GOAL = "Goal"
PILOT = "zzPilot"
DEFAULT_ASSISTANCE, ALONE = 0.5, -1.0  # values of `assistance` in the pilot sensor
CHANGED = 0.05  # a continuous action that moves less has not been overridden
STICK_RANGE = 1.05  # gamepads overshoot ±1 a little
MAX_AGENTS = 8192
EDITOR_PORT = 5004


@dataclass(frozen=True)
class Sensor:
    """One of an agent's sensors. Its `kind` says how a network should read it.

    - image: a camera or a grid, [channels, height, width]. Stacking adds channels, oldest first. A camera's
      values run from 0 to 1; an uncompressed grid's may be anything.
    - buffer: [most entities, values of each]. The order of rows means nothing, and rows of zeros are padding.
    - vector: anything else, read as a flat list.
    """

    name: str
    shape: tuple[int, ...]
    goal_signal: bool = False
    variable_length: bool = False  # whether its first dimension counts entities, as a BufferSensor's does
    compressed: bool = field(default=False, compare=False)  # whether an image travels as PNG

    @cached_property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def kind(self) -> Literal["vector", "image", "buffer"]:
        return "image" if len(self.shape) == 3 else "buffer" if self.variable_length else "vector"

    def describe(self) -> str:
        """Such as `Rays (35)` or `Camera (image 3 × 84 × 84)`."""
        size = self.size if self.kind == "vector" else f"{self.kind} {' × '.join(map(str, self.shape))}"
        return f"{self.name or 'an unnamed sensor'} ({size})"

    @property
    def is_goal(self) -> bool:
        return self.goal_signal or self.name == GOAL


@dataclass(frozen=True)
class Spec:
    behavior: str
    sensors: tuple[Sensor, ...]
    continuous: int = 0
    branches: tuple[int, ...] = ()
    action_names: Sequence[str] = field(default=(), compare=False, repr=False)  # for `name_controls`

    @property
    def controls(self) -> tuple[Control, ...]:
        return name_controls(self.continuous, self.branches, self.action_names)

    @property
    def action_size(self) -> int:
        return self.continuous + len(self.branches)

    @cached_property
    def observation_size(self) -> int:
        return sum(sensor.size for sensor in self.sensors)

    @property
    def has_images(self) -> bool:
        return any(sensor.kind == "image" for sensor in self.sensors)

    @property
    def is_image(self) -> np.ndarray:
        """For each column. [D]."""
        return np.repeat([s.kind == "image" for s in self.sensors], [s.size for s in self.sensors])

    @cached_property
    def has_pilot(self) -> bool:
        return any(sensor.name == PILOT for sensor in self.sensors)

    def with_pilot(self) -> "Spec":
        """The pilot sensor holds the person's action, then `assistance`, then `first`."""
        pilot = Sensor(PILOT, (self.action_size + 2,))
        return replace(self, sensors=(*self.without_pilot().sensors, pilot))

    def without_pilot(self) -> "Spec":
        return replace(self, sensors=tuple(s for s in self.sensors if s.name != PILOT))

    def spans(self) -> list[tuple[Sensor, range]]:
        """Each sensor with its columns in a flat observation."""
        spans, start = [], 0
        for sensor in self.sensors:
            spans.append((sensor, range(start, start + sensor.size)))
            start += sensor.size
        return spans

    def structured(self, columns: Sequence[int]) -> list[tuple[Sensor, slice]]:
        """Each image and buffer sensor among `columns`, and where it lies in `observations[:, columns]`.

        Such a sensor is always read whole and in order. All other columns are plain values.
        """
        found = (
            (sensor, slice(start := columns.index(span.start), start + sensor.size))
            for sensor, span in self.spans()
            if sensor.kind != "vector" and span.start in columns
        )
        return sorted(found, key=lambda pair: pair[1].start)

    def column_names(self) -> list[str]:
        """Such as `Rays[3]`, for each column of a flat observation."""
        return [f"{sensor.name}[{i}]" for sensor in self.sensors for i in range(sensor.size)]

    def pilot_columns(self) -> list[int]:
        return [i for sensor, span in self.spans() if sensor.name == PILOT for i in span]

    def goal_columns(self, goal_indices: Sequence[int] = ()) -> list[int]:
        """The goal sensors' columns, and those that `goal_indices` names in the vector sensor."""
        columns = [i for sensor, span in self.spans() if sensor.is_goal for i in span]
        if not goal_indices:
            return columns
        vectors = [(s, span) for s, span in self.spans() if s.kind == "vector"]
        plain = [(s, span) for s, span in vectors if not s.is_goal and s.name != PILOT]
        named = [(s, span) for s, span in plain if "VectorSensor" in s.name] or plain
        if len(named) != 1:
            raise InputError(
                f"goal_indices counts inside the vector sensor, but {self.behavior} has "
                f"{self.describe_sensors()}. Put the goal in a sensor named {GOAL} instead."
            )
        sensor, span = named[0]
        if not all(0 <= i < sensor.size for i in goal_indices):
            raise InputError(
                f"goal_indices is {list(goal_indices)}, but {sensor.name} holds {sensor.size} values. "
                f"Use indices from 0 to {sensor.size - 1}."
            )
        return columns + [span[i] for i in sorted(set(goal_indices))]

    def state_columns(self, goal_indices: Sequence[int] = ()) -> list[int]:
        others = {*self.goal_columns(goal_indices), *self.pilot_columns()}
        return [i for i in range(self.observation_size) if i not in others]

    def situation_columns(self, goal_indices: Sequence[int] = ()) -> list[int]:
        """A situation is all that the person knows: the state, then the goal."""
        return self.state_columns(goal_indices) + self.goal_columns(goal_indices)

    def fingerprint(self) -> dict[str, object]:
        """What a scene must share with a checkpoint's."""
        return {"sensor sizes": [sensor.size for sensor in self.sensors], "actions": self.describe_actions()}

    def describe_sensors(self) -> str:
        return ", ".join(sensor.describe() for sensor in self.sensors) or "no sensors"

    def describe_actions(self) -> str:
        return f"{self.continuous} continuous actions and discrete branches {list(self.branches)}"

    def refuse_images(self, source: str, reader: str = "this trainer") -> None:
        for sensor in self.sensors:
            if sensor.kind == "image":
                raise InputError(
                    f"{source} has an image sensor, {sensor.describe()}, which {reader} does not read. Use "
                    "trainer_type assist or split_ppo, or give the agent vector or ray sensors instead."
                )

    def require_state(self, source: str, goal_indices: Sequence[int] = ()) -> None:
        if not self.state_columns(goal_indices):
            raise InputError(
                f"{source} observes nothing but its goal and the pilot. Add a sensor for its state."
            )

    def require_actions(self, setting: str, indices: Sequence[int]) -> None:
        if not all(0 <= index < self.action_size for index in indices):
            raise InputError(
                f"{setting} is {list(indices)}, but {self.behavior} has {self.describe_actions()}. Count "
                f"from 0 to {self.action_size - 1}: the continuous actions, then the branches."
            )

    def require_pilot(self, source: str) -> None:
        sizes = [sensor.size for sensor in self.sensors if sensor.name == PILOT]
        if not sizes:
            raise InputError(
                f"{source} has no {PILOT} sensor, so an assistant could not see the person's input. "
                "Add the PilotInput component to the agent."
            )
        if sizes != [self.action_size + 2]:
            raise InputError(
                f"{source} has {sizes[0]} values in {PILOT}, but its {self.action_size} actions, assistance "
                f"and first make {self.action_size + 2}. Let the PilotInput component fill that sensor."
            )

    def require_match(self, source: str, other: "Spec", other_source: str) -> None:
        """Refuse other actions or sensors. The pilot sensor is optional, and old files name no sensors."""
        fix = "Both must come from the same Behavior Parameters: record or train again, or change them back."
        if (self.continuous, self.branches) != (other.continuous, other.branches):
            raise InputError(
                f"{source} has {self.describe_actions()}, but {other_source} has "
                f"{other.describe_actions()}.\n{fix}"
            )
        mine, theirs = self.without_pilot(), other.without_pilot()
        if len(mine.sensors) != len(theirs.sensors) or any(
            a.size != b.size
            or (a.kind == b.kind == "image" and a.shape != b.shape)
            or (a.name and b.name and a.name.lower() != b.name.lower())
            for a, b in zip(mine.sensors, theirs.sensors, strict=True)
        ):
            raise InputError(
                f"{source} has {mine.describe_sensors()}, but {other_source} has "
                f"{theirs.describe_sensors()}.\n{fix}"
            )
