"""A bundled scene whose starts, physics, rewards and endings all come from the C# core."""

import numpy as np
from helpers import MISGUIDED
from package_files import PACKAGE

from steadyhand.assist.trial import Arm, Trial
from steadyhand.bridge.contract import Model
from steadyhand.scenes import find_scene
from steadyhand.scenes.reports import Reports
from steadyhand.scenes.stream import play_out
from steadyhand.training.evaluation import Exported, find_person

LANDER = find_scene("lander")


class CSharpStage:
    def __init__(self, core, spec, agents):
        self.core, self.spec, self.agents = core, spec, agents

    def reset(self, seed):
        return self._reports(self.core("Scenes.Reset", self.spec.behavior, self.agents, seed))

    def step(self, actions):
        return self._reports(self.core("Scenes.Step", actions))

    def _reports(self, rows):
        agents, situations, rewards, endings = columns(rows)
        observations = np.zeros((len(rows), self.spec.observation_size), np.float32)
        observations[:, self.spec.situation_columns()] = situations
        terminated, truncated = ~np.isin(endings, ("None", "TimeOut")), endings == "TimeOut"
        masks = np.ones((len(rows), sum(self.spec.branches)), bool)
        return Reports(agents, observations, rewards, terminated, truncated, masks)


def columns(rows):
    types = {"Agent": int, "Situation": np.float32, "Reward": np.float32, "Ending": str}
    return [np.array([row[name] for row in rows], kind) for name, kind in types.items()]


def shipped_arm():
    model = Model.load(PACKAGE / "Samples~" / "Lander" / "Lander.onnx")
    return Arm("assisted", Exported(model, LANDER.spec, "the lander"))


def fly(stage, arm, episodes, person=MISGUIDED, keep=False):
    spec = LANDER.spec
    who = find_person(person, spec, LANDER, 0)
    trial = Trial(spec, spec.situation_columns(), who, [arm], episodes, 1, episodes * keep)
    play_out(stage, trial, 0)
    return trial.scores()[0]
