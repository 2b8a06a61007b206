"""One value per gene: intolerance, constraint, recessiveness and essentiality."""

from collections.abc import Iterable
from functools import cache
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from deogen.features.context.store import Arrays, downloaded_arrays, shipped_arrays
from deogen.features.context.symbols import join_symbols, shipped_genes
from deogen.variants.proteome import human_proteome

if TYPE_CHECKING:
    import pandas as pd

SHIPPED = ("rvis", "essential", "mis_z", "oe_mis", "loeuf", "pli", "gnomad_prec", "syn_z")
DOWNLOADED = ("gdi", "prec")


@cache
def gene_values(name: str) -> NDArray[np.float32]:
    """A value for each protein index, NaN where the source has none."""
    if name in DOWNLOADED:
        values = downloaded_arrays(name, _by_symbol)["values"]
    elif name in SHIPPED:
        values = shipped_arrays("genes", name)[name]
    else:
        raise KeyError(name)
    values.flags.writeable = False
    return values


def by_protein(proteins: Iterable[tuple[int, ...]], values: Iterable[float]) -> NDArray[np.float32]:
    """Spread rows over their proteins. A protein that several genes encode takes their mean."""
    total, count = np.zeros((2, len(human_proteome())))
    for indexes, value in zip(proteins, values, strict=True):
        for index in indexes if np.isfinite(value) else ():
            total[index] += value
            count[index] += 1
    return (total / np.where(count, count, np.nan)).astype(np.float32)


def _by_symbol(table: "pd.DataFrame") -> Arrays:
    joined = join_symbols(table.symbol, shipped_genes())
    return {"values": by_protein((joined.get(symbol, ()) for symbol in table.symbol), table.value)}
