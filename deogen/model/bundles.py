"""Walking the substitutions of one position down the trees together, as a bundle.

They share two thirds of their features, so 19 rows reach about five leaves of a tree. And a split
on the gene sends a whole scan one way, without a look at any row.
"""
# mypy does not know that numba supplies an intrinsic's first argument.
# mypy: disable-error-code="call-arg", allow-untyped-defs

import numpy as np
from llvmlite import ir
from numba.core import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from deogen.compiled import aligned_zeros, kernel
from deogen.model.trees import Trees, columns_of, fetch_tree

LANES = 20  # the 19 changes of a position, rounded up to whole vectors of four

_FLOATS, _DOUBLES = ir.VectorType(ir.FloatType(), LANES), ir.VectorType(ir.DoubleType(), LANES)
_MASK = ir.IntType(LANES)

# A part is those rows of a bundle that reach a node: the bundle's number, above a bit a row.
_BUNDLE_SHIFT, _ROW_BITS = np.uint64(32), np.uint64(2**32 - 1)
_ONE = np.uint64(1)  # Unsigned indexes spare numba its check for negative ones.
_SHARED = -1

_fetch_tree = kernel()(fetch_tree)


def walk_bundles(
    trees: Trees,
    depth: int,
    inputs: NDArray[np.float32],
    total_of_column: NDArray[np.uint16],
    run_starts: NDArray[np.intp],
) -> NDArray[np.float64]:
    """What `walk_rows` gives, to the last bit, and sooner if the rows of each run are alike."""
    rows = np.arange(len(inputs))
    lane = (rows - run_starts.repeat(np.diff(run_starts, append=len(rows)))) % LANES
    starts = np.flatnonzero(lane == 0)
    sizes, count = np.diff(starts, append=len(rows)), len(starts)

    features = inputs.T
    bits = features.view(np.uint32)
    varies = ((bits[:, 1:] != bits[:, :-1]) & (lane[1:] > 0)).any(1)
    # Spare lanes repeat the last row, so that they widen no column's range.
    row_in_lane = starts[:, None] + np.minimum(np.arange(LANES), sizes[:, None] - 1)
    own = columns_of(features[varies].take(row_in_lane, axis=1))
    shared = columns_of(features.take(starts, axis=1))
    varying = varies.repeat(2)
    lows, highs = shared.min(1), shared.max(1)
    lows[varying], highs[varying] = own.min((1, 2)), own.max((1, 2))

    totals = aligned_zeros(np.float64, 1 + int(total_of_column.max(initial=0)), count, LANES)
    _walk(
        *trees,
        total_of_column,
        (lows, highs, shared, np.where(varying, varying.cumsum() - 1, _SHARED), own),
        ((np.arange(count) << int(_BUNDLE_SHIFT)) + (1 << sizes) - 1).astype(np.uint64),
        np.empty((depth + 1) * count, np.uint64),
        np.empty((depth + 1, 4), np.uint64),
        totals,
    )
    places = np.arange(count).repeat(sizes) * LANES + lane
    return totals.reshape(len(totals), -1).take(places, axis=1)


@kernel()
def _walk(
    roots: np.ndarray,
    splits_before: np.ndarray,
    columns: np.ndarray,
    thresholds: np.ndarray,
    children: np.ndarray,
    values: np.ndarray,
    total_of_column: np.ndarray,
    inputs: tuple[np.ndarray, ...],
    whole_bundles: np.ndarray,
    parts: np.ndarray,
    waiting: np.ndarray,
    totals: np.ndarray,
) -> float:
    """Depth first. The parts at a node are `parts[first:end]`, after those of nodes that wait."""
    lows, highs, shared, place_in_own, own = inputs
    count, explain = np.uint64(len(whole_bundles)), len(total_of_column) > 0
    arrays, fetched = (splits_before, columns, thresholds, children, values), 0.0
    for tree, root in enumerate(roots):
        fetched += _fetch_tree(arrays, tree, explain)
        for bundle in range(count):
            parts[bundle] = whole_bundles[bundle]
        node = parent = np.uint64(root)
        first, end, n_waiting = np.uint64(0), count, 0
        while True:
            if explain and node != root:
                total = total_of_column[columns[parent]]
                _add(totals, total * count, parts, first, end, values[node] - values[parent])
            if node >= len(columns):
                _add(totals, np.uint64(0), parts, first, end, values[node])
                if not n_waiting:
                    break
                n_waiting -= 1
                node, parent = waiting[n_waiting, 0], waiting[n_waiting, 1]
                first, end = waiting[n_waiting, 2], waiting[n_waiting, 3]
                continue

            parent, column, threshold = node, columns[node], thresholds[node]
            left, right = np.uint64(children[node + node]), np.uint64(children[node + node + _ONE])
            if lows[column] > threshold or highs[column] <= threshold:
                node = right if lows[column] > threshold else left
                continue

            # Parts that go right stay in place, and those that go left are put after them.
            right_end, left_end = first, end
            if place_in_own[column] == _SHARED:
                for index in range(first, end):
                    parts[right_end] = parts[left_end] = part = parts[index]
                    goes_right = np.uint64(shared[column, part >> _BUNDLE_SHIFT] > threshold)
                    right_end, left_end = right_end + goes_right, left_end + _ONE - goes_right
            else:
                offset = np.uint64(place_in_own[column]) * count
                for index in range(first, end):
                    part = parts[index]
                    above = part & lanes_above(own, offset + (part >> _BUNDLE_SHIFT), threshold)
                    parts[right_end], parts[left_end] = part & ~_ROW_BITS | above, part ^ above
                    right_end += np.uint64(above != 0)
                    left_end += np.uint64(above != part & _ROW_BITS)
            if left_end == end:
                node = right
                continue
            waiting[n_waiting, 0], waiting[n_waiting, 1] = right, parent
            waiting[n_waiting, 2], waiting[n_waiting, 3] = first, right_end
            n_waiting += int(right_end > first)
            node, first, end = left, end, left_end
    return fetched


@kernel(inline="always")
def _add(
    totals: np.ndarray, offset: int, parts: np.ndarray, first: int, end: int, amount: float
) -> None:
    for index in range(first, end):
        add_to_lanes(totals, offset + (parts[index] >> _BUNDLE_SHIFT), parts[index], amount)


# Comparing and adding a bundle's rows at once. LLVM picks the processor's vector instructions.


def _address(context, builder, signature, arguments, vector):
    """Of bundle `arguments[1]` in a C-contiguous array whose last axis is the lanes."""
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    first = builder.gep(data, [builder.mul(arguments[1], arguments[1].type(LANES))])
    return builder.bitcast(first, vector.as_pointer())


def _repeated(builder, value, vector):
    first = builder.insert_element(vector(None), value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))


@intrinsic
def lanes_above(_typing, array, _bundle, _threshold):
    """One bit for each lane of a float32 bundle: whether it exceeds the threshold."""

    def emit(context, builder, signature, arguments):
        values = builder.load(_address(context, builder, signature, arguments, _FLOATS), align=4)
        above = builder.fcmp_ordered(">", values, _repeated(builder, arguments[2], _FLOATS))
        return builder.zext(builder.bitcast(above, _MASK), ir.IntType(64))

    return types.uint64(array, types.uint64, types.float32), emit


@intrinsic
def add_to_lanes(_typing, array, _bundle, _bits, _amount):
    """Add to those lanes of a float64 bundle whose bit is set."""

    def emit(context, builder, signature, arguments):
        address = _address(context, builder, signature, arguments, _DOUBLES)
        before = builder.load(address, align=8)
        after = builder.fadd(before, _repeated(builder, arguments[3], _DOUBLES))
        bits = builder.trunc(arguments[2], _MASK)
        chosen = builder.bitcast(bits, ir.VectorType(ir.IntType(1), LANES))
        builder.store(builder.select(chosen, after, before), address, align=8)

    return types.void(array, types.uint64, types.uint64, types.float64), emit
