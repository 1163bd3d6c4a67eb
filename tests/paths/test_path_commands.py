import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from helpers import cli
from PIL import Image

from steadyhand import paths
from steadyhand.errors import InputError
from steadyhand.paths.land import world_land
from steadyhand.paths.layout import lay_out

RADIUS = 6  # of the island, which lies between the two shores at x = 8 and x = 32


def around_the_island(n, seed):
    """Planar tracks in a picture's pixels, that pass an island on one side and rest before leaving."""
    rng, frames = np.random.default_rng(seed), []
    for i in range(n):
        share = np.linspace(-rng.uniform(0, 0.4), 1, 50).clip(0)
        wobble = rng.normal(0, 0.1, (50, 2)).cumsum(0)
        x, y = 8 + 24 * share, 15 + (-1) ** i * (RADIUS + 2.5) * np.sin(np.pi * share)
        frames.append(pd.DataFrame({"id": i, "t": range(50), "x": x + wobble[:, 0], "y": y + wobble[:, 1]}))
    return pd.concat(frames)


def ashore(frame):
    return (np.hypot(frame["x"] - 20, frame["y"] - 15) < RADIUS - 1).mean()


@pytest.fixture(scope="module")
def island(tmp_path_factory):
    folder = tmp_path_factory.mktemp("island")
    rows, columns = np.indices((30, 40))
    Image.fromarray(np.hypot(columns - 20, rows - 15) < RADIUS).save(folder / "map.png")
    around_the_island(12, 0).to_csv(folder / "tracks.csv", index=False)
    fit = "paths", "fit", folder / "tracks.csv", "--map", folder / "map.png", "--out", folder / "model"
    return folder, cli(*fit, "--folds=3", "--json")


@pytest.fixture(scope="module")
def pacific(tmp_path_factory):
    """Birds that cross the date line; they fly by day only, and the males in zigzags."""
    rng, frames = np.random.default_rng(0), []
    for i in range(8):
        time = pd.date_range("2024-01-01", periods=72, freq="h")
        speed = np.where((time.hour >= 6) & (time.hour < 18), 0.07, 0)
        lon, lat = 179 + speed.cumsum(), 70 + (speed * rng.choice([-0.35, 0.35], 72) * (i % 2)).cumsum()
        frames.append(
            pd.DataFrame(
                {"bird": i, "sex": "FM"[i % 2], "time": time, "lon": (lon + 180) % 360 - 180, "lat": lat}
            )
        )
    path = tmp_path_factory.mktemp("pacific") / "model.npz"
    paths.fit(pd.concat(frames), models=["full"], folds=0).save(path)
    return path


def test_each_model_beats_the_one_before_on_held_out_tracks(island):
    scores, baselines = island[1]["heldout_nll"], island[1]["baseline_nll"]
    assert scores["untimed"] > scores["timed"] > scores["full"] and scores["full"] < baselines["chain"]
    assert island[1]["held_out_by"] == "individual"


@pytest.mark.parametrize("use", ["timed", "full"])
def test_routes_arrive_on_time_and_go_round_the_island_only_with_the_map(island, use):
    prediction = paths.predict(paths.PathModel.load(island[0] / "model"), (8, 15), (32, 15), 50, use=use)
    routes = prediction.routes()
    assert (routes.groupby("route").last() == [50, 32, 15]).all(axis=None)
    assert (
        np.abs(prediction.model.grid.points(prediction.cells[:, -1]) - (32, 15)).max()
        <= prediction.model.grid.cell / 2
    )
    assert prediction.heat_map()["time"].sum() == pytest.approx(50, rel=1e-3)
    blind = paths.fit(around_the_island(4, 0), models=[use], folds=0)
    assert ashore(routes) < 0.02 and ashore(paths.predict(blind, (8, 15), (32, 15), 50).routes()) > 0.1


def test_fill_goes_round_the_island_where_a_line_crosses_it(island, tmp_path):
    whole = around_the_island(6, 1).assign(id=lambda frame: "=" + frame["id"].astype(str))
    kept = whole[~whole["x"].between(11, 29)]
    kept.to_csv(tmp_path / "gaps.csv", index=False)
    outputs = [f"--out={tmp_path}/filled.{ending}" for ending in ("csv", "geojson", "png")]
    facts = cli("paths", "fill", island[0] / "model", tmp_path / "gaps.csv", *outputs, "--json")
    assert facts == {"fixes": len(kept), "gaps": 6, "filled": len(whole) - len(kept)}
    filled = pd.read_csv(tmp_path / "filled.csv")
    added = filled["source"] == "model"
    line = filled[["x", "y"]].mask(added).interpolate()
    assert ashore(filled[added]) < 0.05 and ashore(line[added]) > 0.2
    assert filled["id"][0] == "'=0" and np.allclose(filled[~added]["x"], kept["x"])
    assert len(json.loads((tmp_path / "filled.geojson").read_text())["features"]) == 18


def test_times_of_day_and_groups_shape_a_prediction(pacific):
    model = paths.PathModel.load(pacific)
    cells = paths.predict(model, (179, 70), (179.9, 70), "24h", depart="18:00", routes=100).cells
    moving = np.diff(cells, axis=1).any(2).mean(0)
    assert moving[: len(moving) // 2].mean() < 0.5 * moving[len(moving) // 2 :].mean()
    male, female = (paths.predict(model, (179, 70), (179.5, 70), 24, group=g, routes=100).cells for g in "Mf")
    assert np.abs(np.diff(male[..., 0])).mean() > 2 * np.abs(np.diff(female[..., 0])).mean()


def test_a_round_trip_over_the_date_line(pacific, tmp_path):
    journey = "--start=179.2,70", "--via=-179,70", "--goal=179.2,70", "--duration=90", "--routes=2"
    files = f"--out={tmp_path}/r.geojson", f"--out={tmp_path}/r.png", f"--heat={tmp_path}/h.geojson"
    routes = np.array(cli("paths", "predict", pacific, *journey, *files, "--json")["routes"])
    assert np.abs(routes[..., 0]).min() > 178 and (routes[..., 0] < 0).any(1).all()
    line = json.loads((tmp_path / "r.geojson").read_text())["features"][0]["geometry"]
    assert line["type"] == "MultiLineString" and line["coordinates"][0][-1][0] == 180
    cells = json.loads((tmp_path / "h.geojson").read_text())["features"]
    assert sum(cell["properties"]["hours"] for cell in cells) == pytest.approx(90)
    with pytest.raises(InputError, match="--force"):
        cli("paths", "predict", pacific, *journey, *files)


def test_the_land_mask_finds_wrangel_island(pacific):
    model = paths.PathModel.load(pacific)
    grid = replace(model.grid, origin=(0.0, 0.0), cell=15.0, shape=(14, 1))
    latitudes = grid.points(grid.all_cells())[..., 1][world_land(grid)]
    assert 70.7 < latitudes.min() < 71.2 < latitudes.max() < 71.7


def test_a_deployment_is_cut_into_trips_out_and_back():
    trip = np.concatenate([np.zeros(30), np.arange(20), np.arange(20)[::-1]]) + 0.25
    frame = pd.DataFrame({"t": np.arange(240), "x": np.concatenate([trip] * 3 + [np.zeros(30)]), "y": 0.0})
    frame.loc[5, "y"] = 9000  # the logger's mistake
    model, legs = lay_out(paths.read_tracks(frame), None, None, None)
    assert len(legs) == 6 and all(np.ptp(leg.cells[:, 1]) >= 17 for leg in legs) and model.land.size < 1000


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--duration=5", "cannot be made in 5: at the tracks' top speed it takes"),
        ("--duration=1e9", "over the limit"),
        ("--duration=3h", "unit of the tracks' time column"),
        ("--duration=50 --via=99,15", "not on the model's map"),
        ("--duration=50 --via=north", "plain numbers"),
        ("--duration=50 --group=f", "no group"),
        ("--duration=50 --use=untimed", "needs timed or full"),
        ("--duration=50 --out=map.jpg", "must end in"),
    ],
)
def test_a_journey_that_cannot_be_predicted_says_why(island, options, message):
    with pytest.raises(InputError, match=message):
        cli("paths", "predict", island[0] / "model", "--start=8,15", "--goal=32,15", *options.split())


def test_too_fine_a_grid_is_refused_with_a_size_that_fits(island):
    tracks = paths.read_tracks(island[0] / "tracks.csv")
    with pytest.raises(InputError, match="over the limit") as refusal:
        paths.fit(tracks, cell=0.001)
    model, _ = lay_out(tracks, None, float(str(refusal.value).split("--cell ")[1].split()[0]), None)
    assert 150_000 < model.land.size <= 250_000


def test_a_picture_that_does_not_match_and_a_damaged_model_are_refused(island, tmp_path):
    with pytest.raises(InputError, match="--map-extent"):
        paths.fit(around_the_island(2, 0).eval("x = x + 500"), map=island[0] / "map.png")
    with np.load(island[0] / "model") as arrays:
        np.savez(tmp_path / "cut.npz", **{**arrays, "habit.bias": np.zeros((0, 9))})
    for path in (tmp_path / "cut.npz", island[0] / "tracks.csv"):
        with pytest.raises(InputError, match="damaged, or no path model"):
            paths.PathModel.load(path)
