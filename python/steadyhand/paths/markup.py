"""The points of GPX, TCX and KML files."""

import zipfile
from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import pandas as pd

from steadyhand.errors import InputError
from steadyhand.paths.cells import numbers, text_of
from steadyhand.paths.dates import moments
from steadyhand.tables import NoTable
from steadyhand.text import TextFile, kind_of, open_bytes

MOST_BYTES = 200 << 20

Point = tuple[str, int, object, object, object]  # id, trip, time, longitude, latitude


def _gpx(text: str) -> Iterator[Point]:
    import gpxpy.gpx

    try:
        tracks = gpxpy.parse(text).tracks
    except gpxpy.gpx.GPXException as error:
        raise ValueError(error) from None
    for trip, track in enumerate(tracks, 1):
        for point in track.walk(only_points=True):
            yield "", trip, point.time and point.time.isoformat(), point.longitude, point.latitude


def _tcx(text: str) -> Iterator[Point]:
    root = ElementTree.fromstring(text)
    paths = "{*}Time", "*/{*}LongitudeDegrees", "*/{*}LatitudeDegrees"
    for trip, activity in enumerate([*root.iterfind(".//{*}Activity"), *root.iterfind(".//{*}Course")], 1):
        for point in activity.iterfind(".//{*}Trackpoint"):
            time, longitude, latitude = map(point.findtext, paths)
            yield "", trip, time, longitude, latitude


def _kml(text: str) -> Iterator[Point]:
    """Its timed tracks, each named by its placemark, or else its timed points, named by their folder."""
    root, trips = ElementTree.fromstring(text), count(1)
    for mark in root.iterfind(".//{*}Placemark"):
        if tracks := mark.findall(".//{*}Track"):
            name, trip = mark.findtext("{*}name", ""), next(trips)
            for track in tracks:
                for when, place in zip(track.findall("{*}when"), track.findall("{*}coord"), strict=True):
                    yield name, trip, when.text, *_position(place.text)
    if next(trips) == 1:
        yield from _kml_points(root, [])


def _kml_points(folder: Element, names: list[str]) -> Iterator[Point]:
    for child in folder:
        if child.tag.endswith("Folder"):
            yield from _kml_points(child, [*names, child.findtext("{*}name", "")])
        elif child.tag.endswith("Document"):
            yield from _kml_points(child, names)
        elif place := child.findtext(".//{*}Point/{*}coordinates"):
            when = child.findtext("{*}TimeStamp/{*}when") or child.findtext("{*}TimeSpan/{*}begin")
            yield "/".join(names), 1, when, *_position(place)


def _position(text: str | None) -> tuple[str | None, str | None]:
    longitude, latitude, *_ = *(text or "").replace(",", " ").split(), None, None
    return longitude, latitude


READERS: dict[str, Callable[[str], Iterator[Point]]] = {
    ".gpx": _gpx,
    ".tcx": _tcx,
    ".kml": _kml,
    ".kmz": _kml,
}


def _text(path: Path) -> str:
    """No more than the limit."""
    if kind_of(path) != ".kmz":
        with TextFile(path).open() as file:
            return file.read(MOST_BYTES)
    with open_bytes(path) as raw, zipfile.ZipFile(raw) as archive:
        name = min(archive.namelist(), key=lambda name: not name.lower().endswith(".kml"))
        return archive.open(name).read(MOST_BYTES).decode("utf-8-sig")


def read_points(path: Path) -> pd.DataFrame:
    """With an id only where the file tells several apart."""
    kind = kind_of(path)
    try:
        if (path.exists() and path.stat().st_size >= MOST_BYTES) or len(text := _text(path)) >= MOST_BYTES:
            raise InputError(f"{path} is over the {MOST_BYTES >> 20} MB limit. Split it, or save it as CSV.")
        rows = list(READERS[kind](text.lstrip()))
    except (ElementTree.ParseError, zipfile.BadZipFile, ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid {kind[1:].upper()} ({error}). Export it again.") from None
    index = pd.RangeIndex(1, len(rows) + 1, name="point")
    points = pd.DataFrame(rows, index, ["id", "trip", "time", "lon", "lat"])
    seconds = moments(text_of(points["time"]), None, str(path)) if rows else points["time"]
    if seconds.isna().all():
        raise NoTable(
            f"{path} has no point with a time, as a drawn route has none. Travel times are what is learned, "
            "so export the recorded track with its times."
        )
    points = points.assign(  # compactly, since a folder's files are all held at once
        time=pd.to_datetime(seconds, unit="s"), **{a: numbers(points[a], str(path)) for a in ("lon", "lat")}
    )
    return points if points["id"].nunique() > 1 else points.drop(columns="id")
