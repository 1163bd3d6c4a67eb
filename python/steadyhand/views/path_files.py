"""Predictions and filled tracks as files: PNG, CSV or GeoJSON, by the name's ending."""

import json
from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from steadyhand.paths.fixes import LABELS
from steadyhand.paths.model import PathModel
from steadyhand.paths.routes import Prediction
from steadyhand.views.sheets import as_csv

SQUARE = np.array([(-1, -1), (-1, 1), (1, 1), (1, -1), (-1, -1)]) / 2  # anticlockwise, as rows and columns


def _collection(features: Iterable[tuple[dict[str, Any], str, Any]]) -> bytes:
    shaped = [
        {"type": "Feature", "properties": properties, "geometry": {"type": kind, "coordinates": coordinates}}
        for properties, kind, coordinates in features
    ]
    return json.dumps({"type": "FeatureCollection", "features": shaped}).encode()


def _line(points: np.ndarray, model: PathModel) -> tuple[str, Any]:
    """Cut at the date line, as GeoJSON asks."""
    jumps = np.flatnonzero((np.abs(np.diff(points[:, 0])) > 180) & bool(model.grid.plane.centre)) + 1
    parts = [part.tolist() for part in np.split(points.round(7), jumps)]
    for before, after in pairwise(parts):
        (x0, y0), (x1, y1) = before[-1], after[0]
        edge = float(np.copysign(180, x0))
        y = y0 + (y1 - y0) * (edge - x0) / ((x1 + 2 * edge - x0) or 1)
        before.append([edge, y])
        after.insert(0, [-edge, y])
    if len(points) == 1:
        return "Point", parts[0][0]
    return ("LineString", parts[0]) if len(parts) == 1 else ("MultiLineString", parts)


def routes_file(prediction: Prediction, path: Path) -> bytes:
    if path.suffix.lower() == ".png":
        from steadyhand.views.path_maps import prediction_map

        return prediction_map(prediction)
    if path.suffix.lower() == ".csv":
        return as_csv(prediction.routes())
    return _collection(
        ({"route": i, prediction.time_name: prediction.duration}, *_line(points, prediction.model))
        for i, points in enumerate(prediction.points)
    )


def heat_file(prediction: Prediction, path: Path) -> bytes:
    if path.suffix.lower() == ".png":
        return routes_file(prediction, path)
    if path.suffix.lower() == ".csv":
        return as_csv(prediction.heat_map())
    cells, grid = prediction.warm_cells, prediction.model.grid
    rings = grid.points(cells[:, None] + SQUARE)
    if grid.plane.centre:  # a cell on the date line stays on one side
        rings[..., 0] -= 360 * np.rint((rings[..., 0] - rings[:, :1, 0]) / 360)
    pairs = zip(prediction.heat[tuple(cells.T)].tolist(), rings.round(7).tolist(), strict=True)
    return _collection(({prediction.time_name: heat}, "Polygon", [ring]) for heat, ring in pairs)


def filled_file(model: PathModel, filled: pd.DataFrame, path: Path) -> bytes:
    """In GeoJSON, each run of fixes and each bridge is a feature."""
    if path.suffix.lower() == ".png":
        from steadyhand.views.path_maps import filled_map

        return filled_map(model, filled)
    if path.suffix.lower() == ".csv":
        return as_csv(filled)
    labels = filled[[name for name in (*LABELS, "source") if name in filled]].astype(str)
    points = filled[["lon", "lat"] if model.grid.plane.centre else ["x", "y"]].to_numpy()
    times = filled["time" if "time" in filled else "seconds"]
    firsts, features = np.flatnonzero((labels != labels.shift()).any(axis=1)).tolist(), []
    for first, end in pairwise([*firsts, len(filled)]):
        properties = labels.iloc[first].to_dict()
        joined = properties["source"] != "fix"  # a bridge reaches the fixes on both sides
        first, end = first - joined, end + joined
        span = {"begins": str(times.iloc[first]), "ends": str(times.iloc[end - 1])}
        features.append((properties | span, *_line(points[first:end], model)))
    return _collection(features)
