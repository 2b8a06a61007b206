"""Deep mutational scans in ProteinGym's layout: an index, and one CSV file per assay."""

from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from deogen.errors import UnusableFileError
from deogen.sources.assay import GROUPS, Assay
from deogen.sources.numbers import NotNumbersError, numbers
from deogen.sources.targets import canonical_positions, protein_holding, protein_like
from deogen.variants.proteome import Protein, human_proteome
from deogen.variants.readers.tables import find_column, read_table

_GROUP_OF_TAXON = {group: group for group in GROUPS} | {
    "homo sapiens": "human",
    "prokaryote": "bacterial",
    "virus": "viral",
}


def read_scans(
    index: Path | str, folder: Path | str | None = None, *, names: Collection[str] | None = None
) -> list[Assay]:
    """Read the assays that an index lists, or those of them in `names`.

    Their files are sought in `folder`, or else beside the index and in its `assays` and
    `DMS_ProteinGym_substitutions` folders. An assay that is absent, damaged or wrongly numbered
    comes back with no rows and its `problem`.
    """
    index = Path(index)
    table = read_table(index)

    def column(*spellings: str, required: bool = False) -> list[str]:
        if found := find_column(table, spellings):
            return table[found].tolist()
        if required:
            raise UnusableFileError(index, f"has no {spellings[0]} column, as an assay index must.")
        return [""] * len(table)

    rows = list(
        zip(
            column("DMS_id", required=True),
            column("target_seq", required=True),
            column("UniProt_ID", "entry_name"),
            column("uniprot_accession"),
            column("taxon"),
            column("source_organism", "organism"),
            column("includes_multiple_mutants", "has_multiple_mutants"),
            strict=True,
        )
    )
    listed = Counter(row[0] for row in rows)
    if repeated := [name for name, count in listed.items() if count > 1]:
        raise UnusableFileError(index, f"lists the assay {repeated[0]} more than once.")
    if unknown := [name for name in names or () if name not in listed]:
        raise UnusableFileError(index, f"lists no assay called {unknown[0]}.")

    beside = [index.parent / name for name in ("assays", "DMS_ProteinGym_substitutions", "")]
    assays = []
    for name, target, entry, accession, taxon, organism, multiple in rows:
        if names is None or name in names:
            target = target.upper().removesuffix("*")
            group = _group(taxon, organism, entry or name, accession, target)
            protein = _human_protein(target, accession, entry) if group == "human" else None
            protein_name = (protein and protein.short_name) or entry or name
            whole = multiple.lower() != "true"
            assay = Assay(name, protein_name, group, target, protein, whole=whole)
            assays.append(_with_rows(assay, [Path(folder)] if folder else beside))
    if not any(map(len, assays)):
        first = f" ({assays[0].name}: {assays[0].problem})" if assays else ""
        raise UnusableFileError(index, f"lists no assay that can be read{first}.")
    return assays


def _group(taxon: str, organism: str, entry: str, accession: str, target: str) -> str:
    if "_YEAST" in entry or organism.startswith("Saccharomyces"):
        return "yeast"
    if taxon.lower() in _GROUP_OF_TAXON:
        return _GROUP_OF_TAXON[taxon.lower()]
    is_human = (
        "_HUMAN" in entry
        or organism.startswith("Homo sapiens")
        or accession in human_proteome().index_of
        or (not (taxon or organism) and protein_holding(target))
    )
    return "human" if is_human else "other"


def _human_protein(target: str, accession: str, entry: str) -> Protein | None:
    proteome = human_proteome()
    if accession in proteome.index_of:
        protein: Protein | None = proteome[accession]
    elif entry in proteome.entry_names:
        protein = proteome[proteome.entry_names.index(entry)]
    else:
        # ProteinGym names some constructs by an unreviewed or a retired entry.
        protein = protein_like(target)
    if protein and target and canonical_positions(target, protein.sequence) is not None:
        return protein
    return None


def _with_rows(assay: Assay, folders: list[Path]) -> Assay:
    if not assay.target:
        return replace(assay, problem="the index gives no target sequence")
    paths = [folder / f"{assay.name}{end}" for folder in folders for end in (".csv", ".csv.gz")]
    path = next((path for path in paths if path.is_file()), None)
    if path is None:
        return replace(assay, problem=f"there is no file {paths[0].name}")
    try:
        table = read_table(path)
    except UnusableFileError as error:
        return replace(assay, problem=f"{path.name} {error.problem.rstrip('.')}")
    changes, scores = find_column(table, ["mutant"]), find_column(table, ["DMS_score"])
    if not changes or not scores:
        return replace(assay, problem=f"{path.name} lacks the column mutant or DMS_score")
    try:
        return assay.measuring(table[changes], numbers(table[scores]))
    except NotNumbersError as error:
        return replace(assay, problem=f"{path.name} {error}")
