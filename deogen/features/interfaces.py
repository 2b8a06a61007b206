"""Residues in protein-protein interfaces, from Interactome INSIDER (Meyer et al. 2018)."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from deogen.features.feature import YES_OR_NO, Feature, Finding
from deogen.features.genes import GENE_TABLES, join_symbols, shipped_genes
from deogen.features.layers import Arrays, Layer, downloaded_arrays
from deogen.features.sites import Sites
from deogen.variants.proteome import human_proteome
from deogen.variants.substitution import Variants


def interface_at(variants: Variants) -> NDArray[np.float32]:
    """1 in an interface, 0 outside, NaN where the source has nothing usable for the protein."""
    arrays, residue = _interfaces(), variants.residue
    inside = arrays["bits"][residue >> 3] >> (residue & 7).astype(np.uint8) & 1
    return np.where(arrays["covered"][variants.protein], inside, np.float32("nan"))


@cache
def _interfaces() -> Arrays:
    return downloaded_arrays("insider", _as_bits)


def _as_bits(runs_of: dict[str, set[tuple[int, int]]]) -> Arrays:
    proteome, joined = human_proteome(), join_symbols(runs_of, shipped_genes())
    inside, covered = np.zeros(len(proteome.residues), bool), np.zeros(len(proteome), bool)
    for name, runs in runs_of.items():
        proteins = (proteome.index_of[name],) if name in proteome.index_of else joined.get(name, ())
        # Residue numbers mean nothing for a gene of several proteins, or on a longer sequence.
        if len(proteins) != 1 or any(last > proteome.lengths[proteins[0]] for _, last in runs):
            continue
        covered[proteins[0]] = True
        offset = int(proteome.offsets[proteins[0]])
        for first, last in runs:
            inside[offset + first - 1 : offset + last] = True
    return {"bits": np.packbits(inside, bitorder="little"), "covered": covered}


def _interface(sites: Sites) -> np.ndarray:
    if sites.own_domains is not None:
        return np.full(len(sites.variants), np.nan)
    return interface_at(sites.variants)


FEATURES = (
    Feature(
        "IN",
        "Interaction interface",
        YES_OR_NO,
        "Whether the position lies where this protein binds another.",
        _interface,
        direction=1,
        scope="position",
        missing="No interfaces are on record for this protein.",
        layers=(GENE_TABLES, Layer("insider")),
        findings=(
            Finding(
                "The residue lies in a known or predicted interface with another protein.",
                1,
                above=0.5,
            ),
            Finding("The residue lies in no known interface with another protein.", -1, below=0.5),
        ),
    ),
)
