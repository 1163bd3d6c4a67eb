"""A user study's files: the tables, the plot and the page."""

import io
from typing import TYPE_CHECKING, Any

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from steadyhand.views.page import BLUE, GREY, plain, render, svg
from steadyhand.views.sheets import as_csv

if TYPE_CHECKING:
    from steadyhand.training.study import Study

FILES = ("participants.csv", "episodes.csv", "study.png", "report.html")


def study_files(study: "Study", facts: dict[str, Any]) -> list[bytes]:
    """As FILES names them."""
    figure, picture = _plot(study, list(facts["paired"])), io.BytesIO()
    figure.savefig(picture, format="png", dpi=150)
    rows = study.participants.to_dict("records")
    page = render(
        "study_report.html", **facts, behavior=study.behavior, plot=svg(figure), table=table(facts), rows=rows
    )
    return [as_csv(study.participants), as_csv(study.episodes), picture.getvalue(), page.encode()]


def table(facts: dict[str, Any]) -> list[list[str]]:
    """The paired statistics as text, under a row of headings."""

    def shown(value: float | None, style: str) -> str:
        return "n/a" if value is None else format(value, style)

    rows = [["", "alone", "assisted", "difference", "95% interval", "dz", "p (t-test)", "p (Wilcoxon)"]]
    for measure, test in facts["paired"].items():
        style = ".4g" if measure == "return" else ".1%"
        means = [shown(facts[condition][measure], style) for condition in ("alone", "assisted")]
        gain, low, high = (shown(test[name], f"+{style}") for name in ("difference", "low", "high"))
        chances = (shown(test[name], ".2g") for name in ("p", "wilcoxon_p"))
        interval = low if test["low"] is None else f"{low} to {high}"
        rows.append([measure, *means, gain, interval, shown(test["dz"], ".2f"), *chances])
    return [*rows, ["override", "", shown(facts["assisted"]["override"], ".1%"), *[""] * 5]]


def _plot(study: "Study", measures: list[str]) -> Figure:
    figure = Figure((9, 3.4), layout="constrained")
    for axes, measure in zip(figure.subplots(1, len(measures)), measures, strict=True):
        pairs = study.pairs(measure)
        axes.plot(pairs.columns, pairs.to_numpy().T, color=GREY, alpha=0.45, lw=1, marker="o", ms=3)
        axes.plot(pairs.columns, pairs.mean().to_numpy(), color=BLUE, lw=3, marker="o")
        axes.set(title=measure, xlim=(-0.25, 1.25))
        if measure != "return":
            axes.set_ylim(-0.04, 1.04)
            axes.yaxis.set_major_formatter(PercentFormatter(1))
        plain(axes)
    figure.supxlabel(f"Each of {len(pairs)} participants in grey, and their mean in blue", fontsize=9)
    return figure
