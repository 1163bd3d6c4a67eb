"""Tables for spreadsheets."""

import pandas as pd

FORMULA = r"\s*(?:[=@]|[-+](?![\d.]*$))"


def as_csv(frame: pd.DataFrame) -> bytes:
    """Text that a spreadsheet would take for a formula gets an apostrophe."""
    texts = {
        name: frame[name].astype("string").fillna("") for name in frame.select_dtypes(["object", "category"])
    }
    safe = {name: text.mask(text.str.match(FORMULA), "'" + text) for name, text in texts.items()}
    return frame.round(7).assign(**safe).to_csv(index=False, lineterminator="\n").encode()
