"""Dates and times in text, however they are spelled, as seconds since 1970."""

import math
import re
import unicodedata
import zoneinfo
from collections import Counter, defaultdict
from datetime import datetime
from functools import cache

import pandas as pd

from steadyhand.errors import InputError
from steadyhand.paths.cells import where

DAY = 86400.0
ORDERS = {"dmy": "%d/%m/{year}", "mdy": "%m/%d/{year}", "ymd": "{year}/%m/%d"}
SERIAL_1970, SERIALS = 25569, (30_000, 60_000)  # spreadsheets count days; these span 1982 to 2064
MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
NO_ZONES = {*MONTHS, "mon", "tue", "wed", "thu", "fri", "sat", "sun", "hrs", "hou", "uhr", "loc", "on"}
LANGUAGES = ["de", "fr", "es", "it", "pt", "nl", "sv", "da", "nb", "fi", "pl", "ru", "tr"]  # of months' names
RESPELLINGS = [
    (re.compile(pattern), plain)
    for pattern, plain in {
        r"\(((?:UTC|GMT)[^)]*|[A-Z]{3,5})\)": r"\1",  # (JST)
        r"^'|\(.*\)|\[.*\]": " ",  # a zone's or a weekday's name
        # 20240630_1705, and a camera's 2024:06:30 17:05:30
        r"^(\d{4}):?(\d\d):?(\d\d)[ T_-]?(\d\d):?(\d\d):?(\d\d)?": r"\1-\2-\3 \4:\5:\6",
        r"(?<=\d\d[ T_])(\d\d)[.-](\d\d)(?:[.-](\d\d))?$(?<=.{13})": r"\1:\2:\3",  # 17.05 after a date
        r"^(?:1900-01-00|0?[01][./]0?[01][./]1900)": "1899-12-31",  # as spreadsheets show day 0
        r"(:\d\d:\d\d):(\d{3})\b": r"\1.\2",  # 17:05:30:250
        r"(?:午後|下午|오후) ?(.*)": r" \1 pm",
        r"(?:午前|上午|오전) ?(.*)": r" \1 am",
    }.items()
]
PLAIN = re.compile(r"\d\d?[-/.]\d\d?[-/.]20\d\d [\d:]{4,8}", re.ASCII)  # common, and needs none of those
OFFSET = r"(?:UTC?|GMT)? ?([-+−]) ?(\d\d?):?(\d\d)?"
# Hour, minute and second; a or p; the three parts of an offset; the name of a zone.
CLOCK = re.compile(
    r"(?<!\d)(\d\d?)(?:[:h時时시] ?([0-5]?\d)(?:[:m分분] ?([0-6]?\d(?:[.,]\d+)?)?[s秒초]?)?|(?= ?[ap]\.?m\b))"
    r"(?![:.]?\d) ?(?:([ap])\.? ?m\b\.?)? ?"
    rf"(?:{OFFSET}(?![-/.]?\d)|([a-z]+/[a-z_/]+|[a-z]{{2,}}|Z\b))?",
    re.IGNORECASE,
)
THREE_NUMBERS = re.compile(
    r"(?:[^\W\d]+\W+)?(\d+)[\W_年년]{1,2}(\d\d?)[\W_月월]{1,2}(\d+)[日일.]?"
    r"(?: (?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]*)?|(\d\d)(\d\d)(\d\d)"
)


class OpenOrder(InputError):
    """Dates that read as well in one order as in another."""


def since_1970(moments: pd.Series) -> pd.Series:
    return (moments - pd.Timestamp(0, tz="UTC")) / pd.Timedelta(seconds=1)


def from_serial(days: pd.Series) -> pd.Series:
    return ((days - SERIAL_1970) * DAY).round()


def moments(cells: pd.Series, order: str | None, source: str) -> pd.Series:
    """A time without a zone counts as UTC."""
    text = cells.drop_duplicates()
    # Apart, or pandas lends one row's zone to the next that has none.
    kinds = text.groupby(text.str.contains(r":\d\d[\d.]* ?[-+]").astype(bool))
    iso = [pd.to_datetime(part, format="ISO8601", utc=True, errors="coerce") for _, part in kinds]
    seconds = since_1970(pd.concat(iso)).reindex(text.index)
    if len(rest := text[seconds.isna() | (text.str.len() < 8)]):
        try:
            parts = pd.DataFrame(list(map(split, rest)), rest.index, ["date", "time"])
        except LookupError as zone:
            raise InputError(
                f"{source} has {where(rest, rest.str.contains(zone.args[0], regex=False))}, and "
                f"{zone.args[0]} names no single offset from UTC. Replace it with one, such as +09:00."
            ) from None
        seconds[rest.index] = _midnights(parts["date"], order, source) + parts["time"]
    return cells.map(seconds.set_axis(text))


def split(text: str) -> tuple[str, float]:
    """The date as it is written, and the seconds from its midnight in UTC."""
    if not PLAIN.fullmatch(text):
        text = unicodedata.normalize("NFKC", text)
        for pattern, plain in RESPELLINGS:
            text = pattern.sub(plain, text)
    if not (clock := CLOCK.search(text)):
        return text.strip(), 0.0
    hour, minute, second, half, *offset, zone = clock.groups("")
    date = f"{text[: clock.start()].rstrip('T')} {text[clock.end() :]}".strip(" ,_:@-")
    if zone[:3].lower() in NO_ZONES:
        date, zone = f"{zone} {date}" if zone[:3].lower() in MONTHS else date, ""
    if not zone and (last := re.search(r"(?<=\d) +([A-Z]{3,5})$", date)):
        date, zone = date[: last.start()], last[1]
    hours = int(hour) % 12 + 12 * (half.lower() == "p") if half else int(hour)
    seconds = 3600 * hours + 60 * int(minute or 0) + float(second.replace(",", ".") or 0)
    ahead = offset_seconds(*offset) if offset[0] else _zone_seconds(zone) if zone else 0
    return date, seconds - ahead if seconds <= DAY else math.nan


def offset_seconds(sign: str, hours: str, minutes: str | None) -> int:
    return (3600 * int(hours) + 60 * int(minutes or 0)) * (1 if sign == "+" else -1)


@cache
def _zone_seconds(name: str) -> float:
    """What an abbreviation means in nearly every place that uses it. IST and CST, for two, are refused."""
    if name.upper() in ("Z", "UT", "UTC", "GMT"):
        return 0
    meanings = _abbreviations()[name.upper()]
    for seconds, places in meanings.most_common(1):
        if places >= 0.8 * meanings.total():
            return seconds
    raise LookupError(name)


@cache
def _abbreviations() -> dict[str | None, Counter[float]]:
    """How many places of the time zone database mean which offset by each."""
    found: dict[str | None, Counter[float]] = defaultdict(Counter)
    for place in map(zoneinfo.ZoneInfo, zoneinfo.available_timezones()):
        for moment in (datetime(2020, month, 1, tzinfo=place) for month in (1, 7)):
            found[moment.tzname()][pd.Timedelta(moment.utcoffset()).total_seconds()] += 1
    return found


def _midnights(dates: pd.Series, order: str | None, source: str) -> pd.Series:
    spellings = dates.drop_duplicates()
    slashed = spellings.map(_slashed)
    seconds = since_1970(pd.to_datetime(slashed, format="%Y/%m/%d", utc=True, errors="coerce"))
    if (undecided := slashed.str.match(r"\d\d?/")).any():
        seconds[undecided] = _in_order(spellings[undecided], slashed[undecided], order, source)
    serials = spellings[spellings.str.fullmatch(r"[3-5]\d{4}([.,]\d*)?")]
    seconds[serials.index] = from_serial(serials.str.replace(",", ".").astype(float))
    return dates.map(seconds.set_axis(spellings))


@cache
def _slashed(date: str) -> str:
    """As 2023/6/14 where the spelling settles the order, or else as three numbers in their own."""
    if three := THREE_NUMBERS.fullmatch(date):
        return "/".join(filter(None, three.groups()))
    numbers, words = re.findall(r"\d+", date), re.findall(r"[^\W\d_]{3,}", date.lower())
    if len(numbers) != 2:
        return ""
    months = [month for word in words if (month := _month(word))]  # the first may be a weekday, as "mar" is
    day, year = numbers[::-1] if len(numbers[0]) == 4 else numbers
    century = "" if len(year) > 2 else "20" if int(year) < 69 else "19"
    return f"{century}{year}/{months[-1]}/{day}" if months else ""


@cache
def _month(word: str) -> int | None:
    if word[:3] in MONTHS:
        return MONTHS.index(word[:3]) + 1
    if word[:3] in NO_ZONES:
        return None
    import dateparser

    strictly = {"STRICT_PARSING": True, "PARSERS": ["absolute-time"]}
    date = dateparser.parse(f"15 {word} 2001", languages=LANGUAGES, settings=strictly)
    return date.month if date else None


def _in_order(dates: pd.Series, slashed: pd.Series, order: str | None, source: str) -> pd.Series:
    """The order of day, month and year must be given, or be the only one that fits."""
    readings = {}
    for name, pattern in ORDERS.items():
        long, short = (
            pd.to_datetime(slashed, format=pattern.format(year=year), utc=True, errors="coerce")
            for year in ("%Y", "%y")
        )
        readings[name] = since_1970(long.fillna(short))
    best = order or max(readings, key=lambda name: readings[name].count())
    for name, other in readings.items():
        differs = other.notna() & (other != readings[best])
        if (mixed := differs & readings[best].isna()).any():
            raise InputError(
                f"{source} has {where(dates, mixed)}, which is no {best} date. Write all dates in one order, "
                "and check --date-order."
            )
        if differs.any() and other.count() >= readings[best].count() and not order:
            raise OpenOrder(
                f"{source} has {where(dates, differs)}, which may be {best} or {name}. Say which, "
                f"as in --date-order {best}."
            )
    return readings[best]
