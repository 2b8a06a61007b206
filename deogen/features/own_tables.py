"""Tables of a user's own features, by variant, by position or by gene."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from deogen.errors import UnusableFileError
from deogen.features.feature import Scope
from deogen.features.own import OwnFeature
from deogen.io.tables import find_column
from deogen.sources.label_variants import NO_VARIANT, row_variants
from deogen.sources.scans import NotNumbersError, numbers
from deogen.variants.errors import OK, VariantError
from deogen.variants.identifiers import protein_named
from deogen.variants.proteome import human_proteome
from deogen.variants.readers.tables import ALT, CHANGE, POSITION, PROTEIN, REF, read_table
from deogen.variants.residues import THREE_LETTER

_NUMBER = r"[-+]?[.,]?\d[\d.,]*([eE][-+]?\d+)?"
_ONE_LETTER = {three: one for one, three in THREE_LETTER.items()}


class FeatureTables(NamedTuple):
    features: list[OwnFeature]
    report: list[str]  # lines that account for every row and column


def read_feature_tables(paths: Sequence[Path | str]) -> FeatureTables:
    """Read features for `train`: one for each column of numbers.

    A table with a change column is by variant, one with a position column by position, and one
    with only a gene or protein column by gene.

    Examples
    --------
    >>> _ = Path("stability.csv").write_text("gene,position,buried\\nTP53,175,1\\nTP53,72,0\\n")
    >>> [(one.code, one.scope) for one in read_feature_tables(["stability.csv"]).features]
    [('buried', 'position')]
    """
    tables = [_read(Path(path)) for path in paths]
    return FeatureTables(
        [feature for table in tables for feature in table.features],
        [line for table in tables for line in table.report],
    )


def _read(path: Path) -> FeatureTables:
    table = read_table(path)
    scope, keys, status = _keys(path, table)
    placed = status == OK
    fates = ", ".join(f"{count:,} {fate}" for fate, count in Counter(status).most_common())
    if not placed.any():
        raise UnusableFileError(path, f"has no row that fits a human protein ({fates}).")
    unit = "variant" if scope == "change" else scope
    features, report = [], [f"{path.name}: {len(table):,} rows by {unit}: {fates}"]
    report += [f"  {remark}" for remark in table.attrs["remarks"]]
    naming = {find_column(table, names) for names in (PROTEIN, CHANGE, POSITION, REF, ALT)}
    for name in table.columns.difference(list(filter(None, naming)), sort=False):
        cells = table[name][placed]
        if not cells.str.fullmatch(_NUMBER).any():
            report.append(f"  The column {name!r} is unused: it holds no numbers.")
            continue
        values = pd.Series(_numbers(path, cells), keys[placed], np.float32).dropna()
        if np.isinf(values).any():
            raise UnusableFileError(path, f"has a number too large for a feature in {name!r}.")
        if (clashing := values != values.groupby(level=0).transform("first")).any():
            row = table[placed & (keys == values.index[clashing][0])].iloc[0]
            which = " ".join(row[column] for column in table.columns if column in naming)
            problem = f"gives {which!r} several values of {name!r}"
            raise UnusableFileError(path, f"{problem}: keep one row for each {unit}.")
        values = values.groupby(level=0).first()
        code = re.sub(r"\W+", "_", name, flags=re.ASCII).strip("_") or "own"
        features.append(OwnFeature(code, scope, values.index.to_numpy(), values.to_numpy()))
    if not features:
        raise UnusableFileError(path, "has no column of numbers to make a feature from.")
    return FeatureTables(features, report)


def _keys(path: Path, table: pd.DataFrame) -> tuple[Scope, NDArray[np.int64], np.ndarray]:
    """The table's scope, and each row's key and status."""
    if find_column(table, CHANGE) or find_column(table, ALT):
        found = row_variants(path, list(table.columns), iter(table.to_numpy().tolist()))
        return "change", found.key, found.status
    if not (protein_column := find_column(table, PROTEIN)):
        raise UnusableFileError(path, "needs a column named gene or protein.")
    named = {name: _protein(name) for name in set(table[protein_column])}
    protein, status = map(np.array, zip(*map(named.get, table[protein_column]), strict=True))
    if not (position_column := find_column(table, POSITION)):
        return "gene", protein, status

    proteome, position = human_proteome(), _numbers(path, table[position_column])
    inside = (position >= 1) & (position <= proteome.lengths[protein]) & (position % 1 == 0)
    if (outside := (status == OK) & ~inside).any():
        row = table[outside].iloc[0]
        problem = f"{row[protein_column]!r} has no position {row[position_column]!r}"
        raise UnusableFileError(path, f"{problem}: number along UniProt's canonical sequence.")
    keys = proteome.offsets[protein] + np.where(inside, position, 1).astype(np.int64) - 1
    if wild_type_column := find_column(table, REF):
        found = proteome.residues[keys].view("S1").astype(str)
        given = table[wild_type_column].str.capitalize().replace(_ONE_LETTER).to_numpy()
        if (wrong := (status == OK) & (given != found)).any():
            row = table[wrong].iloc[0]
            raise UnusableFileError(
                path,
                f"{row[protein_column]!r} has {found[wrong][0]} at {row[position_column]}, not "
                f"{row[wild_type_column]!r}: number along UniProt's canonical sequence.",
            )
    return "position", keys, status


def _numbers(path: Path, cells: pd.Series) -> NDArray[np.float64]:
    try:
        return numbers(cells)
    except NotNumbersError as error:
        raise UnusableFileError(path, f"{error}.") from error


def _protein(name: str) -> tuple[int, str]:
    try:
        return protein_named(name).index, OK
    except VariantError as error:
        return NO_VARIANT, error.status
