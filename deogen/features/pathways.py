"""The pathways that each protein takes part in, and how sensitive training finds them."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Literal

import numpy as np
from numpy.typing import NDArray

from deogen.features.feature import Feature, Finding
from deogen.features.genes import join_symbols, shipped_genes
from deogen.features.layers import (
    Arrays,
    downloaded_arrays,
    pack_texts,
    shipped_arrays,
    shipped_tables,
    unpack_texts,
)
from deogen.variants.proteome import human_proteome

if TYPE_CHECKING:
    import pandas as pd

PATHWAYS = shipped_tables("pathways", "reactome")


@dataclass(frozen=True)
class Pathways:
    """Protein `i` is in the pathways `members[offsets[i]:offsets[i + 1]]`, indexes into `ids`."""

    ids: list[str]
    offsets: NDArray[np.int64]
    members: NDArray[np.int32]


@cache
def pathways(source: Literal["reactome", "consensuspathdb"]) -> Pathways:
    """Reactome's lowest-level pathways, which ship, or ConsensusPathDB's, which are downloaded."""
    arrays = (
        shipped_arrays(source) if source == "reactome" else downloaded_arrays(source, _by_symbol)
    )
    return Pathways(
        unpack_texts(arrays["ids"]),
        np.concatenate([[0], arrays["counts"].cumsum(dtype=np.int64)]),
        arrays["members"].astype(np.int32),
    )


def pathway_arrays(memberships: Iterable[tuple[int, str]]) -> Arrays:
    """The stored form of (protein index, pathway id) pairs."""
    pairs = sorted(set(memberships))
    ids, members = np.unique([pathway for _, pathway in pairs], return_inverse=True)
    counts = np.bincount([protein for protein, _ in pairs], minlength=len(human_proteome()))
    return {
        "ids": pack_texts(ids.tolist()),
        "counts": counts.astype(np.uint16),
        "members": members.astype(np.uint16),
    }


def _by_symbol(table: "pd.DataFrame") -> Arrays:
    joined = join_symbols(table.symbol, shipped_genes())
    return pathway_arrays(
        (protein, pathway)
        for pathway, symbol in table[["pathway", "symbol"]].values
        for protein in joined.get(symbol, ())
    )


FEATURES = (
    Feature(
        "PA",
        "Pathway sensitivity",
        "log-odds",
        "How often training variants in this gene's pathways are harmful.",
        None,
        direction=1,
        scope="gene",
        missing="The gene is in no pathway on record.",
        layers=(PATHWAYS,),
        findings=(
            Finding(
                "Training variants in the pathways of {gene} tend to be harmful.", 1, above=0.2
            ),
            Finding(
                "Training variants in the pathways of {gene} tend to be harmless.", -1, below=-0.7
            ),
        ),
    ),
)
