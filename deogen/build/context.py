"""The shipped gene tables, pathways and domains: `python -m deogen.build.context DATA FOLDER`."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import typer

from deogen.build.mammals import TABLE, read_families
from deogen.features.domains import domain_arrays
from deogen.features.genes import Gene, join_symbols, mean_by_protein
from deogen.features.layers import Arrays, pack_texts, save_arrays
from deogen.features.pathways import pathway_arrays
from deogen.features.sites import Domain
from deogen.variants.pairwise import map_positions
from deogen.variants.proteome import human_proteome

_GNOMAD_COLUMNS = {
    "mis_z": "mis_z",
    "oe_mis": "oe_mis",
    "loeuf": "oe_lof_upper",
    "pli": "pLI",
    "gnomad_prec": "pRec",
    "syn_z": "syn_z",
}
_LEAST_IDENTICAL = 0.7  # of a region's residues, for it to be carried through an alignment
_LEAST_OVERLAP = 0.7  # of two regions, for one to name the other
_LONGEST_NAME = 70
# CDD's old name, "Protein tyrosine kinase", is wrong for members such as BRAF.
_RENAMED = {"PF07714": "Protein tyrosine and serine/threonine kinase"}


class Hgnc:
    """HGNC's entries: `genes` for joining symbols, and `proteins_of` an HGNC or Ensembl gene id."""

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

    names = [f"{key}\t{name}" for key, name in name_domains(packaged, placed, hgnc).items()]
    save_arrays(folder / "domain_names.npz", {"names": pack_texts(sorted(names))})

    proteins = {name: np.isfinite(values).sum() for name, values in genes.items()}
    proteins["reactome"] = np.count_nonzero(reactome["counts"])
    proteins |= Counter(f"domains, {evidence}" for evidence, _ in placed.values())
    for name, count in proteins.items():
        print(f"{name}: {count:,} proteins")


def _rvis(packaged: Path, hgnc: Hgnc) -> np.ndarray:
    table = pd.read_csv(packaged / "rvis_petrovski2013_S2.csv.gz").dropna()
    joined = join_symbols(table["HGNC gene"], hgnc.genes)
    proteins = [joined.get(symbol, ()) for symbol in table["HGNC gene"]]
    return mean_by_protein(proteins, table["Residual Variation Intolerance Score"])


def _essential(packaged: Path, hgnc: Hgnc) -> np.ndarray:
    table = pd.read_csv(packaged / "essential_georgi2013.tsv.gz", sep="\t", keep_default_na=False)
    flags = np.select([table["Essential"] == "Y", table["Non-essential"] == "Y"], [1, 0], np.nan)
    # A protein is essential if any gene that encodes it is.
    return np.ceil(
        mean_by_protein(hgnc.join(table["Gene_symbol"], table["Ensembl gene ID"]), flags)
    )


def _constraint(packaged: Path, hgnc: Hgnc, gene_of: dict[str, str]) -> Arrays:
    table = pd.read_csv(packaged / "gnomad_v2.1_constraint_canonical.tsv.gz", sep="\t")
    proteins = hgnc.join(table.gene, (gene_of.get(key, "") for key in table.transcript))
    return {
        name: mean_by_protein(proteins, table[column]) for name, column in _GNOMAD_COLUMNS.items()
    }


def _reactome(packaged: Path) -> Arrays:
    table = pd.read_csv(packaged / "reactome_uniprot_human.tsv.gz", sep="\t")
    table["protein"] = table.uniprot.str.split("-").str[0].map(human_proteome().index_of)
    rows = table[["protein", "pathway"]].dropna().values
    return pathway_arrays((int(protein), pathway) for protein, pathway in rows)


def place_domains(
    data: Path, regions: pd.DataFrame, mane: pd.DataFrame, hgnc: Hgnc
) -> dict[int, tuple[str, list[Domain]]]:
    """Each protein's domains from the surest evidence that gives any, with that evidence's name."""
    proteome = human_proteome()
    cdd = pd.read_csv(data / "packaged/cdd_protein_domains.csv.gz", keep_default_na=False)
    cdd = cdd[cdd.pfam.str.fullmatch(r"pfam\d{5}")]
    cdd = cdd.assign(family="PF" + cdd.pfam.str.removeprefix("pfam"))
    labels = cdd.groupby("family").Label.agg(lambda labels: labels.mode()[0]).to_dict()

    def grouped(table: pd.DataFrame) -> dict[str, list[Domain]]:
        found = defaultdict(list)
        for key, family, start, end in table.values:
            found[key].append(Domain(family, labels.get(family, family), int(start), int(end)))
        return found

    on_transcript = grouped(regions[["ensembl_transcript", "pfam", "start", "end"]])
    on_refseq = grouped(cdd[["protein.ID", "family", "Start", "End"]])
    families = pd.read_csv(data / "homologs" / TABLE, sep="\t").dropna(subset="uniprot")
    families = families.assign(protein=families.uniprot.map(proteome.index_of))

    placed: dict[int, tuple[str, list[Domain]]] = {}

    def offer(evidence: str, protein: int, found: list[Domain]) -> None:
        if found and max(domain.end for domain in found) <= proteome.lengths[protein]:
            placed.setdefault(protein, (evidence, found))

    for transcript, protein in families.loc[families.exact == 1, ["family", "protein"]].values:
        offer("same sequence", protein, on_transcript[transcript])
    for transcript, protein in _mane_of_equal_length(data, mane, hgnc):
        offer("MANE of equal length", protein, on_transcript[transcript])
    sequences = {family: rows[0] for family, rows in read_families(data / "homologs")}
    inexact = families[families.exact == 0].sort_values("coverage_uniprot", ascending=False)
    for transcript, protein in inexact[["family", "protein"]].values:
        if protein not in placed and on_transcript[transcript]:
            isoform, canonical = sequences[transcript], proteome[protein].sequence
            offer("aligned", protein, carry_domains(on_transcript[transcript], isoform, canonical))
    joined = join_symbols(cdd.HGNC, hgnc.genes)
    for symbol, refseq, length in cdd[["HGNC", "protein.ID", "aa.length"]].drop_duplicates().values:
        for protein in joined.get(symbol, ()):
            if proteome.lengths[protein] == int(length):
                offer("CDD of equal length", protein, without_rivals(on_refseq[refseq]))
    return placed


def name_domains(
    packaged: Path, placed: dict[int, tuple[str, list[Domain]]], hgnc: Hgnc
) -> dict[str, str]:
    """CDD's words for each Pfam family or, lacking those, for the same stretch of one protein."""
    cdd = pd.read_csv(packaged / "cdd_protein_domains.csv.gz", keep_default_na=False)
    cdd = cdd[cdd.pfam.str.fullmatch(r"(pfam|cd|cl|smart)\d{5}")]
    # A long description is a paragraph on the family, not its name.
    words = cdd.Description.str.split().str.join(" ").str.rstrip(". ")
    cdd = cdd.assign(name=words.where(words.str.len().between(3, _LONGEST_NAME), cdd.Label))
    pfam = cdd[cdd.pfam.str.startswith("pfam")]
    names = dict(zip("PF" + pfam.pfam.str.removeprefix("pfam"), pfam.name, strict=True)) | _RENAMED

    # A short hit of a superfamily is often a stray piece: fibrillin's EGF repeats match "vWFA".
    cdd = cdd[~cdd.pfam.str.startswith("cl") | (cdd.End.astype(int) - cdd.Start.astype(int) > 60)]
    regions, joined = defaultdict(list), join_symbols(cdd.HGNC, hgnc.genes)
    columns = {"HGNC": str, "aa.length": int, "Start": int, "End": int, "name": str}
    for symbol, length, *region in cdd[list(columns)].astype(columns).values:
        for protein in joined.get(symbol, ()):
            if human_proteome().lengths[protein] == int(length):
                regions[protein].append(region)
    for protein, (_, found) in placed.items():
        for family, _, start, end in found:
            overlaps = (
                ((min(end, last) - max(start, first)) / (max(end, last) - min(start, first)), name)
                for first, last, name in regions[protein]
            )
            overlap, name = max(overlaps, default=(0, ""))
            if family not in names and overlap >= _LEAST_OVERLAP:
                names.setdefault(f"{family} {protein}", name)
    return names


def carry_domains(domains: list[Domain], isoform: str, canonical: str) -> list[Domain]:
    """The domains of an isoform that the canonical sequence has too, renumbered on it."""
    indexes, carried = map_positions(isoform, canonical), []
    for domain in domains:
        region = indexes[domain.start - 1 : domain.end]
        found = (region[region >= 0] + 1).tolist()
        if len(found) >= _LEAST_IDENTICAL * (domain.end - domain.start + 1):
            carried.append(domain._replace(start=found[0], end=found[-1]))
    return carried


def without_rivals(domains: list[Domain]) -> list[Domain]:
    """CDD lists every family that matches a stretch: keep the shortest, the most specific."""
    kept: list[Domain] = []
    for domain in sorted(set(domains), key=lambda domain: (domain.end - domain.start, domain)):
        if all(
            min(domain.end, other.end) - max(domain.start, other.start)
            < (other.end - other.start) / 2
            for other in kept
        ):
            kept.append(domain)
    return kept


def _mane_of_equal_length(data: Path, mane: pd.DataFrame, hgnc: Hgnc) -> Iterator[tuple[str, int]]:
    exons = pd.read_csv(data / "genome/cds_exons.GRCh38.tsv.gz", sep="\t")
    rows = mane.merge(exons, left_on="Ensembl_nuc", right_on="ensembl")
    rows = rows.sort_values("MANE_status", ascending=False, kind="stable")  # Select first
    for transcript, gene, cds_length in rows[["transcript", "HGNC_ID", "cds_length"]].values:
        for protein in hgnc.proteins_of.get(gene, ()):
            if human_proteome().lengths[protein] == cds_length // 3 - 1:
                yield transcript, protein


if __name__ == "__main__":
    typer.run(build_context)
