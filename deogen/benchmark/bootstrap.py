"""Spearman's correlation and the two AUCs of many resamples, without sorting any of them.

A resample is the original rows with weights. So each predictor is sorted once, and one walk along
its order serves `LANES` resamples side by side, in the processor's vector registers.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from deogen.compiled import kernel

LANES = 64


def draws(sizes: Sequence[int], count: int, random: np.random.Generator) -> Iterator[np.ndarray]:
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
    scores: NDArray[np.float64], truth: NDArray[np.float64], count: int, random: np.random.Generator
) -> NDArray[np.float64]:
    """(count, predictors) from (rows, predictors); NaN where a resample is constant."""
    orders, ends = _sorted(np.column_stack([truth, scores]))
    blocks = [
        _spearman(_weights(block), orders, ends) for block in draws([len(truth)], count, random)
    ]
    return np.hstack(blocks).T[:count]


def resampled_aucs(
    scores: NDArray[np.float64],
    pathogenic: NDArray[np.bool_],
    count: int,
    random: np.random.Generator,
) -> NDArray[np.float64]:
    """(2, count, predictors): ROC AUC and average precision, with each class drawn from itself."""
    orders, ends = _sorted(-np.concatenate([scores[pathogenic], scores[~pathogenic]]))
    sizes = int(pathogenic.sum()), int((~pathogenic).sum())
    blocks = [
        _aucs(_weights(block), orders, ends, sizes[0]) for block in draws(sizes, count, random)
    ]
    return np.concatenate(blocks, axis=2).transpose(0, 2, 1)[:, :count]


def _sorted(values: np.ndarray) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
    """For each column, its rows in ascending order, and which of them end a run of ties."""
    columns = np.ascontiguousarray(values.T)
    orders = columns.argsort(axis=1)
    ascending = np.take_along_axis(columns, orders, axis=1)
    ends = np.ones(columns.shape, bool)
    ends[:, :-1] = ascending[:, 1:] != ascending[:, :-1]
    return orders, ends


@kernel()
def _weights(block: NDArray[np.int32]) -> NDArray[np.uint8]:
    # A byte is enough: the chance that one row is drawn 256 times is below 1e-500.
    weights = np.zeros((block.shape[1], LANES), np.uint8)
    for lane in range(LANES):
        for row in block[lane]:
            weights[row, lane] += 1
    return weights


@kernel(error_model="numpy")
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


@kernel(error_model="numpy")
def _aucs(weights: np.ndarray, orders: np.ndarray, ends: np.ndarray, positives: int) -> np.ndarray:
    """The first `positives` rows are pathogenic, and `orders` start at the highest score."""
    negatives = len(weights) - positives
    result = np.empty((2, len(orders), LANES))
    for column in range(len(orders)):
        # Of each class, those called so far, and those called before the present run of ties.
        true, false = np.zeros(LANES), np.zeros(LANES)
        true_before, false_before = np.zeros(LANES), np.zeros(LANES)
        area, precision = np.zeros(LANES), np.zeros(LANES)
        for place in range(len(weights)):
            row = orders[column, place]
            if row < positives:
                for lane in range(LANES):
                    true[lane] += weights[row, lane]
            else:
                for lane in range(LANES):
                    false[lane] += weights[row, lane]
            if ends[column, place]:
                for lane in range(LANES):
                    area[lane] += (false[lane] - false_before[lane]) * (
                        true[lane] + true_before[lane]
                    )
                    called = max(true[lane] + false[lane], 1.0)
                    precision[lane] += (true[lane] - true_before[lane]) * true[lane] / called
                    true_before[lane], false_before[lane] = true[lane], false[lane]
        for lane in range(LANES):
            result[0, column, lane] = area[lane] / (2 * positives * negatives)
            result[1, column, lane] = precision[lane] / positives
    return result
