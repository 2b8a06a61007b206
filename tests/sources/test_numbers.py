import numpy as np
import pandas as pd
import pytest

from deogen.sources.numbers import NotNumbersError, numbers


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1e-3", "\N{MINUS SIGN}2", "", "NA", ".", "inf"], [0.001, -2, *[np.nan] * 4]),
        (["0,5", "1,250", "3"], [0.5, 1.25, 3]),
    ],
)
def test_numbers_as_spreadsheets_write_them(cells, expected):
    np.testing.assert_array_equal(numbers(pd.Series(cells)), expected)


@pytest.mark.parametrize("cells", [["1,250", "3"], ["0,5", "0.5"], ["0.1;0.2"], ["02-Jan"], ["5%"]])
def test_what_could_be_misread_is_refused_by_its_value(cells):
    with pytest.raises(NotNumbersError, match=cells[0]):
        numbers(pd.Series(cells, name="score"))
