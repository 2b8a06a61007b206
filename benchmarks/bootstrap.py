"""The benchmark's bootstraps against a plain loop over SciPy and scikit-learn."""

import time
from collections.abc import Callable

import numpy as np
from scipy.stats import spearmanr
from sklearn.metrics import average_precision_score, roc_auc_score

from deogen.benchmark.bootstrap import resampled_aucs, resampled_spearman

PREDICTORS = 10
# The loop takes as long for each resample, so it is timed on a few and scaled up.
LOOPED = 20


def _seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def _row(work: str, rows: int, count: int, ours: Callable, peer: str, loop: Callable) -> dict:
    ours(1)
    loop()
    return {
        "work": work,
        "size": f"{rows:,} rows, {PREDICTORS} predictors, {count:,} resamples",
        "seconds": _seconds(lambda: ours(count)),
        "peer": f"a loop over {peer}, scaled from {LOOPED} resamples",
        "peer_seconds": _seconds(lambda: [loop() for _ in range(LOOPED)]) * count / LOOPED,
    }


def _scan(rows: int, random: np.random.Generator) -> dict:
    truth = random.normal(size=rows)
    scores = (truth[:, None] + 2 * random.normal(size=(rows, PREDICTORS))).round(3)

    def loop() -> list[float]:
        drawn = random.integers(rows, size=rows)
        return [spearmanr(column, truth[drawn]).statistic for column in scores[drawn].T]

    def ours(count: int) -> np.ndarray:
        return resampled_spearman(scores, truth, count, random)

    return _row("Bootstrap of Spearman's correlation", rows, 1000, ours, "SciPy", loop)


def _clinical(rows: int, random: np.random.Generator) -> dict:
    pathogenic = np.arange(rows) < rows // 3
    scores = (2 * pathogenic[:, None] + random.normal(size=(rows, PREDICTORS))).round(3)
    classes = np.flatnonzero(pathogenic), np.flatnonzero(~pathogenic)

    def loop() -> list[float]:
        drawn = np.concatenate([random.choice(members, len(members)) for members in classes])
        metrics = roc_auc_score, average_precision_score
        return [metric(pathogenic, column) for column in scores[drawn].T for metric in metrics]

    def ours(count: int) -> np.ndarray:
        return resampled_aucs(scores, pathogenic, count, random)

    return _row("Bootstrap of ROC and PR AUC", rows, 10_000, ours, "scikit-learn", loop)


def measure(seed: int) -> list[dict]:
    """A typical and a large assay; a well-studied gene and a pooled set."""
    random = np.random.default_rng(seed)
    return [
        *(_scan(rows, random) for rows in (3500, 17_000)),
        *(_clinical(rows, random) for rows in (300, 30_000)),
    ]


if __name__ == "__main__":
    for row in measure(seed=0):
        print(
            f"{row['work']} ({row['size']}): {row['seconds']:.3f} s; {row['peer']}: "
            f"{row['peer_seconds']:.1f} s; {row['peer_seconds'] / row['seconds']:.0f} times faster"
        )
