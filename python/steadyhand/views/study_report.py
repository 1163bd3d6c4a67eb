"""A user study's files: the tables, the plot and the page."""

import io
from typing import TYPE_CHECKING

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from steadyhand.views.page import BLUE, GREY, plain, render, svg
from steadyhand.views.sheets import as_csv

if TYPE_CHECKING:
    from steadyhand.training.study import Study
    from steadyhand.training.study_statistics import Figures

FILES = ("participants.csv", "levels.csv", "episodes.csv", "study.png", "report.html")
SIDES = ("alone", "assisted")
SHARES = ("success", "crash", "override")
PAIRED = ["difference", "95% interval", "dz", "p (t-test)", "p (Wilcoxon)"]

Table = list[list[str]]  # the first row has the headings


def study_files(study: "Study", facts: dict) -> list[bytes]:
    """As FILES names them. `facts` are the study's figures."""
    figure, picture = (
        _plot(study, [*facts["paired"], "override"], by_level=bool(facts["levels"])),
        io.BytesIO(),
    )
    figure.savefig(picture, format="png", dpi=150)
    shown = {"table": table(facts), "plot": svg(figure), "rows": study.participants.to_dict("records")}
    if facts["levels"]:
        shown |= {"levels_table": levels_table(facts), "pairs_table": _pairs_table(facts)}
    page = render("study_report.html", **facts, **shown, behavior=study.behavior)
    people = study.participants
    people = people.assign(override=people["override"].where(people["condition"] == "assisted"))
    return [*map(as_csv, (people, study.levels, study.episodes)), picture.getvalue(), page.encode()]


def table(facts: dict) -> Table:
    """Alone against assisted, at whatever level."""
    rows = [
        [
            measure,
            *(_value(facts[condition][measure], measure) for condition in SIDES),
            *_paired(test, measure),
        ]
        for measure, test in facts["paired"].items()
    ]
    override = ["override", "", _value(facts["assisted"]["override"], "override"), *[""] * len(PAIRED)]
    return [["", *SIDES, *PAIRED], *rows, override]


def levels_table(facts: dict) -> Table:
    """Each level's means, and whether the levels differ at all."""
    override = facts["levels"]["override"]
    rows = [["", *override, "Kendall's W", "p (Friedman)"]]
    for measure, found in facts["levels"]["measures"].items():
        means, test = (_value(mean, measure) for mean in found["means"].values()), found["friedman"]
        rows.append([measure, *means, _number(test["kendall_w"], ".2f"), _number(test["p"], ".2g")])
    return [*rows, ["override", *(_value(share, "override") for share in override.values()), "", ""]]


def _pairs_table(facts: dict) -> Table:
    rows = [
        [f"{measure}, {' to '.join(pair['conditions'])}", *_paired(pair["figures"], measure, "holm_")]
        for measure, found in facts["levels"]["measures"].items()
        if found["friedman"]["p"] is not None
        for pair in found["pairs"]
    ]
    return [["", *PAIRED], *rows]


def _paired(test: "Figures", measure: str, correction: str = "") -> list[str]:
    """The cells under PAIRED."""
    gain, low, high = (_value(test[name], measure, "+") for name in ("difference", "low", "high"))
    chances = (_number(test[correction + name], ".2g") for name in ("p", "wilcoxon_p"))
    return [gain, low if test["low"] is None else f"{low} to {high}", _number(test["dz"], ".2f"), *chances]


def _value(value: float | None, measure: str, sign: str = "") -> str:
    return _number(value, sign + (".1%" if measure in SHARES else ".4g"))


def _number(value: float | None, style: str) -> str:
    return "n/a" if value is None else format(value, style)


def _plot(study: "Study", measures: list[str], by_level: bool) -> Figure:
    figure = Figure((9, 5.6), layout="constrained")
    for axes, measure in zip(figure.subplots(2, 3).flat, measures, strict=True):
        values = study.by_level(measure) if by_level else study.pairs(measure)
        axes.plot(values.columns, values.to_numpy().T, color=GREY, alpha=0.45, lw=1, marker="o", ms=3)
        axes.plot(values.columns, values.mean().to_numpy(), color=BLUE, lw=3, marker="o")
        axes.set(title=measure, xlim=(-0.25, len(values.columns) - 0.75))
        if measure in SHARES:
            axes.set_ylim(-0.04, 1.04)
            axes.yaxis.set_major_formatter(PercentFormatter(1))
        plain(axes)
    figure.supxlabel(f"Each of {len(values)} participants in grey, and their mean in blue", fontsize=9)
    return figure
