"""Columns of numbers and times, as people and spreadsheets write them. What cannot be read becomes NaN."""

import warnings

import numpy as np
import pandas as pd

from steadyhand.errors import InputError

DAY = 86400.0
ORDERS = {"dmy": "%d/%m/{year}", "mdy": "%m/%d/{year}", "ymd": "{year}/%m/%d"}
SERIAL_1970, SERIALS = 25569, (30_000, 60_000)  # spreadsheets count days; these span 1982 to 2064
NUMBER = r"[-+−]?[\d,\s'’]*\.?[\d,]*(?:[eE][-+]?\d+)?"
WHOLE_DATE = r"^\d{4}\D\d\d?\D\d|[A-Za-z]{3}\D*\d\d?\D+\d\d(?!\d?:)|\d\W*[A-Za-z]{3,}\W*\d\d"
TIME_OF_DAY = r"\d{1,3}:\d\d"
# How a track's times count: since 1970, since a midnight, since any moment, or in a unit of its own.
DATED, DAILY, SECONDS, OWN = "dates", "days and times of day", "seconds", "a unit of their own"


class OpenOrder(InputError):
    """Dates that read as well in one order as in another."""


def text_of(cells: pd.Series) -> pd.Series:
    """Stripped, and empty where missing."""
    codes, values = pd.factorize(cells)
    return pd.Series(np.array([*(str(value).strip() for value in values), ""], object)[codes], cells.index)


def where(cells: pd.Series, wrong: pd.Series) -> str:
    row = wrong.to_numpy().argmax()
    return f"{str(cells.iloc[row])!r} on {cells.index.name} {cells.index[row]}"


def numbers(cells: pd.Series, source: str, degrees: bool = False) -> pd.Series:
    """Degrees may carry a hemisphere, and have no thousands."""
    if pd.api.types.is_numeric_dtype(cells):
        return cells.astype(float).replace([np.inf, -np.inf], np.nan)
    text = text_of(cells).str.replace(r"(°|º|\\xb0)(?!\s*\d)", "", regex=True).str.normalize("NFKC")
    text = text.str.replace(r"[\s'’]" if not degrees else r"(?<!\d)\s|\s(?!\d)", "", regex=True).str.replace(
        "−", "-"
    )
    text = text.str.replace(r"^\((.*)\)$|^(.*)-$", r"-\1\2", regex=True)
    if degrees:
        text = text.str.upper().str.replace(r"^[SW](.*)|^(.*)[SW]$", r"-\1\2", regex=True).str.strip("NE")
    if (commas := text.str.fullmatch(r"[-+]?[\d.]*,[\d,.]+(?:[eE][-+]?\d+)?")).any():
        grouped = text.str.fullmatch(r"[-+]?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d*)?")
        if degrees or (commas & ~grouped).any():
            text = text.mask(commas, text.str.replace(".", "").str.replace(",", "."))
        elif text.str.contains(r"\.|,.*,").any():
            text = text.str.replace(",", "")
        else:
            raise InputError(
                f"{source} has {where(cells, commas)}, where the comma may mark decimals or thousands. "
                "Save the numbers with a decimal point and no thousands mark."
            )
    return numbers(pd.to_numeric(text, errors="coerce"), source)


def _iso_dates(dates: pd.Series, order: str | None, source: str) -> pd.Series:
    """From three numbers in any order. The order must be given, or be the only one that fits."""
    spellings = pd.Series(dates.unique())
    slashed = spellings.str.replace(r"\D+", "/", regex=True)
    readings = {}
    for name, pattern in ORDERS.items():
        long, short = (
            pd.to_datetime(slashed, format=pattern.format(year=y), errors="coerce") for y in ("%Y", "%y")
        )
        readings[name] = long.fillna(short).set_axis(spellings)
    best = order or max(readings, key=lambda name: readings[name].count())
    for name, other in readings.items():
        differs = other.notna() & (other != readings[best])
        fits, mixed = other.count() >= readings[best].count(), (differs & readings[best].isna()).any()
        if mixed:
            example = where(dates, dates.map(differs & readings[best].isna()))
            raise InputError(
                f"{source} has {example}, which is no {best} date. Write all dates in one order, and check "
                "--date-order."
            )
        if differs.any() and fits and not order:
            raise OpenOrder(
                f"{source} has {where(dates, dates.map(differs))}, which may be {best} or {name}. Say which, "
                f"as in --date-order {best}."
            )
    return dates.map(readings[best].dt.strftime("%Y-%m-%d")).fillna("?")


def _moments(cells: pd.Series, order: str | None, source: str) -> pd.Series:
    """Seconds since 1970. A time without a zone counts as UTC."""

    def read(text: pd.Series, pattern: str) -> pd.Series:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about zones that pandas does not know
            # Apart, or pandas lends one row's zone to the next that has none.
            kinds = text.groupby(text.str.contains(r":\d\d[\d.]* ?[-+]", na=False).astype(bool))
            parts = [pd.to_datetime(part, format=pattern, utc=True, errors="coerce") for _, part in kinds]
        return _since_1970(pd.concat(parts)).reindex(text.index) if parts else pd.Series(dtype=float)

    text = cells.drop_duplicates()
    seconds = read(text, "ISO8601")
    rest = text[seconds.isna() | (text.str.len() < 8)]
    parts = rest.str.extract(r"^(\d\d?[-/.] ?\d\d?[-/.] ?(?:\d{4}|\d\d))(?!\d),?(.*)").dropna()
    if len(parts):
        rest[parts.index] = _iso_dates(parts[0], order, source) + parts[1]
    seconds[rest.index] = read(rest.where(rest.str.len() >= 8), "ISO8601")
    serial = rest[rest.str.fullmatch(r"[3-5]\d{4}(\.\d*)?")]
    seconds[serial.index] = _from_serial(serial.astype(float))
    spelled = rest[seconds[rest.index].isna()]
    spelled = spelled[spelled.str.contains(WHOLE_DATE)]  # pandas would fill in the rest from today's
    seconds[spelled.index] = read(spelled, "mixed")
    return cells.map(seconds.set_axis(text))


def _since_1970(moments: pd.Series) -> pd.Series:
    return (moments - pd.Timestamp(0, tz="UTC")) / pd.Timedelta(seconds=1)


def _from_serial(days: pd.Series) -> pd.Series:
    return ((days - SERIAL_1970) * DAY).round()


def _time_of_day(text: pd.Series) -> pd.Series:
    return pd.to_timedelta(
        text.mask(text.str.count(":") == 1, text + ":00"), errors="coerce"
    ).dt.total_seconds()


def times(sheet: pd.DataFrame, order: str | None, source: str) -> tuple[pd.Series, str]:
    """Each row's time, and how it counts."""
    if "seconds" in sheet:
        return numbers(sheet["seconds"], source), SECONDS
    date = text_of(sheet["date"]) if "date" in sheet else None
    if date is None and {"year", "month", "day"} <= set(sheet):
        parts = {p: numbers(sheet[p], source) for p in ("year", "month", "day")}
        parts["year"] = parts["year"].mask(parts["year"] < 100, parts["year"] + 2000)
        date = pd.to_datetime(pd.DataFrame(parts), errors="coerce").dt.strftime("%Y-%m-%d").fillna("")
    if "time" in sheet:
        return _with_time(sheet, date, order, source)
    if date is None:
        raise InputError(f"{source} has a year but no month and day. Name the time with --columns time=NAME.")
    units = {"hour": 3600, "minute": 60, "second": 1}
    within = sum(unit * numbers(sheet[part], source) for part, unit in units.items() if part in sheet)
    return _moments(date, order, source) + within, DATED


def _with_time(
    sheet: pd.DataFrame, date: pd.Series | None, order: str | None, source: str
) -> tuple[pd.Series, str]:
    cells = sheet["time"]
    if pd.api.types.is_datetime64_any_dtype(cells):
        return _since_1970(pd.to_datetime(cells, utc=True)), DATED
    if pd.api.types.is_timedelta64_dtype(cells) and date is None:
        return cells.dt.total_seconds(), SECONDS
    sample = text_of(cells.dropna().iloc[:: 1 + len(cells) // 500])
    sample = sample[sample.str.contains(r"\d")]
    if sample.str.fullmatch(NUMBER).mean() > 0.5:
        return _counted(numbers(cells, source), date is not None, "lon" in sheet, source)
    text = text_of(cells)
    if not sample.str.match(TIME_OF_DAY).mean() > 0.5:
        return _moments(text, order, source), DATED
    if date is not None:
        within = _moments("1970-01-01 " + text, None, source).where(text != "")
        return _moments(date, order, source) // DAY * DAY + within, DATED
    seconds = _time_of_day(text)
    if "day" in sheet:
        return DAY * numbers(sheet["day"], source) + seconds, DAILY
    if (back := seconds.diff() < -DAY / 2).any():
        raise InputError(
            f"{source} has {where(cells, back)}, a time of day with no date. Name the date with --columns "
            "date=NAME, or a count of days with day=NAME."
        )
    return seconds, SECONDS


def _counted(counts: pd.Series, beside_date: bool, geographic: bool, source: str) -> tuple[pd.Series, str]:
    for per_second in (1, 1e3, 1e6, 1e9):
        if 5e8 < counts.median() / per_second < 4e9:  # 1985 to 2096
            return counts / per_second, DATED
    if 1.9e13 < counts.median() < 2.1e13:
        return _since_1970(pd.to_datetime(counts, format="%Y%m%d%H%M%S", utc=True, errors="coerce")), DATED
    ragged = (counts - counts.round(3)).abs() > 1e-7  # no GPS counts seconds so finely
    if geographic and counts.dropna().between(*SERIALS).all() and ragged.mean() > 0.5:
        return _from_serial(counts), DATED
    if beside_date:
        raise InputError(
            f"{source} has the plain number {where(counts, counts.notna())} as the time beside a date. Write "
            "times as 17:05:30, or leave the date out with --columns date=."
        )
    return counts, OWN
