"""Columns of scores, as spreadsheets write them."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from deogen.variants.readers.records import MISSING

_GROUPED = r"[+-]?[1-9]\d{0,2}(?:,\d{3})+|[+-]?\d+"


class NotNumbersError(ValueError):
    """A column that cannot safely be read as numbers; the message ends a sentence on its file."""


def numbers(column: pd.Series) -> NDArray[np.float64]:
    """Each cell's number; NaN where it is missing or infinite."""
    if not pd.api.types.is_numeric_dtype(column):
        column = _parsed(column.fillna("").astype(str))
    values = column.to_numpy(float, na_value=np.nan)
    return np.where(np.isfinite(values), values, np.nan)


def _parsed(cells: pd.Series) -> pd.Series:
    cells = cells.str.replace("\N{MINUS SIGN}", "-").str.strip()
    cells = cells.mask(cells.isin(MISSING))
    texts, commas = cells, cells.str.contains(",", regex=False, na=False)
    if commas.any():
        if (
            cells.str.contains(".", regex=False).any()
            or cells.dropna().str.fullmatch(_GROUPED).all()
        ):
            raise NotNumbersError(
                f"has {cells[commas].iloc[0][:30]!r} in the column {cells.name!r}, where the comma "
                "could mean several things; write one number with a decimal point"
            )
        texts = cells.str.replace(",", ".")
    values = pd.to_numeric(texts, errors="coerce")
    if (unread := values.isna() & cells.notna()).any():
        raise NotNumbersError(
            f"has {cells[unread].iloc[0][:30]!r} in the column {cells.name!r}, which is not a "
            "number; leave a missing score empty or write NA"
        )
    return values
