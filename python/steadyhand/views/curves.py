"""Figures against training steps."""

from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from steadyhand.views.page import BLUE, plain, svg


def learning_curves(curves: dict[str, list[list[float]]]) -> str:
    """A panel for each list of (step, value) that is not empty, as SVG."""
    curves = {name: points for name, points in curves.items() if points}
    if not curves:
        return ""
    figure = Figure((9, 3))
    figure.subplots_adjust(0.08, 0.19, 0.98, 0.9, 0.2)
    for i, (name, points) in enumerate(curves.items(), 1):
        axes = figure.add_subplot(1, len(curves), i, xlabel="steps")
        axes.plot(*zip(*points, strict=True), color=BLUE, marker="." if len(points) < 30 else "")
        axes.set_title(name, fontsize=10)
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        plain(axes)
    return svg(figure)
