"""Compute the shipped table of gene names, after the genome's layer.

    python -m deogen.build.identifiers ../shared/data features/identifiers

A row has a name, then its proteins: the main product first, or `?` if there is no telling.
"""

import csv
import lzma
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import typer

from deogen.io.files import open_text, written_whole
from deogen.variants.identifiers import AMBIGUOUS, FORMAT_LINE
from deogen.variants.proteome import human_proteome
from deogen.variants.transcripts import mane_transcripts

Row = dict[str, str]


def read_rows(path: Path, delimiter: str = "\t") -> list[Row]:
    with open_text(path) as text:
        return list(csv.DictReader(text, delimiter=delimiter))


class Genes:
    """The reviewed proteins of each gene, by its current names and by its other names."""

    def __init__(self, hgnc: Iterable[Row]) -> None:
        proteome = human_proteome()
        by_uniprot_name = defaultdict(list)
        for accession, gene in zip(proteome.accessions, proteome.genes, strict=True):
            by_uniprot_name[gene.upper()].append(accession)
        del by_uniprot_name[""]
        self.current: dict[str, list[str]] = dict(by_uniprot_name)
        self.others: dict[str, list[str]] = defaultdict(list)  # name -> current symbols
        self.approved = set()
        for row in hgnc:
            if row["Status"] != "Approved":
                continue
            symbol = row["Approved symbol"].upper()
            self.approved.add(symbol)
            listed = row["UniProt ID(supplied by UniProt)"].split(", ")
            listed = [accession for accession in listed if accession in proteome.index_of]
            if accessions := list(dict.fromkeys(by_uniprot_name.get(symbol, []) + listed)):
                for name in filter(None, (symbol, row["HGNC ID"], row["Ensembl gene ID"])):
                    self.current[name] = accessions
                others = f"{row['Previous symbols']}, {row['Alias symbols']}".upper().split(", ")
                for name in filter(None, dict.fromkeys(others)):
                    self.others[name].append(symbol)

    def of(self, *names: str) -> list[str]:
        """By the first current name, or else by a former one that only one gene has had."""
        names = tuple(name.upper() for name in names)
        names += tuple(self.others[n][0] for n in names if len(self.others.get(n, ())) == 1)
        return next((self.current[name] for name in names if name in self.current), [])

    def rows(self, mane_select: set[str]) -> list[tuple[str, str]]:
        def cell(accessions: list[str]) -> str:
            main = [a for a in accessions if a in mane_select or len(accessions) == 1]
            ordered = " ".join(dict.fromkeys(main + accessions))
            return ordered if len(main) == 1 else AMBIGUOUS + ordered

        cells = {name: cell(accessions) for name, accessions in self.current.items()}
        for name, symbols in self.others.items():
            if name not in cells and name not in self.approved:
                # An alias can name one product of its gene, as p14ARF does, and none says which.
                meanings = dict.fromkeys(a for symbol in symbols for a in self.current[symbol])
                cells[name] = AMBIGUOUS * (len(meanings) > 1) + " ".join(meanings)
        return sorted(cells.items())


def write_gene_names(data: Path, folder: Path) -> None:
    genes = Genes(read_rows(data / "packaged/hgnc_entries.tsv.gz"))
    main = {
        protein.accession
        for protein in human_proteome()
        if any(mane.is_select and mane.edition.stretches for mane in mane_transcripts(protein))
    }
    lines = [FORMAT_LINE, "name\taccessions", *map("\t".join, genes.rows(main)), ""]
    with written_whole(folder / "genes.tsv.xz") as scratch:
        scratch.write_bytes(lzma.compress("\n".join(lines).encode()))


if __name__ == "__main__":
    typer.run(write_gene_names)
