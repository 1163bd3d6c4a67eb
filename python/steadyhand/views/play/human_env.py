"""A game with a person at the window, alone, with a model or for a trainer."""

from dataclasses import replace

import numpy as np

from steadyhand.bridge.contract import Model
from steadyhand.bridge.recorder import Recorder
from steadyhand.core.spec import ALONE
from steadyhand.core.steps import Steps
from steadyhand.views.play.window import Closed, Window


class HumanEnv:
    """A VectorEnv of one agent, whose pilot sensor is filled as PilotInput would. Closed ends it."""

    def __init__(self, window: Window, recorder: Recorder | None, episodes: int | None) -> None:
        self.window, self.recorder, self.episodes = window, recorder, episodes
        self.game, self.moment = window.renderer.env, window.renderer.moment
        self.spec, self.configure = self.game.spec, self.game.configure
        self.pilot = self.spec.pilot_columns()[:-1]
        self.pressed = self.rest = np.zeros((1, self.spec.action_size), np.float32)
        self.led_here: np.ndarray | None = None  # the action before the open decision, unless that is a first

    def reset(self, seed: int) -> Steps:
        if self.led_here is not None:
            self._record(replace(self.decision, truncated=np.ones(1, bool)), self.led_here)
        return self._ask(self.game.reset(seed), None)

    def step(self, actions: np.ndarray) -> Steps:
        """At assistance 0 the input is executed, also under a model that has no pilot sensor to read."""
        executed = actions if self.decision.observations[0, self.pilot[-1]] > 0 else self.pressed
        self._record(self.decision, self.rest if self.led_here is None else self.led_here)
        steps = self.game.step(executed)
        steps.observations[0, self.pilot] = self.decision.observations[0, self.pilot]
        if over := steps.done[0]:
            self._record(steps.rows(slice(1)), executed)
        after = self.moment(steps.observations[0], over)
        self.window.glide(after, self.pressed[0], executed[0], steps.rewards[0])
        if over:
            self.window.end(steps.terminated[0])
            if self.window.readings.verdicts.total() == self.episodes:
                raise Closed
            if steps.done[-1]:  # the game spends a step on restarting
                steps = Steps.joined([steps, self.game.step(executed[:0])])
        return self._ask(steps, None if over else executed)

    def _ask(self, steps: Steps, led_here: np.ndarray | None) -> Steps:
        if led_here is None:
            self.window.begin(self.moment(steps.observations[-1], False))
        self.pressed, assistance = np.array([self.window.ask()], np.float32), self.window.readings.assistance
        sensed = [*self.rest[0], ALONE] if assistance is None else [*self.pressed[0], assistance]
        steps.observations[-1, self.pilot] = sensed
        self.decision, self.led_here = steps.rows(slice(-1, None)), led_here
        return steps

    def _record(self, report: Steps, led_here: np.ndarray) -> None:
        if self.recorder:
            self.recorder.add(report, led_here)

    def play(self, model: Model | None, seed: int) -> None:
        self.reset(seed)
        while True:
            if self.led_here is None:
                memory = np.zeros((1, model.memory_size if model else 0), np.float32)
            actions = self.pressed
            if model:
                actions, memory = model(self.decision.observations, self.decision.masks, memory)
            self.step(actions)
