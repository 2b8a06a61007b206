"""Joining the gene symbols of old tables to today's proteins, through HGNC."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from deogen.features.context.store import shipped_arrays, unpack_texts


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
