"""Predictions and tracks as PNG maps."""

import io

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import ListedColormap, LogNorm
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter

from steadyhand.paths.model import PathModel
from steadyhand.paths.routes import Prediction
from steadyhand.views.page import BAD, BLUE, GREY

SEA, LAND = "#f4f8fb", "#d9d4c7"
SHOWN_ROUTES, SHOWN_FIXES = 5, 200_000
FAINTEST = 1e-3  # of the heat map's highest value


class _Map:
    """In degrees, with longitudes that run on over the date line, or in x and y."""

    def __init__(self, model: PathModel) -> None:
        self.figure, self.centre = Figure((9, 7), layout="compressed"), model.grid.plane.centre
        self.axes: Axes = self.figure.subplots()
        corners = np.indices([n + 1 for n in model.grid.shape]).transpose(1, 2, 0) - 0.5
        self.corners = self.unwrapped(model.grid.points(corners)).transpose(2, 0, 1)
        self.axes.pcolormesh(*self.corners, model.land, cmap=ListedColormap([SEA, LAND]), vmin=0, vmax=1)
        self.axes.set(xlabel="x", ylabel="y", aspect=1)
        if self.centre:
            self.axes.set(
                xlabel="longitude", ylabel="latitude", aspect=1 / max(0.1, np.cos(np.radians(self.centre[1])))
            )
            self.axes.xaxis.set_major_formatter(FuncFormatter(lambda lon, _: f"{(lon + 180) % 360 - 180:g}"))
        self.axes.yaxis.set_inverted(model.y_down)

    def unwrapped(self, points: np.ndarray) -> np.ndarray:
        if not self.centre:
            return points
        return points - 360 * np.rint((points[..., :1] - self.centre[0]) / 360) * (1, 0)

    def png(self) -> bytes:
        self.figure.legend(loc="outside lower center", ncols=4, frameon=False)
        file = io.BytesIO()
        self.figure.savefig(file, format="png", dpi=130, bbox_inches="tight")
        return file.getvalue()


def prediction_map(prediction: Prediction) -> bytes:
    page, top = _Map(prediction.model), prediction.heat.max()
    heat = np.ma.masked_less(prediction.heat, FAINTEST * top)
    mesh = page.axes.pcolormesh(
        *page.corners, heat, cmap="YlOrRd", norm=LogNorm(FAINTEST * top, top), alpha=0.8
    )
    page.figure.colorbar(mesh, shrink=0.7, label=f"expected {prediction.time_name} in a cell")
    routes, stops = page.unwrapped(prediction.points[:SHOWN_ROUTES]), page.unwrapped(prediction.stops)
    page.axes.add_collection(LineCollection(list(routes), color=BLUE, linewidth=0.7, label="sampled routes"))
    page.axes.plot(*stops[0], "o", color="white", markeredgecolor="black", markersize=9, label="start")
    page.axes.plot(*stops[1:].T, "k*", markersize=9, label="goal")
    page.axes.set_title(
        f"Routes that take {prediction.duration:.4g}" + " hours" * (prediction.time_name == "hours")
    )
    return page.png()


def filled_map(model: PathModel, filled: pd.DataFrame) -> bytes:
    page = _Map(model)
    points, seen = (
        page.unwrapped(filled[["lon", "lat"] if page.centre else ["x", "y"]].to_numpy()),
        filled["source"] == "fix",
    )
    for some, colour, label in ((points[seen], GREY, "fixes"), (points[~seen], BAD, "filled")):
        page.axes.plot(*some[:: 1 + len(some) // SHOWN_FIXES].T, ".", color=colour, markersize=2, label=label)
    return page.png()
