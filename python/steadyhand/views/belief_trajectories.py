"""Episodes side by side: as recorded, and as model people play them alone and assisted."""

import torch
from torch import Tensor

from steadyhand.assist.check import SHOWN
from steadyhand.assist.trial import Episode
from steadyhand.beliefs.choice import Candidate
from steadyhand.beliefs.grid_learner import GridSoftQ
from steadyhand.beliefs.learned_dynamics import LearnedDynamics
from steadyhand.beliefs.learner import InverseSoftQ
from steadyhand.beliefs.online import OnlineSoftQ
from steadyhand.views import belief_plots as plots
from steadyhand.views.page import BAD, BLUE, GOOD, GREY, NEITHER

AnyLearner = InverseSoftQ | OnlineSoftQ | GridSoftQ


def trajectories(learner: AnyLearner) -> str:
    """The assistant is the exported one, or else the best."""
    findings, scene = learner.findings, learner.scene
    across, up, labels = _plane(learner)

    def path(x: Tensor, verdict: str) -> plots.Path:
        if scene:  # with every goal at zero, hits and misses show
            goal = x[:, len(scene.labels) :]
            x = x - torch.nn.functional.pad(goal, (0, len(scene.labels)))
        sideways = torch.arange(len(x)) if across is None else x[:, across]
        return sideways.tolist(), x[:, up].tolist(), verdict

    def played(episode: Episode) -> plots.Path:
        x = episode.observations[:, learner.columns]
        if not scene:
            return path(x, BLUE)
        success, crash = scene.verdict(x[-1])
        return path(x, GOOD if success else BAD if crash else NEITHER)

    panels = {}
    if not isinstance(learner, OnlineSoftQ):
        starts = (learner.demos.steps == 0).nonzero()[1 : SHOWN + 1, 0]
        panels["recorded"] = [path(x[:3000], GREY) for x in learner.demos.x.tensor_split(starts)[:SHOWN]]
    if assistants := [
        candidate for candidate, score in findings.tried.items() if candidate != Candidate() and score.shown
    ]:
        exported = findings.candidate in assistants
        best = (
            findings.candidate
            if exported
            else max(assistants, key=lambda candidate: findings.tried[candidate].mean)
        )
        panels["simulated, alone"] = [played(e) for e in findings.tried[Candidate()].shown]
        panels["simulated, assisted" + " (not exported)" * (not exported)] = [
            played(e) for e in findings.tried[best].shown
        ]
    return plots.trajectories(panels, *labels) if panels else ""


def _plane(learner: AnyLearner) -> tuple[int | None, int, tuple[str, str]]:
    """Two state values that look like positions: they vary, and actions do not drive them directly.

    Rays are no positions. Without two such values, one value is shown against time.
    """
    if scene := learner.scene:
        x, y = (
            label + ", from the goal" * (i < len(scene.goals[0])) for i, label in enumerate(scene.labels[:2])
        )
        return 0, 1, (x, y)
    assert not isinstance(learner, GridSoftQ)
    dynamics = learner.value.dynamics
    assert isinstance(dynamics, LearnedDynamics)
    every_name = learner.spec.column_names()
    names = [every_name[column] for column in learner.columns]
    seen = learner.demos.x[:5000] if isinstance(learner, InverseSoftQ) else learner.trainer.typical(5000)
    varying = [i for i in range(dynamics.state_size) if len(seen[:, i].unique()) > 2] or [0]
    plain = [i for i in varying if "ray" not in names[i].lower()]
    picked = sorted(plain, key=lambda i: bool(dynamics.driven[i]))[:2] or varying[:1]
    if len(picked) == 2:
        return picked[0], picked[1], (names[picked[0]], names[picked[1]])
    return None, picked[0], ("decision", names[picked[0]])
