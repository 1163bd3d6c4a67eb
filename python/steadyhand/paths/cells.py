"""Columns of numbers and degrees, as people and spreadsheets write them. What cannot be read becomes NaN."""

import numpy as np
import pandas as pd

from steadyhand.errors import InputError
from steadyhand.tables import in_ascii

SEXAGESIMAL = r"^([-+]?)(\d{1,3})[°D: ]+([0-5]?\d(?:\.\d+)?)(?:['′’M: ]+([0-6]?\d(?:\.\d+)?))?['′’\"”M]*$"


def text_of(cells: pd.Series) -> pd.Series:
    """Stripped, and empty where missing."""
    codes, values = pd.factorize(cells)
    return pd.Series(np.array([*(str(value).strip() for value in values), ""], object)[codes], cells.index)


def where(cells: pd.Series, wrong: pd.Series) -> str:
    row = wrong.to_numpy().argmax()
    return f"{str(cells.iloc[row])!r} on {cells.index.name} {cells.index[row]}"


def numbers(cells: pd.Series, source: str) -> pd.Series:
    if pd.api.types.is_numeric_dtype(cells):
        return cells.astype(float).replace([np.inf, -np.inf], np.nan)
    text = in_ascii(text_of(cells)).str.replace(r"[\s'’]", "", regex=True)
    if (commas := text.str.fullmatch(r"[-+]?[\d.]*,[\d,.]+(?:[eE][-+]?\d+)?")).any():
        grouped = text.str.fullmatch(r"[-+]?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d*)?")
        if (commas & ~grouped).any():
            text = text.mask(commas, text.str.replace(".", "").str.replace(",", "."))
        elif text.str.contains(r"\.|,.*,").any():
            text = text.str.replace(",", "")
        else:
            raise InputError(
                f"{source} has {where(cells, commas)}, where the comma may mark decimals or thousands. "
                "Save the numbers with a decimal point and no thousands mark."
            )
    return numbers(pd.to_numeric(text, errors="coerce"), source)


def degrees(cells: pd.Series, hemispheres: pd.Categorical) -> pd.Series:
    """From 27.5, 27,5 S, 27°30'00"S or NMEA's 2730.00 S. `hemispheres` are letters from another column."""
    lettered, negative = hemispheres != "", hemispheres.isin(["s", "w", "south", "west"])
    if pd.api.types.is_numeric_dtype(cells):
        values = cells.astype(float).replace([np.inf, -np.inf], np.nan)
    else:
        text = in_ascii(text_of(cells).str.replace("[º˚]", "°", regex=True))
        text = text.str.replace(r"(m\s*[\d.,]+)s", r"\1", regex=True).str.upper().str.replace(",", ".")
        lettered |= text.str.contains("^[NSEW]|[NSEW]$")
        negative |= text.str.contains("^[SW]|[SW]$")
        text = text.str.strip("NSEW° ").str.replace(r"^([-+]) +", r"\1", regex=True)
        values = pd.to_numeric(text, errors="coerce").astype(float)
        sign, *parts = (part for _, part in text[values.isna()].str.extract(SEXAGESIMAL).items())
        whole, minutes, seconds = (part.astype(float) for part in parts)
        values = values.fillna(
            (whole + minutes / 60 + seconds.fillna(0) / 3600) * np.where(sign == "-", -1, 1)
        )
    size = values.abs()
    if (known := size[lettered & (size > 0)]).median() > 360 and (known % 100 < 60).mean() > 0.99:
        values = (size // 100 + size % 100 / 60) * np.sign(values)
    return values.mask(negative, -values.abs())
