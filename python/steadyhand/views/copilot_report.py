"""What a run of the copilot found, as data and as a page."""

from dataclasses import asdict
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from steadyhand.copilot.learner import Copilot
from steadyhand.copilot.live import PERSON, LiveCopilot
from steadyhand.copilot.tolerances import ALPHAS, LEAST_EPISODES
from steadyhand.views.curves import learning_curves
from steadyhand.views.page import plain, render, svg

FORMAT_VERSION = 1


def summary(learner: Copilot | LiveCopilot, returns: list[list[float]]) -> dict[str, Any]:
    mind = learner.mind
    facts: dict[str, Any] = {
        "format_version": FORMAT_VERSION,
        "assists": learner.assistant().transfer is not None,
        "goal_inference": mind.inference.name,
        "listed_goals": len(mind.goals.listed),
        "relative_goal": bool(mind.goals.drift.any()),
        "returns": returns,
    }
    if isinstance(learner, LiveCopilot):
        episodes = [{"return": total, "success": last > 0} for total, last in learner.flown]
        reason = (
            f"Fine-tuned on {len(episodes)} episodes, of which {sum(e['success'] for e in episodes)} "
            f"ended with a reward. The person's tolerance is {mind.alphas[PERSON]:.2f}."
        )
        return facts | {"reason": reason, "episodes": episodes, "pilots": {}}
    pilots = {
        name: asdict(verdict) | {"alphas": ALPHAS} for name, verdict in learner.verdicts.items() if verdict
    }
    return facts | {"reason": _reason(learner, facts["assists"]), "episodes": [], "pilots": pilots}


def _reason(learner: Copilot, assists: bool) -> str:
    verdicts = {name: verdict for name, verdict in learner.verdicts.items() if verdict}
    if not verdicts or len(verdicts) < len(learner.verdicts):
        what = "keeps the tolerances that it had" if assists else "passes the person's input through"
        return (
            f"The model {what}, because max_steps ran out before each pilot had flown {LEAST_EPISODES} trial "
            "episodes at each tolerance. Raise max_steps and --resume."
        )
    if not assists:
        return "The model passes the person's input through, because it clearly helped none of its pilots."
    gains = (f"{n} {v.returns[-1]:.1f} → {v.at(v.returns):.1f}" for n, v in verdicts.items() if v.helped)
    return f"The model assists. Simulated pilots' returns, alone → assisted: {'; '.join(gains)}."


def render_report(behavior: str, facts: dict[str, Any]) -> str:
    curves = learning_curves({"return of ended episodes": facts["returns"]})
    return render(
        "copilot_report.html", **facts, behavior=behavior, curves=curves, trade=_trade(facts["pilots"])
    )


def _trade(pilots: dict[str, dict[str, Any]]) -> str:
    figure = Figure((9, 3.8), layout="constrained")
    axes = figure.add_subplot(xlabel="inputs changed", ylabel="return")
    for name, row in pilots.items():
        line = axes.plot(row["overrides"], row["returns"], marker=".", label=f" {name}")[0]
        chosen = row["alphas"].index(row["alpha"])
        axes.plot(
            row["overrides"][chosen],
            row["returns"][chosen],
            "o",
            color=line.get_color(),
            markersize=9,
            fillstyle="none",
        )
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    for text in (
        figure.legend(frameon=False, fontsize=9, loc="outside right upper").get_texts() if pilots else ()
    ):
        text.set_parse_math(False)
    plain(axes)
    return svg(figure)
