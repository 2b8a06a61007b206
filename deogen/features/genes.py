"""Features of the gene: intolerance, constraint, recessiveness and essentiality.

None is the variant's own frequency. Old tables name genes by symbols, which HGNC joins to proteins.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from deogen.features.feature import YES_OR_NO, Feature, Finding
from deogen.features.layers import (
    Arrays,
    Layer,
    downloaded_arrays,
    shipped_arrays,
    shipped_tables,
    unpack_texts,
)
from deogen.features.sites import Sites, by_protein
from deogen.variants.proteome import human_proteome

if TYPE_CHECKING:
    import pandas as pd

GENE_TABLES = shipped_tables("gene tables", "genes", "symbols")
_DOWNLOADED = ("gdi", "prec")
_NOT_IN_GNOMAD = "gnomAD has no constraint for the gene."


@cache
def gene_values(name: str) -> NDArray[np.float32]:
    """A value for each protein index, NaN where the source has none."""
    if name in _DOWNLOADED:
        values = downloaded_arrays(name, _by_symbol)["values"]
    else:
        values = shipped_arrays("genes", name)[name]
    values.flags.writeable = False
    return values


def mean_by_protein(
    proteins: Iterable[tuple[int, ...]], values: Iterable[float]
) -> NDArray[np.float32]:
    """Spread rows over their proteins. A protein that several genes encode takes their mean."""
    total, count = np.zeros((2, len(human_proteome())))
    for indexes, value in zip(proteins, values, strict=True):
        for index in indexes if np.isfinite(value) else ():
            total[index] += value
            count[index] += 1
    return (total / np.where(count, count, np.nan)).astype(np.float32)


def _by_symbol(table: "pd.DataFrame") -> Arrays:
    joined = join_symbols(table.symbol, shipped_genes())
    return {
        "values": mean_by_protein((joined.get(symbol, ()) for symbol in table.symbol), table.value)
    }


class Gene(NamedTuple):
    symbol: str
    previous: tuple[str, ...]
    proteins: tuple[int, ...]  # indexes into the proteome

    def as_line(self) -> str:
        return f"{self.symbol}\t{' '.join(self.previous)}\t{' '.join(map(str, self.proteins))}"


@cache
def shipped_genes() -> list[Gene]:
    rows = (line.split("\t") for line in unpack_texts(shipped_arrays("symbols")["genes"]))
    return [
        Gene(symbol, tuple(previous.split()), tuple(map(int, proteins.split())))
        for symbol, previous, proteins in rows
    ]


def join_symbols(symbols: Iterable[str], genes: list[Gene]) -> dict[str, tuple[int, ...]]:
    """The proteins of each of one table's symbols that names a single gene.

    HGNC reuses symbols, and a table lists a gene once. So a gene is ruled out for a doubtful
    symbol when the table already has it under a symbol that can mean nothing else.
    """
    meanings = defaultdict(set)
    for gene in genes:
        for symbol in (gene.symbol, *gene.previous):
            meanings[symbol.upper()].add(gene)
    candidates = {symbol: meanings[symbol.upper()] for symbol in set(symbols)}
    taken = {gene for found in candidates.values() if len(found) == 1 for gene in found}

    chosen = {}
    for symbol, found in candidates.items():
        approved = {gene for gene in found if gene.symbol.upper() == symbol.upper()}
        left = found if len(found) == 1 else (approved - taken) or (found - taken) or approved
        if len(left) == 1:
            (chosen[symbol],) = left
    # A gene that is there under today's symbol takes nothing from a former one.
    current = {symbol for symbol, gene in chosen.items() if gene.symbol.upper() == symbol.upper()}
    named_today = {chosen[symbol] for symbol in current}
    return {
        symbol: gene.proteins
        for symbol, gene in chosen.items()
        if gene.proteins and (symbol in current or gene not in named_today)
    }


def _column(name: str) -> Callable[[Sites], np.ndarray]:
    return lambda sites: by_protein(gene_values(name), sites.variants.protein)


FEATURES = (
    Feature(
        "RV",
        "Gene intolerance",
        "RVIS",
        "How much functional variation the gene carries in healthy people; lower is less tolerant.",
        _column("rvis"),
        direction=-1,
        scope="gene",
        missing="The gene has no RVIS.",
        layers=(GENE_TABLES,),
        findings=(
            Finding(
                "{gene} has less common functional variation than expected (RVIS {value:.2f}).",
                1,
                below=-0.4,
            ),
            Finding(
                "{gene} has more common functional variation than expected (RVIS {value:.2f}).",
                -1,
                above=0.4,
            ),
        ),
    ),
    Feature(
        "GD",
        "Gene damage",
        "GDI",
        "How much damage the gene has accumulated in the population; disease genes carry little.",
        _column("gdi"),
        direction=-1,
        scope="gene",
        missing="The gene has no GDI.",
        layers=(GENE_TABLES, Layer("gdi")),
        findings=(
            Finding("{gene} has gathered little damage in the population.", 1, below=50),
            Finding("{gene} has gathered much damage in the population.", -1, above=2000),
        ),
    ),
    Feature(
        "RE",
        "Recessiveness",
        "P(rec)",
        "The probability that losing both copies of the gene causes disease.",
        _column("prec"),
        direction=1,
        scope="gene",
        missing="The gene has no P(rec).",
        layers=(GENE_TABLES, Layer("prec")),
        findings=(
            Finding("Losing both copies of {gene} probably causes disease.", 1, above=0.5),
            Finding("{gene} does not resemble known recessive disease genes.", -1, below=0.12),
        ),
    ),
    Feature(
        "ES",
        "Gene essentiality",
        YES_OR_NO,
        "Whether mice die without this gene.",
        _column("essential"),
        direction=1,
        scope="gene",
        missing="The gene's essentiality in mice is not on record.",
        layers=(GENE_TABLES,),
        findings=(
            Finding("{gene} is essential in mice.", 1, above=0.5),
            Finding("Mice survive without {gene}.", -1, below=0.5),
        ),
    ),
    Feature(
        "missense_ratio",
        "Missense observed / expected",
        "ratio",
        "The share of its expected missense variants that the gene has in gnomAD.",
        _column("oe_mis"),
        direction=-1,
        under="RV",
        scope="gene",
        missing=_NOT_IN_GNOMAD,
        layers=(GENE_TABLES,),
        findings=(
            Finding(
                "{gene} has only {value:.0%} of its expected missense variants in gnomAD.",
                1,
                below=0.78,
            ),
            Finding(
                "{gene} has {value:.0%} of its expected missense variants in gnomAD.", -1, above=0.9
            ),
        ),
    ),
    Feature(
        "missense_z",
        "Missense constraint",
        "z-score",
        "How significantly the gene lacks missense variants in gnomAD.",
        _column("mis_z"),
        direction=1,
        under="RV",
        scope="gene",
        missing=_NOT_IN_GNOMAD,
        layers=(GENE_TABLES,),
        findings=(
            Finding(
                "{gene} is depleted of missense variants in gnomAD (z = {value:.1f}).", 1, above=2
            ),
            Finding(
                "{gene} is not clearly depleted of missense variants in gnomAD (z = {value:z.1f}).",
                -1,
                below=1,
            ),
        ),
    ),
    Feature(
        "loeuf",
        "LOEUF",
        "ratio",
        "The upper bound on the share of its expected loss-of-function variants that the gene has.",
        _column("loeuf"),
        direction=-1,
        under="RV",
        scope="gene",
        missing=_NOT_IN_GNOMAD,
        layers=(GENE_TABLES,),
        findings=(
            Finding(
                "{gene} is depleted of loss-of-function variants (LOEUF {value:.2f}).",
                1,
                below=0.35,
            ),
            Finding(
                "{gene} is not clearly depleted of loss-of-function variants (LOEUF {value:.2f}).",
                -1,
                above=1,
            ),
        ),
    ),
    Feature(
        "pli",
        "pLI",
        "probability",
        "gnomAD's probability that the gene cannot tolerate the loss of one copy.",
        _column("pli"),
        direction=1,
        under="RV",
        scope="gene",
        missing=_NOT_IN_GNOMAD,
        layers=(GENE_TABLES,),
        findings=(
            Finding(
                "{gene} seems not to tolerate the loss of one copy (pLI {value:.2f}).", 1, above=0.9
            ),
            Finding(
                "gnomAD gives no sign that {gene} needs both copies (pLI {value:.2f}).",
                -1,
                below=0.1,
            ),
        ),
    ),
    Feature(
        "synonymous_z",
        "Synonymous constraint",
        "z-score",
        "How far the gene lacks silent variants too: a control for its mutation rate.",
        _column("syn_z"),
        under="RV",
        scope="gene",
        missing=_NOT_IN_GNOMAD,
        layers=(GENE_TABLES,),
    ),
    Feature(
        "gnomad_prec",
        "gnomAD pRec",
        "probability",
        "gnomAD's probability that the gene tolerates the loss of one copy but not of both.",
        _column("gnomad_prec"),
        under="RV",
        scope="gene",
        missing=_NOT_IN_GNOMAD,
        layers=(GENE_TABLES,),
    ),
)
