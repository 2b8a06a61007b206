"""The benchmark's bootstraps against a plain loop over SciPy and scikit-learn."""

from collections.abc import Callable
from functools import partial
from timeit import timeit

import numpy as np
from scipy.stats import spearmanr
from sklearn.metrics import average_precision_score, roc_auc_score

from benchmarks.measuring import Bench, Cost, timed
from benchmarks.rows import Peer, Row
from deogen.stats import resampled_aucs, resampled_spearman

PREDICTORS = 10
SCAN_RESAMPLES, CLINICAL_RESAMPLES = 1000, 10_000
# A loop takes as long for each resample, so it is timed on a few and scaled up.
LOOPED = 10


def measure(bench: Bench) -> list[Row]:
    """A typical and a large assay; a well-studied gene and a pooled set."""
    random, chosen = bench.random, slice(1 if bench.trial else None)

    def row(work: str, ours: Callable, data: tuple, resamples: int, peer: Peer) -> Row:
        ours(*data, 1, random)
        size = f"{len(data[1]):,} rows, {PREDICTORS} predictors, {resamples:,} resamples"
        return Row(work, size, Cost(timed(ours, *data, resamples, random)), peer).faster(20)

    spearman = partial(row, "Spearman's correlation", resampled_spearman)
    aucs = partial(row, "ROC and PR AUC", resampled_aucs)
    scans = [(random, rows, PREDICTORS) for rows in (3500, 17_000)[chosen]]
    sets = [(random, rows, PREDICTORS) for rows in (300, 30_000)[chosen]]
    return [
        *(spearman(_scan(*shape), SCAN_RESAMPLES, spearman_loop(*shape)) for shape in scans),
        *(aucs(_labelled(*shape), CLINICAL_RESAMPLES, auc_loop(*shape)) for shape in sets),
    ]


def spearman_loop(random: np.random.Generator, rows: int, predictors: int) -> Peer:
    scores, truth = _scan(random, rows, predictors)

    def resample() -> list[float]:
        drawn = random.integers(rows, size=rows)
        return [spearmanr(column, truth[drawn]).statistic for column in scores[drawn].T]

    return _scaled("SciPy", resample, SCAN_RESAMPLES)


def auc_loop(random: np.random.Generator, rows: int, predictors: int) -> Peer:
    scores, pathogenic = _labelled(random, rows, predictors)
    classes = np.flatnonzero(pathogenic), np.flatnonzero(~pathogenic)

    def resample() -> list[float]:
        drawn = np.concatenate([random.choice(members, len(members)) for members in classes])
        metrics = roc_auc_score, average_precision_score
        return [metric(pathogenic, column) for column in scores[drawn].T for metric in metrics]

    return _scaled("scikit-learn", resample, CLINICAL_RESAMPLES)


def _scaled(library: str, resample: Callable[[], object], resamples: int) -> Peer:
    resample()
    return Peer(f"a {library} loop, scaled", timeit(resample, number=LOOPED) * resamples / LOOPED)


def _scan(random: np.random.Generator, rows: int, predictors: int) -> tuple[np.ndarray, ...]:
    truth = random.normal(size=rows)
    return (truth[:, None] + 2 * random.normal(size=(rows, predictors))).round(3), truth


def _labelled(random: np.random.Generator, rows: int, predictors: int) -> tuple[np.ndarray, ...]:
    pathogenic = np.arange(rows) < rows // 3
    return (2 * pathogenic[:, None] + random.normal(size=(rows, predictors))).round(3), pathogenic
