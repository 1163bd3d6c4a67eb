"""`steadyhand paths`."""

import json
import logging
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

from steadyhand import paths
from steadyhand.cli.common import Json, Overwrite, Seed, require_new
from steadyhand.errors import InputError
from steadyhand.files import write_atomically

app = Typer(help="Predict routes from GPS or planar tracks.", no_args_is_help=True, rich_markup_mode=None)

ENDINGS = (".png", ".csv", ".geojson", ".json")

Files = Annotated[
    list[Path], Argument(metavar="TRACKS...", help="CSV, xlsx, GPX, TCX or KML files, or folders.")
]
Model = Annotated[Path, Argument(help="A file that `paths fit` wrote.")]
Columns = Annotated[
    str | None,
    Option(help="Columns with unusual names or none: lon=Long,lat=Lat,time=When,id=Bird or x=3,…."),
]
DateOrder = Annotated[str | None, Option(help="dmy, mdy or ymd, where the dates leave it open.")]
Use = Annotated[str | None, Option(help="timed or full. By default, the better on held-out tracks.")]
Outputs = Annotated[list[Path] | None, Option(help="A .png, .csv or .geojson file; may be repeated.")]
Point = Annotated[str, Option(metavar="LON,LAT", help="Or x,y.")]

log = logging.getLogger(__name__)


def _numbers(text: str, option: str) -> list[float]:
    try:
        return [float(part) for part in text.replace("−", "-").replace(",", " ").split()]
    except ValueError:
        raise InputError(
            f"{option} is {text!r}. Give plain numbers with commas between, as 139.2,38.5."
        ) from None


def _require_outputs(files: list[Path], force: bool) -> None:
    for i, file in enumerate(files):
        if file.suffix.lower() not in ENDINGS:
            raise InputError(f"{file} must end in .png, .csv or .geojson, which says what to write.")
        if file in files[:i]:
            raise InputError(f"{file} is named twice. Give each output its own name.")
        require_new(file, force)


def _write(files: list[Path], content: Callable[[Path], bytes]) -> None:
    for file in files:
        write_atomically(file, content(file))
        log.info("Wrote %s.", file)


def _print(facts: dict[str, Any], as_json: bool) -> None:
    def shown(value: Any) -> str:
        if isinstance(value, dict):
            return ", ".join(f"{name} {shown(part)}" for name, part in value.items())
        if isinstance(value, list):
            return ", ".join(map(shown, value))
        return f"{value:.6g}" if isinstance(value, float) else str(value)

    lines = (f"{name.replace('_', ' ') + ':':<18}{shown(v)}" for name, v in facts.items() if v or v == 0)
    print(json.dumps(facts) if as_json else "\n".join(lines))


@app.command()
def inspect(
    tracks: Files, columns: Columns = None, date_order: DateOrder = None, as_json: Json = False
) -> None:
    """Say what was read from track files, and what was skipped."""
    _print(paths.read_tracks(tracks, columns, date_order).facts(), as_json)


@app.command()
def fit(
    tracks: Files,
    out: Annotated[Path, Option(help="The model file to write, such as birds.npz.")],
    columns: Columns = None,
    date_order: DateOrder = None,
    picture: Annotated[
        Path | None, Option("--map", help="A picture in which land or obstacles are light.")
    ] = None,
    map_extent: Annotated[
        str | None, Option(metavar="LEFT,RIGHT,BOTTOM,TOP", help="Its edges, unless x and y are its pixels.")
    ] = None,
    cell: Annotated[float | None, Option(help="A cell's width, in km or the unit of x and y.")] = None,
    step: Annotated[str | None, Option(help="A step's length, in hours or such as 10min.")] = None,
    models: Annotated[str, Option(help="Which to fit.")] = "untimed,timed,full",
    folds: Annotated[int, Option(help="Of the cross-validation; 0 scores nothing, and is faster.")] = 5,
    force: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Learn what routes are like, and score each model on held-out tracks, in nats a move."""
    require_new(out, force)
    model = paths.fit(
        paths.read_tracks(tracks, columns, date_order),
        map=picture,
        map_extent=_numbers(map_extent, "--map-extent") if map_extent else None,
        cell=cell,
        step=step,
        models=models.split(","),
        folds=folds,
    )
    model.save(out, force)
    _print(model.facts, as_json)


@app.command()
def predict(
    model: Model,
    start: Point,
    goal: Point,
    duration: Annotated[str, Option(help="In hours or such as 90min; without a clock, in the tracks' unit.")],
    via: Annotated[
        list[str] | None, Option(help="A point on the way, such as a round trip's far end.")
    ] = None,
    depart: Annotated[str | None, Option(help="The time of day at the start, as 05:30.")] = None,
    group: Annotated[str | None, Option(help="One of the tracks' groups, such as a sex.")] = None,
    routes: Annotated[int, Option(min=1, help="How many to sample.")] = 20,
    out: Outputs = None,
    heat: Annotated[Path | None, Option(help="The heat map's cells, as .csv or .geojson.")] = None,
    use: Use = None,
    seed: Seed = 0,
    force: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Sample routes from a start to a goal in a given time. With no output named, print them as CSV."""
    outputs, heats = out or [], [heat] if heat else []
    _require_outputs(outputs + heats, force)
    from steadyhand.views.path_files import heat_file, routes_file
    from steadyhand.views.sheets import as_csv

    prediction = paths.predict(
        paths.PathModel.load(model),
        _numbers(start, "--start"),
        _numbers(goal, "--goal"),
        duration,
        via=[_numbers(point, "--via") for point in via or []],
        depart=depart,
        group=group,
        routes=routes,
        use=use,
        seed=seed,
    )
    _write(outputs, lambda file: routes_file(prediction, file))
    _write(heats, lambda file: heat_file(prediction, file))
    if as_json:
        steps = prediction.cells.shape[1] - 1
        _print({"steps": steps, "duration": prediction.duration, "routes": prediction.points.tolist()}, True)
    elif not outputs + heats:
        sys.stdout.buffer.write(as_csv(prediction.routes()))


@app.command()
def fill(
    model: Model,
    tracks: Files,
    out: Annotated[list[Path], Option(help="A .png, .csv or .geojson file; may be repeated.")],
    columns: Columns = None,
    date_order: DateOrder = None,
    min_gap: Annotated[str | None, Option(help="By default, over 3 of a track's usual intervals.")] = None,
    max_gap: Annotated[str | None, Option(help="Longer gaps stay open. By default, 600 steps.")] = None,
    use: Use = None,
    seed: Seed = 0,
    force: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Bridge the gaps in tracks."""
    _require_outputs(out, force)
    from steadyhand.views.path_files import filled_file

    loaded, read = paths.PathModel.load(model), paths.read_tracks(tracks, columns, date_order)
    filled = paths.fill(loaded, read, min_gap=min_gap, max_gap=max_gap, use=use, seed=seed)
    _write(out, lambda file: filled_file(loaded, filled, file))
    added = filled["source"] != "fix"
    gaps = int((added & ~added.shift(fill_value=False)).sum())
    _print({"fixes": len(read.fixes), "gaps": gaps, "filled": int(added.sum())}, as_json)
