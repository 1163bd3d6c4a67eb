"""What a run of inverse soft Q-learning found, as data and as one self-contained page."""

from typing import Any, NamedTuple

import torch
from torch import Tensor

from steadyhand.assist.online_transfer import KINDS, marginals
from steadyhand.assist.trial import Episode, Score
from steadyhand.beliefs.choice import Candidate
from steadyhand.beliefs.grid_learner import GridSoftQ
from steadyhand.beliefs.learned_dynamics import LearnedDynamics
from steadyhand.beliefs.learner import InverseSoftQ
from steadyhand.beliefs.online import OnlineSoftQ
from steadyhand.scenes.gridworld import MOVES, SIDE
from steadyhand.scenes.scene import Scene
from steadyhand.views import belief_plots as plots
from steadyhand.views.assistant_report import assistant_report
from steadyhand.views.belief_trajectories import AnyLearner, trajectories
from steadyhand.views.verdict import verdict_summary

FORMAT_VERSION = 1
FOLLOWED = 60  # decisions for which the online posterior is plotted

Parameters = dict[str, dict[str, float]]


class Kind(NamedTuple):
    """What one kind of run has to show."""

    method: str  # its macro in method_details.html
    belief: Parameters
    summary: dict[str, Any]
    page: dict[str, Any]


def present(learner: AnyLearner, sources: list[str]) -> tuple[Parameters, dict[str, Any], str]:
    """The contents of belief.json (empty if no one was fitted), summary.json and report.html."""
    if isinstance(learner, OnlineSoftQ):
        kind = _online(learner)
    else:
        kind = _grid(learner) if isinstance(learner, GridSoftQ) else _fitted(learner)
    findings = learner.findings
    summary = {
        "format_version": FORMAT_VERSION,
        "transfer": findings.candidate.transfer,
        "exported": str(findings.candidate),
        **verdict_summary(findings.verdict),
        **kind.summary,
        "trial": _figures(findings.tried, learner.scene),
    }
    common = {"sources": sources, "known": learner.scene is not None, "trajectories": trajectories(learner)}
    page = assistant_report(learner.spec.behavior, kind.method, summary, **common, **kind.page)
    return kind.belief, summary, page


def _figures(tried: dict[Candidate, Score], scene: Scene | None) -> Parameters:
    return {
        str(candidate): {"episodes": len(score.returns), **score.figures(scene)}
        for candidate, score in tried.items()
        if len(score.returns)
    }


def _fitted(learner: InverseSoftQ) -> Kind:
    estimate = learner.findings.estimate
    assert estimate
    summary = {
        "decisions": estimate.decisions,
        "held_out_log_likelihood": estimate.held_out,
        "misjudged": estimate.misjudged,
        "loose": estimate.loose,
    }
    dynamics, labels, driven = learner.value.dynamics, {name: name for name in estimate.parameters}, []
    if isinstance(dynamics, LearnedDynamics):
        labels |= {gain: f"effect of {name}" for gain, name in dynamics.labels(learner.spec).items()}
        names = learner.spec.column_names()
        driven = [names[learner.columns[i]] for i in dynamics.driven.nonzero()[:, 0]]
    page = {
        "physics": {name: estimate.parameters[name] for name in estimate.curves},
        "habits": estimate.parameters,
        "swaps": [str(swap) for swap in estimate.belief.swaps],
        "undone": learner.findings.candidate.swaps,
        "tied": estimate.tied,
        "curves": plots.likelihood_curves(estimate, labels),
        "labels": labels,
        "driven": driven,
        "described": estimate.described,
    }
    return Kind("belief", estimate.parameters, summary, page)


def _grid(learner: GridSoftQ) -> Kind:
    """Each parameter is a statement, worth 1 if true. Its interval reaches down to 0 while in doubt."""
    intent = learner.intent
    assert intent
    belief: Parameters = {
        f"cell {cell % SIDE},{cell // SIDE}: {pressed} {_meaning(cell, int(intent.moves[cell, i]))}": {
            "estimate": 1,
            "low": int(intent.sure[cell, i]),
            "high": 1,
        }
        for cell in range(len(intent.moves))
        for i, pressed in enumerate(MOVES)
    }
    page = {
        "arrows": plots.arrows(intent.moves, intent.sure),
        "unsure": int((~intent.sure).sum()),
        "arrow_count": intent.sure.numel(),
        "noise": intent.noise,
    }
    summary = {"decisions": len(learner.demos), "held_out_log_likelihood": intent.held_out}
    return Kind("grid", belief, summary, page)


def _meaning(cell: int, move: int) -> str:
    (y, x), last = divmod(cell, SIDE), SIDE - 1
    return "leaves the grid" if (x == 0, x == last, y == 0, y == last)[move] else f"means {MOVES[move]}"


def _online(learner: OnlineSoftQ) -> Kind:
    findings = learner.findings
    candidate = learner.candidates[0] if findings.candidate == Candidate() else findings.candidate
    groups = {
        "random beliefs": findings.tried[candidate].shown,
        "correct beliefs": findings.best[candidate].shown,
    }
    curves = {name: _posterior(learner, episodes) for name, episodes in groups.items() if episodes}
    summary = {"correct_beliefs": _figures(findings.best, learner.scene)}
    return Kind("online", {}, summary, {"kinds": KINDS, "sureness": curves and plots.sureness(curves)})


@torch.no_grad()
def _posterior(learner: OnlineSoftQ, episodes: list[Episode]) -> Tensor:
    """The mean chance of the likeliest goal, and the mean sureness, after each decision: [2, FOLLOWED]."""
    assistant, lengths = learner.tolerating(0.5), torch.tensor([len(e.actions) for e in episodes])
    masks = torch.ones(len(episodes), sum(learner.spec.branches))
    memory, means = torch.zeros(len(episodes), assistant.memory_size), []
    for step in range(FOLLOWED):
        seen = torch.stack([e.observations[min(step, len(e.actions)), assistant.columns] for e in episodes])
        memory = torch.where(step < lengths[:, None], assistant(seen, masks, memory)[1], memory)
        goals, sureness = marginals(memory, len(learner.value.dynamics.goals))
        means.append(torch.stack([goals.amax(1).mean(), sureness.mean()]))
    return torch.stack(means, 1)
