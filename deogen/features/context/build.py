"""Makes the shipped context: `python -m deogen.features.context.build DATA FOLDER`."""

from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import typer

from deogen.features.context.domains import domain_arrays
from deogen.features.context.genes import by_protein
from deogen.features.context.hgnc import Hgnc
from deogen.features.context.pathways import pathway_arrays
from deogen.features.context.placement import place_domains
from deogen.features.context.store import Arrays, pack_texts, save_arrays
from deogen.features.context.symbols import join_symbols
from deogen.variants.proteome import human_proteome

_GNOMAD_COLUMNS = {
    "mis_z": "mis_z",
    "oe_mis": "oe_mis",
    "loeuf": "oe_lof_upper",
    "pli": "pLI",
    "gnomad_prec": "pRec",
    "syn_z": "syn_z",
}


def build_context(data: Path, folder: Path) -> None:
    """Reshape the redistributable tables under DATA into the arrays that deogen ships."""
    packaged = data / "packaged"
    hgnc = Hgnc(packaged / "hgnc_entries.tsv.gz")
    regions = pd.read_csv(packaged / "ensembl_pfam_regions.tsv.gz", sep="\t")
    mane = pd.read_csv(packaged / "MANE.GRCh38.v1.5.summary.txt.gz", sep="\t")
    mane["transcript"] = mane.Ensembl_nuc.str.split(".").str[0]
    gene_of = dict(regions[["ensembl_transcript", "ensembl_gene"]].values)
    gene_of |= dict(mane[["transcript", "HGNC_ID"]].dropna().values)

    genes = {
        "rvis": _rvis(packaged, hgnc),
        "essential": _essential(packaged, hgnc),
        **_constraint(packaged, hgnc, gene_of),
    }
    reactome = _reactome(packaged)
    placed = place_domains(data, regions, mane, hgnc)

    folder.mkdir(parents=True, exist_ok=True)
    save_arrays(folder / "symbols.npz", {"genes": pack_texts([g.as_line() for g in hgnc.genes])})
    save_arrays(folder / "genes.npz", genes)
    save_arrays(folder / "reactome.npz", reactome)
    save_arrays(
        folder / "domains.npz",
        domain_arrays((protein, d) for protein, (_, found) in placed.items() for d in found),
    )

    proteins = {name: np.isfinite(values).sum() for name, values in genes.items()}
    proteins["reactome"] = np.count_nonzero(reactome["counts"])
    proteins |= Counter(f"domains, {evidence}" for evidence, _ in placed.values())
    for name, count in proteins.items():
        print(f"{name}: {count:,} proteins")


def _rvis(packaged: Path, hgnc: Hgnc) -> np.ndarray:
    table = pd.read_csv(packaged / "rvis_petrovski2013_S2.csv.gz").dropna()
    joined = join_symbols(table["HGNC gene"], hgnc.genes)
    proteins = [joined.get(symbol, ()) for symbol in table["HGNC gene"]]
    return by_protein(proteins, table["Residual Variation Intolerance Score"])


def _essential(packaged: Path, hgnc: Hgnc) -> np.ndarray:
    table = pd.read_csv(packaged / "essential_georgi2013.tsv.gz", sep="\t", keep_default_na=False)
    flags = np.select([table["Essential"] == "Y", table["Non-essential"] == "Y"], [1, 0], np.nan)
    # A protein is essential if any gene that encodes it is.
    return np.ceil(by_protein(hgnc.join(table["Gene_symbol"], table["Ensembl gene ID"]), flags))


def _constraint(packaged: Path, hgnc: Hgnc, gene_of: dict[str, str]) -> Arrays:
    table = pd.read_csv(packaged / "gnomad_v2.1_constraint_canonical.tsv.gz", sep="\t")
    proteins = hgnc.join(table.gene, (gene_of.get(key, "") for key in table.transcript))
    return {name: by_protein(proteins, table[column]) for name, column in _GNOMAD_COLUMNS.items()}


def _reactome(packaged: Path) -> Arrays:
    table = pd.read_csv(packaged / "reactome_uniprot_human.tsv.gz", sep="\t")
    table["protein"] = table.uniprot.str.split("-").str[0].map(human_proteome().index_of)
    rows = table[["protein", "pathway"]].dropna().values
    return pathway_arrays((int(protein), pathway) for protein, pathway in rows)


if __name__ == "__main__":
    typer.run(build_context)
