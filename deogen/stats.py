"""Measures of accuracy and their resampling, shared by training and the benchmark.

A measure that the data leaves undefined is None. Arrays that differ in length or hold NaN are the
caller's mistake and raise ValueError: only the caller knows which rows to leave out.

A benchmark calls these tens of thousands of times. On one gene's labels scikit-learn's AUC and
average precision take 40 times as long, and on one scan SciPy's correlation takes three times.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

if TYPE_CHECKING:
    from numpy.random import Generator

MINIMUM_OF_EACH_CLASS = 5

# More units than this are dealt at random into lots, and lots are drawn. Lots are as independent
# as their units, so the spread is the same, and the cost no longer grows with the data.
MOST_LOTS = 1000

# The spread among fewer units than this says little about the units that were not seen.
FEWEST_UNITS = 10

# The kernels take this many resamples side by side, in the processor's vector registers.
LANES = 64


class ConfusionMetrics(NamedTuple):
    sensitivity: float | None
    specificity: float | None
    balanced_accuracy: float | None
    precision: float | None
    mcc: float | None

    @classmethod
    def of_counts(
        cls, true_positive: int, false_negative: int, false_positive: int, true_negative: int
    ) -> "ConfusionMetrics":
        sensitivity = _ratio(true_positive, true_positive + false_negative)
        specificity = _ratio(true_negative, true_negative + false_positive)
        mcc = float(_mcc(true_positive, false_negative, false_positive, true_negative))
        return cls(
            sensitivity,
            specificity,
            None if sensitivity is None or specificity is None else (sensitivity + specificity) / 2,
            _ratio(true_positive, true_positive + false_positive),
            None if math.isnan(mcc) else mcc,
        )


def confusion_metrics(deleterious: ArrayLike, pathogenic: ArrayLike) -> ConfusionMetrics:
    """How well the calls in `deleterious` match the labels in `pathogenic`."""
    calls, labels = labelled_scores(deleterious, pathogenic)
    cells = 2 * ~labels + ~_booleans(calls)
    return ConfusionMetrics.of_counts(*np.bincount(cells, minlength=4).tolist())


def auc(scores: ArrayLike, pathogenic: ArrayLike, weights: NDArray | None = None) -> float | None:
    """The chance that a pathogenic variant outscores a benign one; a tie counts half."""
    return auc_of_counts(*_tally(scores, pathogenic, weights)[1:])


def auc_of_counts(pathogenic_counts: NDArray, benign_counts: NDArray) -> float | None:
    """The AUC, from the number of variants of each class at each score, lowest score first."""
    benign_beaten = np.cumsum(benign_counts) - benign_counts / 2
    pairs = pathogenic_counts.sum() * benign_counts.sum()
    return _ratio((pathogenic_counts * benign_beaten).sum(), pairs)


def gene_aucs(
    scores: ArrayLike, pathogenic: ArrayLike, genes: ArrayLike
) -> tuple[NDArray, NDArray[np.float64]]:
    """The genes with at least five variants of each class, sorted, and the AUC within each."""
    scores, labels = labelled_scores(scores, pathogenic)
    names, gene = np.unique(genes, return_inverse=True)
    _require_same_rows(scores, gene)
    counts = np.bincount(2 * gene + labels, minlength=2 * len(names)).reshape(-1, 2)
    kept = np.flatnonzero(counts.min(axis=1) >= MINIMUM_OF_EACH_CLASS)
    rows_of = np.split(gene.argsort(), counts.sum(axis=1).cumsum())
    return names[kept], np.array([auc(scores[rows_of[n]], labels[rows_of[n]]) for n in kept], float)


def within_gene_auc(scores: ArrayLike, pathogenic: ArrayLike, genes: ArrayLike) -> float | None:
    """The mean of `gene_aucs`. Unlike the pooled AUC, it gives no credit for knowing the gene."""
    _, aucs = gene_aucs(scores, pathogenic, genes)
    return _ratio(aucs.sum(), len(aucs))


def gene_balanced_weights(pathogenic: ArrayLike, genes: ArrayLike) -> NDArray[np.float64]:
    """Weights under which knowing the gene tells nothing of the label.

    In a gene with p pathogenic and b benign labels, each class weighs min(p, b) in all.
    """
    labels = _booleans(pathogenic).astype(int)
    names, gene = np.unique(genes, return_inverse=True)
    counts = np.bincount(2 * gene + labels, minlength=2 * len(names)).reshape(-1, 2)
    return counts.min(axis=1)[gene] / counts[gene, labels]


def gene_balanced_auc(scores: ArrayLike, pathogenic: ArrayLike, genes: ArrayLike) -> float | None:
    """The AUC under `gene_balanced_weights`. It also asks whether scores compare across genes."""
    return auc(scores, pathogenic, gene_balanced_weights(pathogenic, genes))


def average_precision(scores: ArrayLike, pathogenic: ArrayLike) -> float | None:
    """The area under the precision-recall curve, in steps: trapezoids would reward tied scores."""
    found, wrong = (counts[::-1] for counts in _tally(scores, pathogenic)[1:])
    return _ratio(found @ (found.cumsum() / (found + wrong).cumsum()), found.sum())


def best_threshold(scores: ArrayLike, pathogenic: ArrayLike) -> float:
    """The threshold at which `score > threshold` has the highest MCC, midway between two scores."""
    values, pathogenic_counts, benign_counts = _tally(scores, pathogenic)
    if len(values) < 2 or not pathogenic_counts.any() or not benign_counts.any():
        raise ValueError("A threshold needs both classes and at least two different scores.")
    missed, cleared = np.cumsum(pathogenic_counts), np.cumsum(benign_counts)
    best = np.nanargmax(_mcc(missed[-1] - missed, missed, cleared[-1] - cleared, cleared))
    below, above = values[best : best + 2].tolist()
    midway = (below + above) / 2
    return midway if midway < above else below  # Neighbouring floats have nothing between them.


def spearman(first: ArrayLike, second: ArrayLike) -> float | None:
    """Spearman's rank correlation; None if either side is constant."""
    x, y = ranks(first), ranks(second)
    _require_same_rows(x, y)
    x, y = x - (len(x) + 1) / 2, y - (len(y) + 1) / 2
    return _ratio((x * y).sum(), math.sqrt((x * x).sum() * (y * y).sum()))


def ranks(values: ArrayLike) -> NDArray[np.float64]:
    """Ranks from one; equal values share their mean rank."""
    _, order, counts = np.unique(_numbers(values), return_inverse=True, return_counts=True)
    return (np.cumsum(counts) - (counts - 1) / 2)[order]


def labelled_scores(
    scores: ArrayLike, pathogenic: ArrayLike
) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """Both as arrays, checked to hold one number and one label for each row."""
    scores, labels = _numbers(scores), _booleans(pathogenic)
    _require_same_rows(scores, labels)
    return scores, labels


def _tally(
    scores: ArrayLike, pathogenic: ArrayLike, weights: NDArray | None = None
) -> tuple[NDArray, NDArray, NDArray]:
    """The distinct scores, ascending, with the pathogenic and the benign count at each."""
    scores, labels = labelled_scores(scores, pathogenic)
    values, order = np.unique(scores, return_inverse=True)
    counts = np.bincount(2 * order + labels, weights, 2 * len(values)).reshape(-1, 2)
    return values, counts[:, 1].copy(), counts[:, 0].copy()


def _mcc(*cells: ArrayLike) -> NDArray[np.float64]:
    tp, fn, fp, tn = np.array(cells, dtype=np.float64)
    with np.errstate(invalid="ignore"):
        return (tp * tn - fp * fn) / np.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn))


def _ratio(numerator: float, denominator: float) -> float | None:
    return float(numerator / denominator) if denominator else None


def _numbers(values: ArrayLike) -> NDArray[np.float64]:
    numbers = np.asarray(values, dtype=np.float64)
    if np.isnan(numbers).any():
        raise ValueError("Rows without a value must be left out first.")
    return numbers


def _booleans(values: ArrayLike) -> NDArray[np.bool_]:
    booleans = np.asarray(values, dtype=bool)
    if (booleans != np.asarray(values)).any():
        raise ValueError("Labels and calls must be true or false.")
    return booleans


def _require_same_rows(first: NDArray, second: NDArray) -> None:
    if first.ndim != 1 or first.shape != second.shape:
        raise ValueError(f"Expected one value a row, not shapes {first.shape} and {second.shape}.")


# The bootstrap. A resample is the original rows with weights, so each predictor is sorted once,
# and one walk along its order serves many resamples.


class Resamples:
    """`count` resamples of the rows, in which the rows of one gene or cluster, being alike,
    are drawn together.
    """

    def __init__(self, unit_of_row: ArrayLike, count: int, seed: "int | Generator") -> None:
        random = np.random.default_rng(seed)
        units, unit = np.unique(unit_of_row, return_inverse=True)
        lots = min(len(units), MOST_LOTS)
        self._lot_of_row = (random.permutation(len(units)) % MOST_LOTS)[unit]
        self._draws = np.empty((count, lots), np.float32)
        for draws in self._draws:
            draws[:] = np.bincount(random.integers(lots, size=lots), minlength=lots)

    def weights(self, rows: NDArray) -> NDArray[np.float32]:
        """(resamples, rows): how often each of `rows` was drawn."""
        return self._draws[:, self._lot_of_row[rows]]

    def class_counts(
        self,
        bins: NDArray,
        n_bins: int,
        pathogenic: NDArray,
        rows: NDArray | slice = slice(None),
        weights: NDArray | None = None,
    ) -> NDArray[np.float32]:
        """(2, resamples, bins): the benign and the pathogenic among `rows`, which `bins` sorts."""
        lots = self._draws.shape[1]
        cells = (pathogenic * lots + self._lot_of_row[rows]) * n_bins + bins
        table = np.bincount(cells, weights, 2 * lots * n_bins).reshape(2, lots, n_bins)
        return self._draws @ table.astype(np.float32)

    def aucs(
        self, scores: NDArray, pathogenic: NDArray, weights: NDArray | None = None
    ) -> NDArray[np.float64]:
        """(2, resamples, predictors): ROC AUC and average precision of (rows, predictors).

        NaN where a resample lacks a class.
        """
        count, lots = self._draws.shape
        times = np.zeros((lots, count + LANES), np.uint8)
        times[:, :count] = self._draws.T
        blocks = (times[:, start : start + LANES].copy() for start in range(0, count, LANES))
        return _block_aucs(blocks, self._lot_of_row, scores, pathogenic, weights)[:, :count]


def draws(sizes: Sequence[int], count: int, random: "Generator") -> Iterator[np.ndarray]:
    """Blocks of (LANES, rows) row numbers; each run of `sizes` rows is drawn from itself."""
    ends = np.cumsum(sizes).tolist()
    for _ in range(0, count, LANES):
        yield np.hstack(
            [
                random.integers(end - size, end, (LANES, size), np.int32)
                for size, end in zip(sizes, ends, strict=True)
            ]
        )


def resampled_spearman(
    scores: NDArray[np.float64], truth: NDArray[np.float64], count: int, random: "Generator"
) -> NDArray[np.float64]:
    """(count, predictors) from (rows, predictors); NaN where a resample is constant."""
    orders, ends = _sorted(np.column_stack([truth, scores]))
    blocks = map(_times_drawn, draws([len(truth)], count, random))
    return np.hstack([_spearman(block, orders, ends) for block in blocks]).T[:count]


def resampled_aucs(
    scores: NDArray[np.float64],
    pathogenic: NDArray[np.bool_],
    count: int,
    random: "Generator",
    weights: NDArray | None = None,
) -> NDArray[np.float64]:
    """As `Resamples.aucs`, but of single rows, with each class drawn from itself."""
    sizes = int(pathogenic.sum()), int((~pathogenic).sum())
    place = np.argsort(~pathogenic, kind="stable").argsort()
    blocks = map(_times_drawn, draws(sizes, count, random))
    return _block_aucs(blocks, place, scores, pathogenic, weights)[:, :count]


def _block_aucs(
    blocks: Iterable[NDArray[np.uint8]],
    unit_of_row: NDArray,
    scores: NDArray,
    pathogenic: NDArray,
    weights: NDArray | None,
) -> NDArray[np.float64]:
    """Each block is (units, LANES): how often each resample drew each unit."""
    weights = np.ones(len(scores)) if weights is None else weights
    kept = weights > 0
    orders, ends = _sorted(-scores[kept])
    walks = [values[kept][orders] for values in (unit_of_row, weights, pathogenic)]
    return np.concatenate([_aucs(block, *walks, ends) for block in blocks], 2).transpose(0, 2, 1)


def _sorted(values: np.ndarray) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
    """For each column, its rows in ascending order, and which of them end a run of ties."""
    columns = np.ascontiguousarray(values.T)
    orders = columns.argsort(axis=1)
    ascending = np.take_along_axis(columns, orders, axis=1)
    ends = np.ones(columns.shape, bool)
    ends[:, :-1] = ascending[:, 1:] != ascending[:, :-1]
    return orders, ends


def _kernel(function: Callable[..., np.ndarray]) -> Callable[..., np.ndarray]:
    """Compiled at its first call, since importing Numba would slow a single prediction."""

    @cache
    def compiled() -> Callable[..., np.ndarray]:
        from deogen.compiled import kernel

        return kernel(error_model="numpy")(function)

    return lambda *arrays: compiled()(*arrays)


@_kernel
def _times_drawn(block: NDArray[np.int32]) -> NDArray[np.uint8]:
    # A byte is enough: the chance that one row is drawn 256 times is below 1e-500.
    times = np.zeros((block.shape[1], LANES), np.uint8)
    for lane in range(LANES):
        for row in block[lane]:
            times[row, lane] += 1
    return times


@_kernel
def _spearman(weights: np.ndarray, orders: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """The first of `orders` is the truth's. Ranks are centred, so their mean is zero."""
    rows = len(weights)
    tied, tied_truth = np.zeros(LANES), np.zeros(LANES)

    weighted_truth = np.empty((rows, LANES), np.float32)
    below, truth_squares = np.full(LANES, -rows / 2), np.zeros(LANES)
    first = 0
    for place in range(rows):
        for lane in range(LANES):
            tied[lane] += weights[orders[0, place], lane]
        if ends[0, place]:
            for row in orders[0, first : place + 1]:
                for lane in range(LANES):
                    weighted_truth[row, lane] = weights[row, lane] * (below[lane] + tied[lane] / 2)
            for lane in range(LANES):
                truth_squares[lane] += tied[lane] * (below[lane] + tied[lane] / 2) ** 2
                below[lane] += tied[lane]
                tied[lane] = 0
            first = place + 1

    result = np.empty((len(orders) - 1, LANES))
    for column in range(1, len(orders)):
        below, squares, products = np.full(LANES, -rows / 2), np.zeros(LANES), np.zeros(LANES)
        for place in range(rows):
            row = orders[column, place]
            for lane in range(LANES):
                tied[lane] += weights[row, lane]
                tied_truth[lane] += weighted_truth[row, lane]
            if ends[column, place]:
                for lane in range(LANES):
                    rank = below[lane] + tied[lane] / 2
                    squares[lane] += tied[lane] * rank * rank
                    products[lane] += tied_truth[lane] * rank
                    below[lane] += tied[lane]
                    tied[lane] = tied_truth[lane] = 0
        for lane in range(LANES):
            result[column - 1, lane] = products[lane] / np.sqrt(squares[lane] * truth_squares[lane])
    return result


@_kernel
def _aucs(
    times: np.ndarray,
    units: np.ndarray,
    weights: np.ndarray,
    pathogenic: np.ndarray,
    ends: np.ndarray,
) -> np.ndarray:
    """All but `times` are (predictors, rows), from each predictor's highest score down."""
    result = np.empty((2, len(units), LANES))
    for column in range(len(units)):
        # Of each class, those called so far, and those called before the present run of ties.
        true, false = np.zeros(LANES), np.zeros(LANES)
        true_before, false_before = np.zeros(LANES), np.zeros(LANES)
        area, precision = np.zeros(LANES), np.zeros(LANES)
        for place in range(units.shape[1]):
            unit, weight = units[column, place], weights[column, place]
            if pathogenic[column, place]:
                for lane in range(LANES):
                    true[lane] += weight * times[unit, lane]
            else:
                for lane in range(LANES):
                    false[lane] += weight * times[unit, lane]
            if ends[column, place]:
                for lane in range(LANES):
                    area[lane] += (false[lane] - false_before[lane]) * (
                        true[lane] + true_before[lane]
                    )
                    called = max(true[lane] + false[lane], 1e-300)
                    precision[lane] += (true[lane] - true_before[lane]) * true[lane] / called
                    true_before[lane], false_before[lane] = true[lane], false[lane]
        for lane in range(LANES):
            result[0, column, lane] = area[lane] / (2 * true[lane] * false[lane])
            result[1, column, lane] = precision[lane] / true[lane] if false[lane] else np.nan
    return result
