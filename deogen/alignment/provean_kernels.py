"""The change in semi-global alignment score for every substitution of a query, exactly.

Rows of the tables follow the subject and columns the query. A forward table scores prefixes and a
backward table suffixes, so a mutant's best alignment is the best sum of a prefix, the mutant
residue paired or left in a gap, and a suffix.

The backward table is filled once, keeping only checkpoint rows. Between checkpoints both tables
are then filled only across the columns where a nearly optimal alignment can pass.

Every residue consumed earns one extra point. That adds a constant to all alignments and makes gap
extension free, so the gaps along a row are a running maximum.

The boundary before query residue `i` is forward column `i + 1`, and the boundary after it is the
mirror image of that column in the backward table.
"""

# mypy does not know that numba supplies an intrinsic's first argument.
# mypy: allow-untyped-defs, disable-error-code="call-arg,var-annotated"
import math
import operator
from collections.abc import Callable, Iterable

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, models, overload, register_model
from numpy.typing import NDArray

from deogen.compiled import aligned_zeros, kernel
from deogen.variants.chemistry import BLOSUM62
from deogen.variants.residues import AMINO_ACIDS, UNKNOWN

# Sixteen int32 side by side, which LLVM maps to whatever SIMD the CPU has. numba vectorises plain
# loops, but not the running maximum that a row of an alignment needs.
LANES = 16
_VECTOR = ir.VectorType(ir.IntType(32), LANES)


class _Lanes(types.Type):
    def __init__(self) -> None:
        super().__init__("Lanes")


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager, numba_type):
        super().__init__(manager, numba_type, _VECTOR)


_lanes = _Lanes()


def _address(context, builder, signature, arguments):
    array_type, index_type = signature.args[:2]
    array = context.make_array(array_type)(context, builder, arguments[0])
    index = [
        context.cast(builder, value, value_type, types.intp)
        for value, value_type in zip(
            cgutils.unpack_tuple(builder, arguments[1]), index_type, strict=True
        )
    ]
    first = cgutils.get_item_pointer(context, builder, array_type, array, index)
    return builder.bitcast(
        first, ir.VectorType(ir.IntType(array_type.dtype.bitwidth), LANES).as_pointer()
    )


@intrinsic
def load(_typing, array, index):
    """The lanes that start at an index tuple of an int8 or int32 array. Bounds are not checked."""

    def emit(context, builder, signature, arguments):
        values = builder.load(_address(context, builder, signature, arguments), align=1)
        return builder.sext(values, _VECTOR)

    return _lanes(array, index), emit


@intrinsic
def store(_typing, array, index, _values):
    def emit(context, builder, signature, arguments):
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=4)

    return types.void(array, index, _lanes), emit


def _shuffle(builder, first, second, order: Iterable[int]):
    return builder.shuffle_vector(first, second, ir.Constant(_VECTOR, list(order)))


@intrinsic
def repeated(_typing, _number):
    def emit(_context, builder, _signature, arguments):
        first = builder.insert_element(_VECTOR(None), arguments[0], ir.IntType(32)(0))
        return _shuffle(builder, first, first, [0] * LANES)

    return _lanes(types.int32), emit


def _unary(emit: Callable) -> Callable:
    @intrinsic
    def apply(_typing, _values):
        return _lanes(_lanes), lambda _context, builder, _signature, values: emit(builder, *values)

    return apply


def _binary(emit: Callable) -> Callable:
    @intrinsic
    def apply(_typing, _first, _second):
        signature = _lanes(_lanes, _lanes)
        return signature, lambda _context, builder, _signature, values: emit(builder, *values)

    return apply


def _maximum(builder, first, second):
    return builder.select(builder.icmp_signed(">", first, second), first, second)


def _running_maximum(builder, values):
    for step in (1, 2, 4, 8):
        ends_of_left_halves = [
            lane // step * step - 1 if lane & step else lane for lane in range(LANES)
        ]
        values = _maximum(builder, values, _shuffle(builder, values, values, ends_of_left_halves))
    return values


def _overload_operator(symbol: Callable, emit: Callable) -> None:
    apply = _binary(emit)

    @overload(symbol)
    def _(first, second):
        return (lambda first, second: apply(first, second)) if first == second == _lanes else None


maximum = _binary(_maximum)
running_maximum = _unary(_running_maximum)
last_repeated = _unary(lambda builder, x: _shuffle(builder, x, x, [LANES - 1] * LANES))
mirrored = _unary(lambda builder, x: _shuffle(builder, x, x, reversed(range(LANES))))
# The last lane of the first argument, then all but the last of the second.
shifted = _binary(lambda builder, x, y: _shuffle(builder, x, y, range(LANES - 1, 2 * LANES - 1)))
_overload_operator(operator.add, ir.IRBuilder.add)
_overload_operator(operator.sub, ir.IRBuilder.sub)
_overload_operator(operator.mul, ir.IRBuilder.mul)


Table = NDArray[np.int32]
Codes = NDArray[np.uint8]

# BLOSUM62 and a gap of length k at 10 + (k - 1), with the extra point for each residue.
_PAIR = BLOSUM62.astype(np.int32) + 2
_OPEN = 9
_FREE_END = -1

_BEST_PAIR = _PAIR.max(axis=1)
# A substitution moves any two alignments apart by at most twice the range of the matrix, and an
# alignment that is cut inside a gap pays for opening it twice.
_SLACK = 2 * int(np.ptp(_PAIR)) + _OPEN
_IMPOSSIBLE = -(2**28)
_MUTANTS = len(AMINO_ACIDS)

# Planes of a row: the best score, the best that ends in a gap down the column, the best so far.
_BEST, _DOWN, _ALONG = range(3)
# After its row for each subject residue, a profile has the cost of opening a gap down each column,
# and the table of joined scores has the score with the query residue in a gap.
_OPENING = _UNPAIRED = UNKNOWN + 1


class DeltaScorer:
    """Sums deltas of one query over subjects, in memory of order length x sqrt(longest subject)."""

    def __init__(self, query: Codes, longest_subject: int) -> None:
        self._length = len(query)
        width = _whole_lanes.py_func(len(query) + 2)
        block = max(math.isqrt(longest_subject), 16)
        self._profiles = np.zeros((2, _OPENING + 1, width), np.int8)
        self._edges = np.full((2, 3, width), _IMPOSSIBLE, np.int32)
        for side, (residues, first) in enumerate(
            [(query, 1), (query[::-1], width - 1 - len(query))]
        ):
            last = first + len(query)
            self._profiles[side, :_OPENING, first + 1 : last + 1] = _PAIR[:, residues]
            self._profiles[side, _OPENING] = _OPEN
            self._profiles[side, _OPENING, [first, last]] = _FREE_END
            self._edges[side, [_BEST, _ALONG], first : last + 1] = np.arange(len(query) + 1)
        self._checkpoints = aligned_zeros(np.int32, longest_subject // block + 2, 3, width)
        self._blocks = aligned_zeros(np.int32, 2, block + 1, 3, width)
        self._joined = aligned_zeros(np.int32, _UNPAIRED + 1, width)
        self._weights = aligned_zeros(np.int32, width)
        self._totals = aligned_zeros(np.int32, _MUTANTS, width)

    def total(self, subjects: Iterable[tuple[Codes, NDArray[np.integer]]]) -> Table:
        """The (20, length) sum of deltas over subjects, each with a weight for every position."""
        residues = slice(1, self._length + 1)
        self._totals[:] = 0
        for subject, weights in subjects:
            self._weights[residues] = weights
            optimum = _join_tables(
                np.array(subject, np.uint8),
                self._length,
                self._profiles,
                self._edges,
                self._checkpoints,
                self._blocks,
                self._joined,
            )
            _add_deltas(self._joined, optimum, self._weights, self._totals)
        return self._totals[:, residues].copy()


@kernel()
def _whole_lanes(columns: int) -> int:
    return (columns + LANES - 1) // LANES * LANES


@kernel()
def _fill(table: Table, profile: NDArray[np.int8], subject: Codes, start: int, stop: int) -> None:
    """Fill from row 0, overwriting the last row if rows run out. Column 0 stands for `start`."""
    last = len(table) - 1
    for row in range(len(subject)):
        source, target, residue = min(row, last), min(row + 1, last), subject[row]
        kept = row + 1 < last or row + 1 == len(subject)
        previous = carried = repeated(_IMPOSSIBLE)
        for column in range(0, stop - start, LANES):
            above = load(table, (source, _BEST, column))
            opened = above - load(profile, (_OPENING, start + column))
            down = maximum(load(table, (source, _DOWN, column)), opened)
            best = maximum(
                shifted(previous, above) + load(profile, (residue, start + column)), down
            )
            running = running_maximum(best)
            along = maximum(running, carried)
            store(table, (target, _BEST, column), maximum(best, along - repeated(_OPEN)))
            store(table, (target, _DOWN, column), down)
            if kept:
                store(table, (target, _ALONG, column), along)
            previous, carried = above, maximum(carried, last_repeated(running))


@kernel()
def _begin(table: Table, rows: Table, row: int, start: int, stop: int, width: int) -> None:
    """Make columns `start:stop` of a row the table's first, and pad them to `width`."""
    for plane in range(3):
        for column in range(0, stop - start, LANES):
            store(table, (0, plane, column), load(rows, (row, plane, start + column)))
        for column in range(stop - start, width, LANES):
            store(table, (0, plane, column), repeated(_IMPOSSIBLE))


@kernel()
def _join_block(
    forward: Table, backward: Table, subject: Codes, start: int, stop: int, joined: Table
) -> None:
    for row in range(len(subject)):
        after, residue = len(subject) - 1 - row, subject[row]
        for column in range(0, stop - start, LANES):
            mirror, place = stop - start - LANES - column, start + column
            paired = load(forward, (row, _BEST, column)) + mirrored(
                load(backward, (after, _BEST, mirror))
            )
            unpaired = load(forward, (row + 1, _ALONG, column)) + mirrored(
                load(backward, (after, _ALONG, mirror)) - repeated(_OPEN)
            )
            store(joined, (residue, place), maximum(load(joined, (residue, place)), paired))
            store(joined, (_UNPAIRED, place), maximum(load(joined, (_UNPAIRED, place)), unpaired))


@kernel()
def _join_tables(
    subject: Codes,
    length: int,
    profiles: NDArray[np.int8],
    edges: Table,
    checkpoints: Table,
    blocks: Table,
    joined: Table,
) -> int:
    """Return the wild type's score, and set `joined[r, i + 1]` to the best score of all but query
    residue `i` when that faces subject residue `r`. Scores that no mutant can use may be too low.
    """
    forward, backward = blocks[0], blocks[1]
    block, width = len(forward) - 1, joined.shape[1]
    count = (len(subject) + block - 1) // block
    reverse = subject[::-1].copy()

    _begin(checkpoints, edges, 1, 0, width, width)
    for done in range(count):
        remaining = len(subject) - (count - 1 - done) * block
        residues = reverse[max(remaining - block, 0) : remaining]
        _fill(checkpoints[done : done + 2], profiles[1], residues, 0, width)

    joined[:] = _IMPOSSIBLE
    optimum = _IMPOSSIBLE
    for skipped in range(length, -1, -1):
        joined[_UNPAIRED, skipped + 1] = optimum
        optimum = max(optimum, skipped + checkpoints[count, _BEST, width - 1 - skipped])
    floor = optimum - _SLACK

    start, stop, filled = 0, width, 0
    _begin(forward, edges, 0, 0, width, width)
    first, last = _live_columns(forward[0, _BEST], 0, length + 2, checkpoints[count, _BEST], floor)
    for done in range(count):
        residues = subject[done * block : (done + 1) * block]
        suffixes = checkpoints[count - 1 - done, _BEST]
        ceiling = forward[filled, _ALONG, last - start] + _OPEN
        for residue in residues:
            ceiling += _BEST_PAIR[residue]
        reach = last + 1
        while reach <= length + 1 and ceiling + suffixes[width - reach] >= floor:
            reach += 1

        moved = first // LANES * LANES - start
        stop = _whole_lanes(reach)
        _begin(
            forward, forward, filled, moved, _whole_lanes(last + 1) - start, stop - start - moved
        )
        start, filled = start + moved, len(residues)
        _fill(forward, profiles[0], residues, start, stop)

        first, last = _live_columns(forward[filled, _BEST], start, reach, suffixes, floor)
        stop = _whole_lanes(last + 1)
        remaining = len(subject) - done * block
        _begin(backward, checkpoints, count - 1 - done, width - stop, width - start, 0)
        _fill(
            backward,
            profiles[1],
            reverse[remaining - filled : remaining],
            width - stop,
            width - start,
        )
        _join_block(forward, backward, residues, start, stop, joined)

    ended = _IMPOSSIBLE
    for column in range(first, length + 1):
        if column <= last:
            ended = max(ended, forward[filled, _BEST, column - start] + length + 1 - column)
        joined[_UNPAIRED, column] = max(joined[_UNPAIRED, column], ended)
    return optimum


@kernel()
def _live_columns(
    prefixes: Table, start: int, stop: int, suffixes: Table, floor: int
) -> tuple[int, int]:
    """The first and last forward column of a row through which an alignment reaches `floor`."""
    first, last, width = max(start, 1), stop - 1, len(suffixes)
    while prefixes[first - start] + suffixes[width - first] < floor:
        first += 1
    while prefixes[last - start] + suffixes[width - last] < floor:
        last -= 1
    return first, last


@kernel()
def _add_deltas(joined: Table, optimum: int, weights: Table, totals: Table) -> None:
    for column in range(0, len(weights), LANES):
        for mutant in range(_MUTANTS):
            best = load(joined, (_UNPAIRED, column))
            for residue in range(_UNPAIRED):
                best = maximum(
                    best, load(joined, (residue, column)) + repeated(_PAIR[mutant, residue])
                )
            delta = (best - repeated(optimum)) * load(weights, (column,))
            store(totals, (mutant, column), load(totals, (mutant, column)) + delta)
