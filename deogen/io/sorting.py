"""Sorting a stream of tables in little memory, by way of buckets in a temporary file."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from deogen.io.arrays import number_array

_BUCKETS_PER_UNIT = 100
_KEY = "\0key"
_ROWS_OUT = 20_000


def sorted_tables(keyed: Iterable[tuple[pa.Table, NDArray[np.float64]]]) -> Iterator[pa.Table]:
    """The rows by rising key, and otherwise in their order. Keys lie within a few units."""
    with TemporaryDirectory(prefix="deogen-") as folder:
        path = str(Path(folder) / "buckets.arrow")
        buckets = _spill(keyed, path)
        with pa.OSFile(path) as file:
            reader = pa.ipc.open_file(file)
            yield pa.Table.from_batches([], reader.schema).drop_columns(_KEY)
            for _, pieces in sorted(buckets.items()):
                numbers, lows, highs = zip(*pieces, strict=True)
                # Rows of one key, such as all that are unscored, need not be held together.
                for group in [[n] for n in numbers] if min(lows) == max(highs) else [numbers]:
                    table = pa.Table.from_batches(map(reader.get_batch, group))
                    table = table.take(pc.sort_indices(table[_KEY])).drop_columns(_KEY)
                    yield from (table.slice(i, _ROWS_OUT) for i in range(0, len(table), _ROWS_OUT))


def _spill(
    keyed: Iterable[tuple[pa.Table, NDArray[np.float64]]], path: str
) -> dict[int, list[tuple[int, float, float]]]:
    """For each bucket: the number of each of its pieces in the file, and their range of keys."""
    buckets, count, writer = defaultdict(list), 0, None
    for table, keys in keyed:
        order = np.argsort(keys, kind="stable")
        table = table.append_column(_KEY, number_array(keys)).take(number_array(order))
        writer = writer or pa.ipc.new_file(path, table.schema)
        keys = keys[order]
        found, starts = np.unique((keys * _BUCKETS_PER_UNIT).astype(int), return_index=True)
        for bucket, (start, end) in zip(found, pairwise([*starts, len(keys)]), strict=True):
            writer.write_batch(table.combine_chunks().slice(start, end - start).to_batches()[0])
            buckets[bucket].append((count, keys[start], keys[end - 1]))
            count += 1
    assert writer, "even an empty input gives one table"
    writer.close()
    return buckets
