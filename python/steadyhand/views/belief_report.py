"""What a run of inverse soft Q-learning found, as data and as one self-contained page."""

from typing import Any

import torch

from steadyhand.assist.trial import Episode
from steadyhand.beliefs.choice import Recipe
from steadyhand.beliefs.learned_world import LearnedWorld
from steadyhand.beliefs.learner import SHOWN, InverseSoftQ
from steadyhand.views import belief_plots as plots
from steadyhand.views.page import BAD, BLUE, GOOD, GREY, NEITHER, render

FORMAT_VERSION = 1
WIDE = 2.0  # an interval whose ends differ by more than this factor pins little down


def summary(learner: InverseSoftQ) -> dict[str, Any]:
    findings = learner.findings
    assert findings.estimate
    return {
        "format_version": FORMAT_VERSION,
        "transfer": findings.recipe.transfer,
        "exported": str(findings.recipe),
        "reason": str(findings),
        "decisions": findings.estimate.decisions,
        "held_out_log_likelihood": findings.estimate.held_out,
        "trial": {
            str(recipe): {"episodes": len(score.returns), **score.figures(learner.scene)}
            for recipe, score in findings.tried.items()
            if len(score.returns)
        },
    }


def render_report(learner: InverseSoftQ, sources: list[str]) -> str:
    estimate = learner.findings.estimate
    assert estimate
    return render(
        "belief_report.html",
        **summary(learner),
        behavior=learner.spec.behavior,
        sources=sources,
        physics={name: estimate.parameters[name] for name in estimate.curves},
        habits=estimate.parameters,
        swaps=[str(swap) for swap in estimate.belief.swaps],
        undone=learner.findings.recipe.swaps,
        wide=WIDE,
        known=learner.scene is not None,
        curves=plots.likelihood_curves(estimate),
        trajectories=_trajectories(learner),
    )


def _trajectories(learner: InverseSoftQ) -> str:
    """The recordings, then the person's model alone and with the exported (or else the best) assistant."""
    findings, play = learner.findings, learner.play
    across, up, labels = _plane(learner)

    def path(x: torch.Tensor, verdict: str) -> plots.Path:
        sideways = torch.arange(len(x)) if across is None else x[:, across]
        if learner.scene:  # with every goal at zero, hits and misses show
            sideways = sideways - x[:, -1]
        return sideways.tolist(), x[:, up].tolist(), verdict

    def played(episode: Episode) -> plots.Path:
        x = episode.observations[:, learner.columns]
        if not learner.scene:
            return path(x, BLUE)
        success, crash = learner.scene.verdict(x[-1])
        return path(x, GOOD if success else BAD if crash else NEITHER)

    starts = (play.steps == 0).nonzero()[1 : SHOWN + 1, 0]
    panels = {"recorded": [path(x[:3000], GREY) for x in play.x.tensor_split(starts)[:SHOWN]]}
    if assistants := [
        recipe for recipe, score in findings.tried.items() if recipe != Recipe() and score.shown
    ]:
        exported = findings.recipe in assistants
        best = (
            findings.recipe if exported else max(assistants, key=lambda recipe: findings.tried[recipe].mean)
        )
        panels["simulated, alone"] = [played(e) for e in findings.tried[Recipe()].shown]
        panels["simulated, assisted" + " (not exported)" * (not exported)] = [
            played(e) for e in findings.tried[best].shown
        ]
    return plots.trajectories(panels, *labels)


def _plane(learner: InverseSoftQ) -> tuple[int | None, int, tuple[str, str]]:
    """Two state values that look like positions: they vary, and actions do not drive them directly."""
    world = learner.value.world
    if not isinstance(world, LearnedWorld):
        assert learner.scene
        return 0, 1, (f"{learner.scene.labels[0]}, from the goal", learner.scene.labels[1])
    names = [f"{s.name}[{i}]" for s in learner.spec.sensors for i in range(s.size)]
    varying = [i for i in range(world.state_size) if len(learner.play.x[:5000, i].unique()) > 2] or [0]
    picked = sorted(varying, key=lambda i: bool(world.driven[i]))[:2]
    labels = [names[learner.columns[i]] for i in picked]
    return (
        (picked[0], picked[1], (labels[0], labels[1]))
        if picked[1:]
        else (None, picked[0], ("decision", labels[0]))
    )
