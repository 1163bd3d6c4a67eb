"""Each row's time, from whichever columns hold it."""

import re

import pandas as pd

from steadyhand.errors import InputError
from steadyhand.paths.cells import numbers, text_of, where
from steadyhand.paths.dates import DAY, SERIALS, from_serial, moments, since_1970, split

# How a track's times count: since 1970, since a midnight, since any moment, or in a unit of its own.
DATED, DAILY, SECONDS, OWN = "dates", "days and times of day", "seconds", "a unit of their own"
NUMBER = r"[-+−]?[\d,\s'’]*\.?[\d,]*(?:[eE][-+]?\d+)?"
ELAPSED = re.compile(r"(\d+ days?,? )?\d+:\d\d(:\d\d(\.\d+)?)?")
# Dates as one number: their pattern by their number of digits, and what such numbers begin with.
COMPACT = [
    *((8 + len(time), f"%Y%m%d{time}", "1950", "2100") for time in ("", "%H", "%H%M", "%H%M%S")),
    *((6 + len(time), f"%y%m%d{time}", "20", "40") for time in ("%H%M", "%H%M%S")),
]
UNITS = {"hour": 3600, "minute": 60, "second": 1}


def times(sheet: pd.DataFrame, order: str | None, source: str) -> tuple[pd.Series, str]:
    """Each row's time, and how it counts."""
    if "seconds" in sheet:
        return numbers(sheet["seconds"], source), SECONDS
    date = _date(sheet, source)
    if "time" in sheet:
        return _with_time(sheet, date, order, source)
    if date is None:
        raise InputError(f"{source} has a year but no month and day. Name the time with --columns time=NAME.")
    seconds = moments(date, order, source)
    if "hour" in sheet and not (seconds % DAY).any():
        seconds += sum(unit * numbers(sheet[part], source) for part, unit in UNITS.items() if part in sheet)
    return seconds, DATED


def _date(sheet: pd.DataFrame, source: str) -> pd.Series | None:
    if "date" in sheet:
        return text_of(sheet["date"])
    if "year" not in sheet:
        return None
    year = numbers(sheet["year"], source)
    year = year.mask(year < 100, year + 2000)
    for parts in (["month", "day"], ["yearday"]):
        if set(parts) <= set(sheet):
            columns = (text_of(c).str.removesuffix(".0") for c in (year, *(sheet[part] for part in parts)))
            date = next(columns).str.cat(list(columns), "-")
            if parts == ["yearday"]:
                return text_of(pd.to_datetime(date, format="%Y-%j", errors="coerce"))
            return date
    return None


def is_time_of_day(text: str) -> bool:
    try:
        return bool(ELAPSED.fullmatch(text) or (text and not split(text)[0]))
    except LookupError:  # of its zone, which is refused when it is read
        return not re.search(r"\d[-/.]\d+[-/.]\d|\d{4}", text)


def time_of_day(text: pd.Series, source: str) -> pd.Series:
    """Seconds since midnight, also past 24 hours."""
    seconds = since_1970(
        pd.to_datetime("1970-01-01 " + text, format="%Y-%m-%d %H:%M:%S", utc=True, errors="coerce")
    )
    if len(rest := text[seconds.isna()].replace("", None).dropna()):
        seconds = seconds.fillna(moments("1970-01-01 " + rest, None, source))
        late = rest[rest.str.fullmatch(ELAPSED)]
        late = pd.to_timedelta(late.mask(late.str.count(":") == 1, late + ":00"), errors="coerce")
        seconds = seconds.fillna(late.dt.total_seconds())
    return seconds


def _with_time(
    sheet: pd.DataFrame, date: pd.Series | None, order: str | None, source: str
) -> tuple[pd.Series, str]:
    cells = sheet["time"]
    if pd.api.types.is_timedelta64_dtype(cells):
        return _with_time_of_day(sheet, date, cells.dt.total_seconds(), order, source)
    if pd.api.types.is_datetime64_any_dtype(cells):
        seconds = since_1970(pd.to_datetime(cells, utc=True))
    else:
        if date is not None and cells.dtype == object and _mostly(cells, r"\d\d?\.\d\d\.\d\d"):
            cells = cells.str.replace(".", ":")
        if _mostly(cells, NUMBER):
            counts = numbers(cells, source)
            if date is not None and DAY < counts.max() < 240000:  # as 170530
                within = _compact(counts // 1, "%H%M%S") % DAY + counts % 1
                return _with_time_of_day(sheet, date, within, order, source)
            if date is None or not 0 < counts.max() <= 1:  # a spreadsheet's time is a share of a day
                return _counted(counts, date is not None, "lon" in sheet, source)
            return _with_time_of_day(sheet, date, (counts * DAY).round(3), order, source)
        if _sample(cells, 15).map(is_time_of_day).mean() > 0.5:
            return _with_time_of_day(sheet, date, time_of_day(text_of(cells), source), order, source)
        seconds = moments(text_of(cells), order, source)
    # Spreadsheets and R give a time of day a made-up date: 1899-12-31, or the day on which it was read.
    stuck = date is not None and (seconds // DAY).nunique() == 1
    if date is not None and (
        seconds.max() < DAY or (stuck and (seconds.diff() < 0)[date != date.shift()].any())
    ):
        return _with_time_of_day(sheet, date, seconds % DAY, order, source)
    if seconds.max() < -60 * 365 * DAY:
        return _with_time_of_day(sheet, None, seconds % DAY, order, source)
    return seconds, DATED


def _sample(cells: pd.Series, size: int) -> pd.Series:
    filled = cells.dropna()
    sample = text_of(filled.iloc[:: 1 + len(filled) // size])
    return sample[sample.str.contains(r"\d")]


def _mostly(cells: pd.Series, pattern: str) -> bool:
    return _sample(cells, 100).str.fullmatch(pattern).mean() > 0.5


def _with_time_of_day(
    sheet: pd.DataFrame, date: pd.Series | None, seconds: pd.Series, order: str | None, source: str
) -> tuple[pd.Series, str]:
    if date is not None:
        _require_one_clock(sheet, date, seconds, source)
        if "utc" in sheet:  # local clocks are from 11 hours behind to 13 ahead
            ahead = (seconds - time_of_day(text_of(sheet["utc"]), source) + 11 * 3600) % DAY - 11 * 3600
            seconds = seconds - ahead
        # Without the midnight that JSON gives a date, whose zone could move it to the day before.
        codes, days = pd.factorize(date)
        date = pd.Series(days.str.replace(r"T\d\d:.*", "", regex=True)[codes], date.index)
        return moments(date, order, source) // DAY * DAY + seconds, DATED
    if "day" in sheet:
        return DAY * numbers(sheet["day"], source) + seconds, DAILY
    if (back := seconds.diff() < -DAY / 2).any():
        raise InputError(
            f"{source} has {where(sheet['time'], back)}, a time of day with no date. Name the date with "
            "--columns date=NAME, or a count of days with day=NAME."
        )
    return seconds, SECONDS


def _require_one_clock(sheet: pd.DataFrame, date: pd.Series, seconds: pd.Series, source: str) -> None:
    """Where a track runs steadily through midnight, its date must change there."""
    steps = seconds.diff()
    usual = (steps % DAY).median()
    midnights = (steps < 0) & (steps % DAY <= 2 * usual) & (usual <= DAY / 8)
    if "id" in sheet:
        midnights &= (ids := text_of(sheet["id"])) == ids.shift()
    if midnights.any() and (date == date.shift())[midnights].all():
        raise InputError(
            f"{source} passes midnight at {where(sheet['time'], midnights)}, but its date does not change, "
            "as when one is local and the other GMT. Name a date and a time on one clock with --columns "
            "date=NAME,time=NAME, or correct the dates."
        )


def _compact(counts: pd.Series, pattern: str) -> pd.Series:
    text = counts.map("{:06.0f}".format)
    return since_1970(pd.to_datetime(text, format=pattern, utc=True, errors="coerce"))


def _counted(counts: pd.Series, beside_date: bool, geographic: bool, source: str) -> tuple[pd.Series, str]:
    digits = f"{counts.median():.0f}"
    for length, pattern, least, most in COMPACT:
        if len(digits) == length and least <= digits < most:
            dates = _compact(counts, pattern)
            if dates.count() > 0.9 * counts.count():
                return dates, DATED
    for per_second in (1, 1e3, 1e6, 1e9):
        if 5e8 < counts.median() / per_second < 4e9:  # 1985 to 2096
            return counts / per_second, DATED
    ragged = (counts - counts.round(3)).abs() > 1e-7  # no GPS counts seconds so finely
    if geographic and counts.dropna().between(*SERIALS).all() and ragged.mean() > 0.5:
        return from_serial(counts), DATED
    if beside_date:
        raise InputError(
            f"{source} has the plain number {where(counts, counts.notna())} as the time beside a date. Write "
            "times as 17:05:30, or leave the date out with --columns date=."
        )
    return counts, OWN
