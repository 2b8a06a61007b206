"""Parsers of the downloaded tables about genes, domains, pathways and interfaces."""

import re
from collections import defaultdict
from pathlib import Path

import pandas as pd

from deogen.errors import needs_extra

_IMPUTED_GDI = 198.58178  # NCBoost gave its median to the genes that have no value
_RESIDUE_RUN = re.compile(r"(\d+)(?:-(\d+))?")


def read_gdi(path: Path) -> pd.DataFrame:
    """Columns symbol and value: the raw Gene Damage Index."""
    table = _gene_table(path, "gene_name", "GDI")
    return table.assign(value=table.value.where(table.value.round(5) != _IMPUTED_GDI))


def read_prec(path: Path) -> pd.DataFrame:
    """Columns symbol and value: P(rec) of MacArthur et al. 2012."""
    return _gene_table(path, "gene", "P(rec)")


def _gene_table(path: Path, symbol: str, value: str) -> pd.DataFrame:
    table = pd.read_csv(path, sep="\t", usecols=[symbol, value], index_col=False)
    return pd.DataFrame({"symbol": table[symbol], "value": table[value].astype(float)}).dropna(
        subset="symbol"
    )


def read_consensuspathdb(path: Path) -> pd.DataFrame:
    """Columns pathway and symbol, one row for each membership."""
    table = pd.read_csv(path, sep="\t", dtype=str, keep_default_na=False)
    # Several of its databases have no ids, so only the name tells their pathways apart.
    pathway = table["source"] + ": " + table["pathway"]
    members = pd.DataFrame({"pathway": pathway, "symbol": table["hgnc_symbol_ids"].str.split(",")})
    return members.explode("symbol", ignore_index=True)


def read_pfam_regions(path: Path) -> pd.DataFrame:
    """Columns accession, start, end (of the alignment, not the envelope), family and name."""
    columns = {0: "accession", 1: "start", 2: "end", 5: "family", 6: "name"}
    table = pd.read_csv(
        path, sep="\t", comment="#", header=None, usecols=list(columns), keep_default_na=False
    )
    return table.rename(columns=columns).astype({"start": int, "end": int})


def read_insider(path: Path) -> dict[str, set[tuple[int, int]]]:
    """Inclusive runs of interface residues by protein, from the R data frame or from text.

    Proteins are gene symbols in the pinned table and UniProt accessions in INSIDER's own.
    """
    with path.open("rb") as file:
        is_plain_text = file.read(2) == b"P1"
    if is_plain_text or path.suffix == ".gz":
        pairs = pd.read_csv(path, sep="\t", dtype=str)
    else:
        with needs_extra("deogen2", "The deogen2 model"):
            import rdata

        (pairs,) = rdata.read_rda(path, default_encoding="utf-8").values()
    runs: dict[str, set[tuple[int, int]]] = defaultdict(set)
    for side in ("P1", "P2"):
        for protein, residues in pairs[[side, f"{side}_IRES"]].dropna().drop_duplicates().values:
            runs[protein].update(
                (int(first), int(last or first)) for first, last in _RESIDUE_RUN.findall(residues)
            )
    return dict(runs)
