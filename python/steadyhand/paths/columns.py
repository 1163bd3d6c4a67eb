"""Which column of a track table holds what."""

import re
from collections.abc import Mapping, Sequence

from steadyhand.errors import InputError

# By role, best first; compared without letter case, punctuation or a unit in brackets.
_USUAL = {
    "lon": "longitude locationlong lon long lng londd longitudedd decimallongitude longitudedecimal "
    "longitudeew gpslon gpslongitude londeg longitudedeg",
    "lat": "latitude locationlat lat latdd latitudedd decimallatitude latitudedecimal latitudens gpslat "
    "gpslatitude latdeg latitudedeg",
    "x": "x easting utmeasting utmx posx positionx xpos xm",
    "y": "y northing utmnorthing utmy posy positiony ypos ym",
    "time": "timestamp datetime datetimeutc utcdatetime datetimegmt timestamputc gpsdatetime acquisitiontime "
    "time timegmt timeutc utctime gmttime gpstime fixtime localtime t frame step",
    "date": "date dategmt dateutc utcdate gmtdate gpsdate fixdate localdate",
    "seconds": "seconds elapsedseconds times",
    **{part: part for part in ("year", "month", "day", "hour", "minute", "second")},
    "id": "individuallocalidentifier individual individualid animalid animal birdid bird personid person "
    "participant subject id ids taglocalidentifier tagid tag deviceid device collarid ring name",
    "trip": "trip tripid track trackid",
    "group": "group sex animalsex",
    "visible": "visible",
    "ns": "ns",
    "ew": "ew",
}
USUAL = {role: names.split() for role, names in _USUAL.items()}
WHEN = {"time", "date", "seconds", "year", "month", "day", "hour", "minute", "second"}
EXAMPLE = "--columns lon=Long,lat=Lat,time=When,id=Bird, or by number: lon=1,lat=2,seconds=6"

Named = Mapping[str, str | int | None]


def _plain(name: object) -> str:
    return re.sub(r"\(.*?\)|\[.*?\]|\\x\w\w|[\W_]", "", str(name).casefold())


def named_columns(columns: Named | str | None) -> dict[str, str]:
    """From `lon=3,time=When`, from roles in order as in `lon,lat,,time`, or from a mapping."""
    if isinstance(columns, str):
        items = [item.partition("=") for item in columns.split(",")]
        columns = {role: name if sign else i for i, (role, sign, name) in enumerate(items, 1) if _plain(role)}
    named = {}
    for word, name in (columns or {}).items():
        roles = [role for role, usual in USUAL.items() if _plain(word) in (role, *usual)]
        if not roles:
            raise InputError(f"--columns names the role {word!r}. The roles are: {', '.join(USUAL)}.")
        named[roles[0]] = "" if name is None else str(name).strip()
    return named


def find_columns(header: Sequence[object], named: Mapping[str, str]) -> dict[str, int] | None:
    """Each role's index, or None if this is no header with a position, a time and all that was named."""
    exact, plain = [str(cell).strip() for cell in header], [_plain(cell) for cell in header]
    found = {}
    for role, name in named.items():
        if name.isdecimal() and 0 < int(name) <= len(header):
            found[role] = int(name) - 1
        elif name and (name in exact or _plain(name) in plain):
            found[role] = exact.index(name) if name in exact else plain.index(_plain(name))
        elif name:
            return None
    skipped = {*named, *(("lon", "lat") if "x" in found else ()), *(WHEN if "seconds" in found else ())}
    for role, usual in USUAL.items():
        indices = [plain.index(name) for name in usual if name in plain]
        if role not in skipped and (free := [i for i in indices if i not in found.values()]):
            found[role] = free[0]
    if {"time", "date"} & found.keys() and "seconds" not in named:
        found.pop("seconds", None)
    place = {"lon", "lat"} if {"lon", "lat"} <= found.keys() else {"x", "y"}
    if not (place <= found.keys() and {"time", "date", "seconds", "year"} & found.keys()):
        return None
    return {role: i for role, i in found.items() if role not in {"lon", "lat", "x", "y"} - place}
