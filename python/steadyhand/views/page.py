"""What every report shares: the page, and figures as inline SVG."""

import io
from typing import Any

import jinja2
from matplotlib.axes import Axes
from matplotlib.figure import Figure

BLUE, GREY, GOOD, BAD, NEITHER = "#1f5fa8", "#555555", "#1b8a5a", "#c8452c", "#b58900"


def render(template: str, **facts: Any) -> str:
    """A template of this package. Everything is escaped, unless the template marks it `safe`."""
    loader = jinja2.PackageLoader("steadyhand.views", "")
    pages = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    return pages.get_template(template).render(facts)


def svg(figure: Figure) -> str:
    file = io.StringIO()
    figure.savefig(file, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    return file.getvalue()[file.getvalue().index("<svg") :]


def plain(axes: Axes) -> None:
    axes.spines[["top", "right"]].set_visible(False)
    axes.tick_params(labelsize=8)
