"""A bundled scene whose starts, physics, rewards and endings all come from the C# core."""

import numpy as np
from package_files import PACKAGE

from steadyhand.assist.trial import Arm, Trial
from steadyhand.bridge.contract import Model
from steadyhand.core.steps import Steps
from steadyhand.core.stream import play_out
from steadyhand.training.evaluation import Exported, find_person


class CSharpEnv:
    """Given `starts`, an x for each agent, their first episodes begin there."""

    def __init__(self, core, spec, agents, starts=None):
        self.core, self.spec, self.agents, self.starts = core, spec, agents, starts

    def reset(self, seed):
        drawn = self.core("Scenes.Reset", self.spec.behavior, self.agents, seed)
        return self._steps(drawn if self.starts is None else self.core("Scenes.Put", self.starts))

    def step(self, actions):
        return self._steps(self.core("Scenes.Step", actions))

    def _steps(self, rows):
        agents, situations, rewards, endings = columns(rows, "Agent", "Situation", "Reward", "Ending")
        observations = np.zeros((len(rows), self.spec.observation_size), np.float32)
        observations[:, self.spec.situation_columns()] = situations
        terminated, truncated = ~np.isin(endings, ("None", "TimeOut")), endings == "TimeOut"
        masks = np.ones((len(rows), sum(self.spec.branches)), bool)
        return Steps(agents, observations, rewards, terminated, truncated, masks)


def columns(rows, *names):
    types = {"Agent": int, "Ending": str}
    return [np.array([row[name] for row in rows], types.get(name, np.float32)) for name in names]


def shipped_arm(scene, kind="", **assistance):
    name = scene.spec.behavior
    model = Model.load(PACKAGE / "Samples~" / name / f"{name}{kind}.onnx")
    return Arm("assisted", Exported(model, scene.spec, name), **assistance)


def play(vector_env, scene, person, arms, episodes, keep=False, longest=None):
    """A score for each arm. Episodes are scored in pieces of at most `longest` decisions."""
    spec = scene.spec
    who = find_person(person, spec, scene, 0)
    trial = Trial(spec, spec.situation_columns(), who, arms, episodes, 1, episodes * keep, scene)
    trial.longest = longest or trial.longest
    play_out(vector_env, trial, 0)
    return trial.scores()
