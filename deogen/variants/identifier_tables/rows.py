"""The rows of the tables that names are taken from."""

import csv
from pathlib import Path

from deogen.io.files import open_text

Row = dict[str, str]


def read_rows(path: Path, delimiter: str = "\t") -> list[Row]:
    with open_text(path) as text:
        return list(csv.DictReader(text, delimiter=delimiter))
