"""Results as pandas DataFrames."""

from collections.abc import Iterable

import pandas as pd
import pyarrow as pa

from deogen.prediction.batch import predict_source, renamed
from deogen.prediction.setup import Setup
from deogen.prediction.table import flat
from deogen.variants.readers.columns import Layout
from deogen.variants.readers.contents import SAMPLE_ROWS
from deogen.variants.readers.records import Reading, Source
from deogen.variants.readers.sheets import cell_text

_NULLABLE = {pa.bool_(): pd.BooleanDtype(), pa.int32(): pd.Int32Dtype()}


def as_frame(tables: Iterable[pa.Table]) -> pd.DataFrame:
    return flat(pa.concat_tables(tables)).to_pandas(types_mapper=_NULLABLE.get)


def _source(setup: Setup, frame: pd.DataFrame, reading: Reading) -> Source:
    """An index with a name, such as `gene`, is read as a column."""
    named = [level for level, name in enumerate(frame.index.names) if name is not None]
    frame = frame.reset_index(named, allow_duplicates=True) if named else frame
    header = [str(name) for name in frame.columns]
    cells = frame.astype(object).where(frame.notna(), None).to_numpy().tolist()
    rows = [[cell_text(value) for value in row] for row in cells]
    layout = Layout(header, rows[:SAMPLE_ROWS], reading, implied=setup.resolver.protein is not None)
    return Source([], map(layout.record, rows), from_assay=layout.from_assay)


def predict_frame(
    setup: Setup, frame: pd.DataFrame, reading: Reading, explain: bool
) -> pd.DataFrame:
    """The user's frame, with its own index and types, and the results beside it."""
    header = [str(name) for name in frame.columns]
    source = Source([], iter(())) if len(frame) == 0 else _source(setup, frame, reading)
    ours = pa.concat_tables(predict_source(setup, source, explain=explain))
    names = [
        own if new == name else new
        for own, name, new in zip(frame.columns, header, renamed(header, ours), strict=True)
    ]
    results = as_frame([ours]).set_axis(frame.index)
    return pd.concat([frame.set_axis(names, axis="columns"), results], axis="columns")
