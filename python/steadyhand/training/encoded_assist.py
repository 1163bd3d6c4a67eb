"""`assist` for a scene with image or buffer sensors: learn to see first, then assist from what is seen."""

import copy
from collections.abc import Callable, Mapping
from dataclasses import fields, replace

import torch
from torch import Tensor

from steadyhand.assist.assistant import Assistant
from steadyhand.assist.check import Check
from steadyhand.assist.pipeline import Assist
from steadyhand.assist.settings import Settings
from steadyhand.assist.verdict import Verdict
from steadyhand.core.demonstrations import Demonstrations
from steadyhand.core.discretized import DiscretizedActions
from steadyhand.core.policy import Policy
from steadyhand.core.spec import MAX_AGENTS, Spec
from steadyhand.core.stream import Decisions, Transitions
from steadyhand.nn.cloning import stretch
from steadyhand.nn.encoders import FEATURES, Encoder
from steadyhand.nn.normalizer import Normalizer
from steadyhand.nn.settings import PPOSettings
from steadyhand.progress import Phase, track
from steadyhand.split.learner import SplitPPO
from steadyhand.split.settings import Settings as SplitSettings

SEEING = 0.25  # of max_steps
SURVEYED = 512  # situations

Imitated = Mapping[str, Demonstrations]


class Encoded(Policy):
    """A policy that reads features, behind the encoder that gives them."""

    def __init__(self, inner: Policy, encoder: Encoder, columns: list[int]) -> None:
        super().__init__()
        self.inner, self.encoder, self.columns, self.memory_size = inner, encoder, columns, inner.memory_size

    def forward(self, seen: Tensor, mask: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
        return self.inner(self.encoder(seen), mask, memory)


class EncodedAssist:
    """Plain PPO learns the task, and with it the encoders. They are then frozen, and `assist` runs as usual.

    So simulated players and the assistant meet a few features that matter to the task, and never a pixel.
    `build` makes that run, for the scene and the recordings as it sees them.
    """

    def __init__(
        self,
        settings: Settings,
        spec: Spec,
        demos: Demonstrations | None,
        imitated: Imitated,
        seed: int,
        build: Callable[[Settings, Spec, Demonstrations | None, Imitated], Assist],
    ) -> None:
        self.spec, self.settings = spec, settings
        self.columns = spec.situation_columns(settings.goal_indices)
        self.seeing = SplitPPO(_for_seeing(settings), spec, self.columns, None, seed, imitated)
        assert self.seeing.ppo
        self.actor = self.seeing.ppo.actor
        self.whole, self.situation = map(self._encoder, (list(range(spec.observation_size)), self.columns))

        self.recorded: list[tuple[Demonstrations, Tensor]] = []  # each, and where its features are to go
        rest = replace(settings, max_steps=settings.max_steps - self.seeing.settings.max_steps)
        blanks = {path: self._blank(some) for path, some in imitated.items()}
        self.assist = build(rest, _as_features(spec), demos and self._blank(demos), blanks)
        stretch(self.actor.axes, getattr(self.assist, "reach", torch.ones(spec.action_size)))
        self.last = torch.zeros(MAX_AGENTS, self.whole.size)  # what each agent decided on

    def _encoder(self, columns: list[int]) -> Encoder:
        """For rows of these columns, with the actor's own weights."""
        starts = (self.columns[place.start] for _, place in self.actor.layout)
        readers = dict(zip(starts, self.actor.network.encoder.readers, strict=True))
        layout = self.spec.structured(columns)
        return Encoder(len(columns), layout, readers=[readers[columns[place.start]] for _, place in layout])

    def _blank(self, demos: Demonstrations) -> Demonstrations:
        features = torch.zeros(len(demos), self.situation.size)
        self.recorded.append((demos, features))
        return replace(demos, x=features, on_disk=None)

    @property
    def sees(self) -> bool:
        """Whether the encoders are frozen. They stay so if a resumed run is given more steps."""
        return self.seeing.finished or self.assist.step > 0

    @property
    def step(self) -> int:
        return self.seeing.step + self.assist.step

    @property
    def finished(self) -> bool:
        return self.assist.finished

    @property
    def check(self) -> Check | None:
        return self.assist.check

    @property
    def phase(self) -> Phase | None:
        if self.sees:
            return self.assist.phase
        return Phase("Learning to see", done=self.seeing.step / max(1, self.seeing.settings.max_steps))

    def act(self, decisions: Decisions) -> Tensor:
        if not self.sees:
            return self.seeing.act(decisions)
        with torch.no_grad():
            while self.recorded:
                demos, features = self.recorded.pop()
                for rows in track(demos.parts(), "Looking at the recordings"):
                    features[rows] = self.situation(demos.situations(rows))
            self.last[decisions.slots] = seen = self.whole(decisions.observations)
        return self.assist.act(replace(decisions, observations=seen))

    def observe(self, transitions: Transitions) -> None:
        if not self.sees:
            self.seeing.observe(transitions)
            return
        with torch.no_grad():
            before, after = self.last[transitions.slots], self.whole(transitions.after)
        self.assist.observe(replace(transitions, observations=before, after=after))

    def learn(self) -> dict[str, float]:
        if self.sees:
            return self.assist.learn()
        self.assist.verdict = Verdict.untried()  # an earlier run's was reached with other encoders
        return self.seeing.learn()

    def assistant(self) -> Policy:
        """One that passes the input through runs no encoder."""
        spec = self.spec
        state, pilot = spec.state_columns(self.settings.goal_indices), spec.pilot_columns()
        if self.assist.verdict.chosen is None:
            return Assistant(state[:1] + pilot, DiscretizedActions(spec.continuous, spec.branches))
        encoder = copy.deepcopy(self._encoder(state + pilot)).cpu()
        return Encoded(self.assist.assistant(), encoder, state + pilot)

    def usual(self) -> Normalizer:
        """The means and spreads of some real situations."""
        scaler = Normalizer(len(self.columns))
        scaler.update(self.seeing.seen[:SURVEYED])
        return scaler

    def describe(self) -> list[object]:
        """What a checkpoint's encoders must share with these."""
        kind = [self.settings.network.vis_encode_type] * self.spec.has_images
        return [*kind, *(list(sensor.shape) for sensor, _ in self.actor.layout)]

    def state(self) -> dict[str, object]:
        return {"step": self.step, "seeing": self.seeing.state(), "assist": self.assist.state()}

    def load(self, state: Mapping[str, dict], resume: bool) -> None:
        self.seeing.load(state["seeing"], resume)
        self.assist.load(state["assist"], resume)


def _for_seeing(settings: Settings) -> SplitSettings:
    """The task's own PPO settings."""
    task = settings.for_task()
    given = {field.name: getattr(task, field.name) for field in fields(PPOSettings)}
    network, steps = replace(task.network, normalize=True), round(SEEING * settings.max_steps)
    return replace(SplitSettings(**given), network=network, max_steps=steps)


def _as_features(spec: Spec) -> Spec:
    """Each such sensor becomes one row of features. It is no vector sensor, which goal_indices counts in."""
    sensors = (
        sensor if sensor.kind == "vector" else replace(sensor, shape=(1, FEATURES), variable_length=True)
        for sensor in spec.sensors
    )
    return replace(spec, sensors=tuple(sensors))
