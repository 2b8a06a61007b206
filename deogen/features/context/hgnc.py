"""HGNC's entries, as the way from gene ids and symbols to proteins when context is built."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from deogen.features.context.symbols import Gene, join_symbols
from deogen.variants.proteome import human_proteome


class Hgnc:
    """`genes` for joining symbols, and `proteins_of` an HGNC id or an Ensembl gene id."""

    def __init__(self, path: Path) -> None:
        proteome = human_proteome()
        named = defaultdict(list)
        for index, symbol in enumerate(proteome.genes):
            named[symbol].append(index)
        table = pd.read_csv(path, sep="\t", dtype=str, keep_default_na=False)
        columns = ["HGNC ID", "Ensembl gene ID", "Approved symbol", "Previous symbols"]
        rows = table.loc[table.Status == "Approved", [*columns, "UniProt ID(supplied by UniProt)"]]

        genes = []
        self.proteins_of: dict[str, tuple[int, ...]] = {}
        for hgnc_id, ensembl_id, symbol, previous, accessions in rows.values:
            listed = [proteome.index_of[a] for a in _split(accessions) if a in proteome.index_of]
            gene = Gene(symbol, _split(previous), tuple(listed or named.get(symbol, ())))
            genes.append(gene)
            if gene.proteins:
                self.proteins_of |= {key: gene.proteins for key in (hgnc_id, ensembl_id) if key}

        coding = [gene for gene in genes if gene.proteins]
        in_use = {symbol for gene in coding for symbol in (gene.symbol, *gene.previous)}
        # A gene without a protein matters only where it competes for a symbol.
        rivals = [g for g in genes if not g.proteins and in_use & {g.symbol, *g.previous}]
        uniprot_only = [Gene(s, (), tuple(named[s])) for s in named.keys() - in_use if s]
        self.genes = sorted([*coding, *rivals, *uniprot_only])

    def join(self, symbols: Iterable[str], ids: Iterable[str]) -> list[tuple[int, ...]]:
        """Each row's proteins: by its stable id, or else by symbol if no id has claimed them."""
        symbols = list(symbols)
        by_id = [self.proteins_of.get(key, ()) for key in ids]
        claimed = {protein for proteins in by_id for protein in proteins}
        by_symbol = join_symbols(symbols, self.genes)
        return [
            proteins or tuple(p for p in by_symbol.get(symbol, ()) if p not in claimed)
            for symbol, proteins in zip(symbols, by_id, strict=True)
        ]


def _split(cell: str) -> tuple[str, ...]:
    return tuple(cell.replace(",", " ").split())
