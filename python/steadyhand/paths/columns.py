"""Which column of a track table holds what, by its header and its first cells."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache

from steadyhand.errors import InputError

# By role, best first; compared without letter case, punctuation or a unit in brackets.
_USUAL = {
    "lon": "longitude locationlong lon long lng londd longitudedd decimallongitude longitudedecimal "
    "longitudeew gpslon gpslongitude londeg longitudedeg longitud longitudine länge längengrad 経度",
    "lat": "latitude locationlat lat latdd latitudedd decimallatitude latitudedecimal latitudens gpslat "
    "gpslatitude latdeg latitudedeg latitud latitudine breite breitengrad 緯度",
    "x": "x easting utmeasting utmx posx positionx xpos xm",
    "y": "y northing utmnorthing utmy posy positiony ypos ym",
    "z": "z posz positionz zpos zm",
    "time": "timestamp datetime datetimeutc utcdatetime datetimegmt timestamputc gpsdatetime acquisitiontime "
    "time timegmt timeutc utctime gmttime gpstime fixtime localtime t frame step epoch unixtime zeit uhrzeit "
    "utc gmt recordedat heure hora 日時 時刻",
    "date": "date dategmt dateutc utcdate gmtdate gpsdate fixdate localdate datestamp datum fecha 日付",
    "seconds": "seconds elapsedseconds times sec secs",
    **{part: part for part in ("day", "second")},
    "year": "year yr",
    "month": "month mon",
    "yearday": "yearday dayofyear julianday doy",
    "hour": "hour hours hr",
    "minute": "minute minutes min mins",
    "lonminutes": "lonmin longmin longitudemin longitudeminutes",
    "latminutes": "latmin latitudemin latitudeminutes",
    "lonseconds": "lonsec longsec longitudesec longitudeseconds",
    "latseconds": "latsec latitudesec latitudeseconds",
    "id": "individuallocalidentifier individual individualid animalid animal birdid bird personid person "
    "participant subject id ids taglocalidentifier tagid tag deviceid device collarid ring name idcollar "
    "tracker trackerid mmsi",
    "trip": "trip tripid track trackid trajectoryid trajectory",
    "group": "group sex animalsex",
    "visible": "visible validity",
    "ns": "ns",
    "ew": "ew",
}
USUAL = {role: names.split() for role, names in _USUAL.items()}
RANKS = {name: (role, rank) for role, names in USUAL.items() for rank, name in enumerate(names)}
WHEN = {"time", "date", "seconds", "year", "month", "day", "yearday", "hour", "minute", "second"}
PLACE = {"lon", "lat", "x", "y", "z"}
# Words that leave a position's or a time's meaning as it is.
FILLERS = {
    *("decimal", "degrees", "degree", "deg", "dd", "wgs", "84", "1", "n", "s", "e", "w", "north", "east"),
    *(
        "gps",
        "fix",
        "pos",
        "position",
        "location",
        "point",
        "coord",
        "coordinate",
        "utc",
        "gmt",
        "local",
        "lmt",
    ),
}
KEYWORDS = {
    "lon": {"longitude", "lon", "long", "lng"},
    "lat": {"latitude", "lat"},
    "time": {"timestamp", "datetime", "time"},
    "date": {"date"},
}
WHOLE_DATE = r"\d[-/.]\d+[-/.]\d|[^\d.,+-]\d{4}\b|^\d{4}[^\d.,]"
EXAMPLE = "--columns lon=Long,lat=Lat,time=When,id=Bird, or by number: lon=1,lat=2,seconds=6"

Named = Mapping[str, str | int | None]
Cells = Callable[[int], list[str]]  # a column's first ones that are not empty
Candidates = dict[str, list[int]]  # by role, best first


@lru_cache(4096)
def plain(name: str) -> str:
    return re.sub(r"\(.*?\)|\[.*?\]|[\W_]", "", name.casefold())


def words(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+|\d+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def clock_of(name: str) -> str:
    """The clock that a header names, if any."""
    if re.search(r"local|lmt|(utc|gmt) ?[-+−]0?[1-9]", name.casefold()):
        return "local"
    return "utc" if re.search("utc|gmt", name.casefold()) else ""


def named_columns(columns: Named | str | None) -> dict[str, str]:
    """From `lon=3,time=When`, from roles in order as in `lon,lat,,time`, or from a mapping."""
    if isinstance(columns, str):
        items = [item.partition("=") for item in columns.split(",")]
        columns = {role: name if sign else i for i, (role, sign, name) in enumerate(items, 1) if plain(role)}
    named = {}
    for word, name in (columns or {}).items():
        if not (role := plain(word) if plain(word) in USUAL else RANKS.get(plain(word), [""])[0]):
            raise InputError(f"--columns names the role {word!r}. The roles are: {', '.join(USUAL)}.")
        named[role] = "" if name is None else str(name).strip()
    return named


def find_columns(header: Sequence[str], named: Mapping[str, str], cells: Cells = lambda _: []) -> Candidates:
    """Empty if this is no header with a position, a time and all that was named."""
    given = {role: _index(header, name) for role, name in named.items() if name}
    if len(header) < 3 or None in given.values():
        return {}
    skipped = {*named, *(("lon", "lat") if "x" in given else ()), *(WHEN if "seconds" in given else ())}
    free = {i: name for i, name in enumerate(header) if i not in given.values()}
    found = {role: columns for role, columns in _by_name(free).items() if role not in skipped}
    found |= {role: [i] for role, i in given.items() if i is not None}
    for role, keywords in KEYWORDS.items():
        taken = {i for columns in found.values() for i in columns}
        holders = [i for i, name in free.items() if i not in taken and keywords & set(words(name))]
        if (
            role not in {*found, *skipped}
            and len(holders) == 1
            and _is_missed(role, holders[0], found, cells)
        ):
            found[role] = holders
    place = {"lon", "lat"} if {"lon", "lat"} <= found.keys() else {"x", "y"}
    if not (place <= found.keys() and {"time", "date", "seconds", "year"} & found.keys()):
        return {}
    found = {role: columns for role, columns in found.items() if role not in PLACE - place - {"z"}}
    _settle_times(found, header, named, cells)
    return {role: columns for role, columns in found.items() if columns}


def _index(header: Sequence[str], name: str) -> int | None:
    if name.isdecimal() and 0 < int(name) <= len(header):
        return int(name) - 1
    alike = (i for i, cell in enumerate(header) if plain(cell) == plain(name))
    return header.index(name) if name in header else next(alike, None)


def _by_name(header: dict[int, str]) -> Candidates:
    """Usual names first, then those that are usual but for their fillers."""
    exact = sorted((RANKS[plain(name)], i) for i, name in header.items() if plain(name) in RANKS)
    found = defaultdict(list)
    for (role, _), i in exact:
        found[role].append(i)
    open_roles = WHEN - {"seconds"} | (set() if {"x", "y"} <= found.keys() else PLACE)
    for i, name in header.items():
        bare = "".join(word for word in words(re.sub(r"\(.*?\)|\[.*?\]", "", name)) if word not in FILLERS)
        if plain(name) not in RANKS and bare in RANKS and RANKS[bare][0] in open_roles:
            found[RANKS[bare][0]].append(i)
    return found


def _is_missed(role: str, column: int, found: Candidates, cells: Cells) -> bool:
    """Whether the one column with a role's word in its name is needed, as `ais_timestamp` may be."""
    if role in ("lon", "lat"):
        return not {"x", "y"} <= found.keys()
    if not WHEN & found.keys():
        return True
    if role == "time":
        return not {"hour", "seconds"} & found.keys() and _hold(cells(column), r"^\d\d?:\d\d")
    return "year" not in found and "time" in found and _hold(cells(found["time"][0]), r"^\d\d?:\d\d")


def _hold(cells: list[str], pattern: str) -> bool:
    return 2 * sum(bool(re.search(pattern, cell)) for cell in cells) > len(cells)


def _settle_times(found: Candidates, header: Sequence[str], named: Mapping[str, str], cells: Cells) -> None:
    """Leaves one date, and the times that may be on its clock."""
    if "hour" in found and "time" not in found and _hold(cells(found["hour"][0]), r"\d[:h]\d"):
        found["time"] = found.pop("hour")
    if "seconds" not in named and {"time", "date", "minute"} & found.keys():
        seconds = found.pop("seconds", [])
        found.setdefault("second", seconds if "minute" in found else [])
    dates = [i for i in found.pop("date", []) if not _hold(cells(i), r"^\D*$|^WGS") or "date" in named]
    times = sorted(found.pop("time", []), key=lambda i: not _hold(cells(i), WHOLE_DATE))
    clocks = {i: clock_of(header[i]) for i in (*dates, *times)}
    if dates and times and not _hold(cells(times[0]), WHOLE_DATE) and _hold(cells(times[0]), ":"):
        times = [i for i in times if _hold(cells(i), ":")]
        dates.sort(key=lambda d: all(clocks[d] != clocks[t] for t in times))
        paired = [t for t in times if clocks[t] == clocks[dates[0]]]
        times = paired[:1] or sorted(times, key=lambda t: ("", "local", "utc").index(clocks[t]))
        times = times[:1] if clocks[dates[0]] else times
    else:
        times = times[:1]
    found |= {"date": dates[:1], "time": times}
