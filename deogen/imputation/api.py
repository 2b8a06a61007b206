"""`deogen.impute`"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Unpack

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from deogen.errors import UnusableFileError, UsageError
from deogen.features.coordinates import read_structure
from deogen.imputation.imputer import Imputer, Measurements, tamed
from deogen.imputation.likeness import Descriptors, kernel_for
from deogen.imputation.process import Estimate
from deogen.imputation.scan_table import Scan, read_scan, unusable
from deogen.imputation.validation import accuracy, folds_of, out_of_fold, shortfall
from deogen.prediction.setup import FilePath, Options
from deogen.sources.assay import Assay
from deogen.variants.errors import listed, printable, titled
from deogen.variants.readers.records import Reading
from deogen.variants.residues import decode, encode
from deogen.variants.substitution import change_texts

CHECKS = {"random rows": "random", "unseen positions": "modulo"}
POOR = 0.3  # a held-out Spearman correlation below which the summary warns


@dataclass(frozen=True)
class Imputation:
    """What `impute` returns. Print it for a summary.

    Attributes
    ----------
    table : pandas.DataFrame
        Every substitution of the protein: `variant`, `measured`, `imputed` and `imputed_sd`, then
        `basis`, `held_out`, `held_out_sd`, `position`, `wild_type`, `mutant` and `accession`.
        With `suggest`, also `measure_next`.
    validation : pandas.DataFrame
        For random rows and for unseen positions: the Spearman correlations of `imputed`,
        `zero_shot` and `position_mean`, the `rmse`, and the `coverage` of the 90% intervals.
    assay : Assay
        The measurements, as `benchmark_dms` takes them. `left_out` counts the other rows by cause.
    settings : dict
        The fitted variance of each term of the kernel.
    """

    table: pd.DataFrame
    validation: pd.DataFrame
    assay: Assay
    settings: Mapping[str, float]
    _heading: str

    def __str__(self) -> str:
        lines = [
            self._heading,
            "",
            f"{'Five folds of':18}{'Spearman':>9}{'zero-shot':>11}{'position mean':>15}"
            f"{'RMSE':>10}{'in 90% interval':>17}",
            *(
                f"{name:18}{ours:9.3f}{zero_shot:11.3f}{mean:15.3f}{rmse:10.3g}{coverage:17.0%}"
                for name, ours, zero_shot, mean, rmse, coverage in self.validation.itertuples()
            ),
        ]
        if poor := self.validation.index[self.validation.imputed < POOR].tolist():
            lines += ["", f"Imputation predicts little of this scan on {' and on '.join(poor)}."]
        if "measure_next" in self.table:
            best = self.table.dropna(subset="measure_next").sort_values("measure_next").variant
            rest = f", and {len(best) - 10:,} more in measure_next" if len(best) > 10 else ""
            lines += ["", f"Measure next: {', '.join(best[:10]) or 'nothing is left'}{rest}."]
        return "\n".join(lines)

    __repr__ = __str__


def impute(
    scan: FilePath | pd.DataFrame,
    protein: str | None = None,
    *,
    score_column: str | None = None,
    error_column: str | None = None,
    average_repeats: bool = False,
    suggest: int = 0,
    seed: int = 0,
    reading: Reading | None = None,
    **options: Unpack[Options],
) -> Imputation:
    """Fill in a partial, noisy mutational scan, on its own scale and in its own direction.

    Parameters
    ----------
    scan : path or pandas.DataFrame
        A table of variants and scores. Its variants are read as `predict_many` reads them.
    protein : str, optional
        The protein that was scanned, if the rows do not name it.
    score_column, error_column : str, optional
        The columns of scores and of their standard errors, if not found by their usual names.
        An `error_column` of "" uses none.
    average_repeats : bool
        Take rows of one variant as replicates. Otherwise only its codons may repeat it.
    suggest : int
        Rank this many unmeasured substitutions by what measuring them would teach.
    seed : int
        Of the random folds. `imputed` does not depend on it.
    reading : Reading, optional
        Which columns or sheet hold the variants.
    **options
        As for `predict`, such as `offset` and `model`. With `structure`, a PDB or mmCIF file,
        neighbours in space inform each other.

    Returns
    -------
    Imputation

    Examples
    --------
    >>> import deogen
    >>> rows = deogen.scan("SUMO1").dropna(subset="effect")[::9]
    >>> scan = rows[["variant"]].assign(fitness=1 - rows.effect)
    >>> filled = deogen.impute(scan, "SUMO1")
    >>> len(filled.table), int(filled.table.measured.count())
    (1919, 212)
    >>> list(filled.validation.index)
    ['random rows', 'unseen positions']
    """
    if suggest < 0 or seed < 0:
        raise UsageError("suggest and seed are whole numbers from 0.")
    # A canonical protein keeps its shipped features, since a file may hold only a domain.
    structure = (
        options.get("structure") if options.get("sequence") else options.pop("structure", None)
    )
    read = read_scan(
        scan,
        protein,
        score_column=score_column,
        error_column=error_column,
        reading=reading,
        average_repeats=average_repeats,
        **options,
    )
    rows, target = read.rows, read.assay.protein
    assert target is not None
    if problem := shortfall(rows):
        raise unusable(scan, problem)
    inputs = Descriptors.of(read.setup.predictor, target)
    if structure:
        folded = read_structure(structure, target.sequence)
        if not folded.present[rows.index].any():
            raise UnusableFileError(structure, "holds none of the scan's positions.")
        inputs = inputs.with_structure(folded.alpha)

    # The matrices are small, so more threads would gain little, and round differently.
    with threadpool_limits(1):
        kernel = kernel_for(inputs, np.unique(rows.index))
        folds = {name: folds_of(rows.index, split, seed) for name, split in CHECKS.items()}
        checks = {name: out_of_fold(kernel, rows, folds[name]) for name in CHECKS}
        imputer = Imputer(kernel, rows)
        table = _table(inputs, rows, imputer.estimate(), checks["random rows"])
        if suggest:
            table["measure_next"] = _ranks(imputer, inputs, rows, suggest)
    figures = [accuracy(inputs, rows, folds[name], checks[name]) for name in CHECKS]
    validation = pd.DataFrame(figures, index=list(CHECKS))
    return Imputation(table, validation, read.assay, imputer.settings, _heading(read, inputs))


def _table(
    inputs: Descriptors, rows: Measurements, imputed: Estimate, held: Estimate
) -> pd.DataFrame:
    protein, possible = inputs.protein, inputs.possible
    index, mutant = np.nonzero(possible)
    wild_type, position = encode(protein.sequence)[index], (index + 1).astype(np.int32)
    own = np.full((*possible.shape, 3), np.nan)
    own[rows.index, rows.mutant] = np.column_stack([rows.value, *held])
    measured, held_out, held_out_sd = own[possible].T
    bases = {
        "measured": np.isfinite(measured),
        "position": np.isin(index, rows.index),
        "start_loss": (index == 0) & protein.sequence.startswith("M"),
        "outside_scan": (index < rows.index.min()) | (index > rows.index.max()),
    }
    columns = {
        "variant": change_texts(wild_type, position, mutant.astype(np.uint8)),
        "measured": measured,
        "imputed": imputed.mean[possible],
        "imputed_sd": imputed.sd[possible],
        "basis": np.select(list(bases.values()), list(bases), "other_positions"),
        "held_out": held_out,
        "held_out_sd": held_out_sd,
        "position": position,
        "wild_type": list(decode(wild_type)),
        "mutant": list(decode(mutant.astype(np.uint8))),
        "accession": protein.accession,
    }
    return pd.DataFrame(columns)


def _ranks(imputer: Imputer, inputs: Descriptors, rows: Measurements, count: int) -> pd.Series:
    """Within the scanned stretch, since a construct may hold no more, unless too few are left."""
    unmeasured = inputs.possible
    unmeasured[rows.index, rows.mutant] = False
    unmeasured[0] &= not inputs.protein.sequence.startswith("M")
    inside = unmeasured.copy()
    inside[: rows.index.min()] = inside[rows.index.max() + 1 :] = False
    chosen = imputer.most_telling(inside if inside.sum() >= count else unmeasured, count)
    ranks = np.full(unmeasured.shape, np.nan)
    ranks[chosen] = np.arange(len(chosen[0])) + 1
    return pd.Series(ranks[inputs.possible]).astype("Int32")


def _heading(scan: Scan, inputs: Descriptors) -> str:
    assay, rows, substitutions = scan.assay, scan.rows, inputs.possible.sum()
    assert assay.protein is not None
    errors = f"errors from {scan.error_column!r}" if scan.error_column else "no errors"
    causes = ", ".join(f"{cause}: {count:,}" for cause, count in assay.left_out.items())
    lines = [
        f"{titled(assay.protein)}: {len(rows):,} of {substitutions:,} substitutions measured, at "
        f"{len(np.unique(rows.index)):,} of {len(assay.protein):,} positions.",
        f"Scores from {scan.score_column!r}, {errors}; model {scan.setup.predictor.model.label}.",
        f"Other rows: {causes}." if causes else "",
        scan.setup.naming,
        *scan.remarks,
    ]
    if wild := np.array(assay.changes)[tamed(rows.value) != rows.value].tolist():
        lines.append(f"The fit pulls in the outlying scores of {listed(wild)}; check them.")
    if inputs.side_chains is not None:
        placed = np.isfinite(inputs.side_chains[np.unique(rows.index), 0])
        lines.append(f"The structure holds {placed.sum():,} of the measured positions.")
    return "\n".join(map(printable, filter(None, lines)))
