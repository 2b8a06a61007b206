"""ProteinGym's published correlations, beside ours wherever the rows are the same."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from deogen.benchmark.ranking import Ranking
from deogen.errors import UnusableFileError
from deogen.io.tables import find_column
from deogen.sources.assay import Assay
from deogen.sources.scans import NotNumbersError, numbers
from deogen.variants.readers.tables import read_table

_ROWS = ["Number of Mutants"]
_DESCRIPTIVE = [*_ROWS, "Selection Type", "UniProt ID", "MSA_Neff_L_category", "Taxon"]


def read_published(path: Path) -> tuple[pd.DataFrame, dict[str, float]]:
    """The correlations, with a row for each assay and a column for each model, and each assay's
    number of rows if the file gives them.
    """
    table = read_table(path)
    names, rows = find_column(table, ["DMS_id"]), find_column(table, _ROWS)
    if not names:
        raise UnusableFileError(path, "needs the column 'DMS ID' of a leaderboard.")
    table = table.drop_duplicates(names).set_index(names)
    descriptive = [find_column(table, [name]) for name in _DESCRIPTIVE]
    try:
        models = {model: numbers(table[model]) for model in table if model not in descriptive}
        sizes = dict(zip(table.index, numbers(table[rows]), strict=True)) if rows else {}
    except NotNumbersError as error:
        raise UnusableFileError(path, f"{error}.") from error
    return pd.DataFrame(models, table.index), sizes


class Leaderboard:
    """The published models that learn from no measurement of the assay."""

    def __init__(self, path: Path) -> None:
        self.spearman, self.rows = read_published(path)
        if not self.rows:
            raise UnusableFileError(
                path,
                "needs the column 'Number of Mutants' of the zero-shot leaderboard; give the "
                "folder of the supervised ones with --supervised-leaderboard.",
            )

    def has_same_rows(self, assay: Assay) -> bool:
        return assay.whole and self.rows.get(assay.name) == len(assay)

    def ranking(self, proteins: pd.Series, beside: pd.Series | None = None) -> pd.DataFrame:
        """Rank the models on the assays that index `proteins`, with one more if it is `beside`."""
        values = self.spearman.loc[proteins.index]
        if beside is not None:
            values = values.rename(columns={beside.name: f"{beside.name} (published)"}).join(beside)
        ranking = Ranking(list(values))
        matrix = values.to_numpy()
        for rows in proteins.groupby(proteins).indices.values():
            ranking.add_protein(matrix[rows, None])
        table = ranking.table()[["rank", "predictor", "proteins", "mean", "rank_score"]]
        return table.rename(columns={"mean": "spearman"})

    def beside(self, assays: Sequence[Assay], results: pd.DataFrame) -> pd.DataFrame:
        """For each predictor and group, a ranking on the assays of which it scored every row."""
        same = [assay.name for assay in assays if self.has_same_rows(assay)]
        whole = results[results.name.isin(same) & (results.coverage == 1)]
        whole = whole[np.isfinite(whole.spearman_own_rows)].set_index("name")
        tables = [
            self.ranking(rows.protein, rows.spearman_own_rows.rename(name)).assign(
                group=group, beside=name, assays=len(rows)
            )
            for (group, name), rows in whole.groupby(["group", "predictor"], sort=False)
        ]
        columns = [
            "group",
            "beside",
            "assays",
            "proteins",
            "rank",
            "predictor",
            "spearman",
            "rank_score",
        ]
        return (
            pd.concat(tables, ignore_index=True)[columns]
            if tables
            else pd.DataFrame(columns=columns)
        )
