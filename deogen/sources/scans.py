"""The files of deep mutational scans: ProteinGym's layout, MaveDB's, and columns of scores."""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from Bio.Seq import translate
from numpy.typing import NDArray

from deogen.errors import UnusableFileError, UsageError
from deogen.io.tables import find_column
from deogen.sources.assay import (
    GROUPS,
    Assay,
    canonical_positions,
    plain_stem,
    protein_holding,
    protein_like,
)
from deogen.variants.errors import VariantError
from deogen.variants.identifiers import LONGEST_SEQUENCE, find_protein, own_protein
from deogen.variants.notation import parse_change
from deogen.variants.proteome import Protein, human_proteome
from deogen.variants.readers.records import MISSING
from deogen.variants.readers.tables import read_table

_GROUP_OF_TAXON = {group: group for group in GROUPS} | {
    "homo sapiens": "human",
    "prokaryote": "bacterial",
    "virus": "viral",
}

_SEQUENCE = re.compile(r"[A-Za-z]{16,}\*?")
_CODONS = re.compile(r"(?:[ACGT]{3}){10,}", re.IGNORECASE)  # MaveDB gives most targets as DNA
_LONGEST_FILE_NAME = 255  # the system refuses to look for a longer one

_GROUPED = r"[+-]?[1-9]\d{0,2}(?:,\d{3})+|[+-]?\d+"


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
        return _with_skipped(assay.measuring(table[changes], numbers(table[scores])), table)
    except NotNumbersError as error:
        return replace(assay, problem=f"{path.name} {error}")


def _with_skipped(assay: Assay, table: pd.DataFrame) -> Assay:
    if not (skipped := len(table.attrs["skipped"])):
        return assay
    return replace(
        assay, left_out={**assay.left_out, "a title, comment or other such line": skipped}
    )


def read_score_set(
    path: Path | str,
    target: str,
    *,
    offset: int = 0,
    columns: Mapping[str, int] | None = None,
    group: str | None = None,
) -> list[Assay]:
    """One assay for each score column of a file.

    Parameters
    ----------
    target : a human protein's name, its residues or codons, or a FASTA file with its residues
    offset : added to the file's positions to give those on `target`
    columns : 1 for a column where higher is more damaging, -1 where it is fitter, as in `score`
    group : by default, a sequence is human only if one human protein holds it exactly
    """
    if abs(offset) > LONGEST_SEQUENCE:
        raise UsageError(f"An offset of {offset:,} is longer than any protein.")
    table = read_table(path)
    described = _on_target(plain_stem(Path(path)), target, group)
    named = find_column(table, ["hgvs_pro"])
    if not named:
        raise UnusableFileError(path, "has no hgvs_pro column, as a MaveDB score set must.")
    changes = table[named].map({text: _plain_change(text) for text in table[named].unique()})
    columns = columns or {"score": -1}
    assays = []
    for column, direction in columns.items():
        if not (found := find_column(table, [column])):
            raise UnusableFileError(path, f"has no column {column!r}; it has {list(table)}.")
        try:
            fitness = -direction * numbers(table[found])
        except NotNumbersError as error:
            raise UnusableFileError(path, f"{error}.") from error
        name = f"{described.name}:{found}" if len(columns) > 1 else described.name
        assay = replace(described, name=name).measuring(changes, fitness, offset)
        assays.append(_with_skipped(assay, table))
    return assays


def _plain_change(hgvs: str) -> str:
    try:
        return str(parse_change(re.sub(r"^\w+:(?=p\.)", "", hgvs)))
    except VariantError:
        return ""


def _on_target(name: str, target: str, group: str | None) -> Assay:
    if group not in (None, *GROUPS):
        raise UsageError(f"The group of an assay is one of {', '.join(GROUPS)}, not {group!r}.")
    letters = "".join(target.split())
    if _SEQUENCE.fullmatch(letters):
        sequence = own_protein(
            translate(letters) if _CODONS.fullmatch(letters) else letters
        ).sequence
        protein = _protein_of_target(sequence, group)
    elif len(Path(target).name) <= _LONGEST_FILE_NAME and Path(target).is_file():
        sequence = own_protein(Path(target)).sequence
        protein = _protein_of_target(sequence, group)
    elif group not in (None, "human"):
        raise UsageError(f"Give the target of the {group} assay {name} as a sequence.")
    else:
        protein = _named(target)
        sequence = protein.sequence
    if protein:
        return Assay(name, protein.short_name, "human", sequence, protein)
    return Assay(name, f"{sequence[:8]}...{sequence[-8:]}", group or "other", sequence)


def _protein_of_target(sequence: str, group: str | None) -> Protein | None:
    if group is None:
        return protein_holding(sequence)
    protein = protein_like(sequence) if group == "human" else None
    fitting = protein and canonical_positions(sequence, protein.sequence) is not None
    return protein if fitting else None


def _named(target: str) -> Protein:
    try:
        return find_protein(target)
    except VariantError as error:
        raise UsageError(f"--target is no file and no sequence, and {error}") from error


class NotNumbersError(ValueError):
    """A column that cannot safely be read as numbers; the message ends a sentence on its file."""


def numbers(column: pd.Series) -> NDArray[np.float64]:
    """Each cell's number; NaN where it is missing or infinite."""
    if not pd.api.types.is_numeric_dtype(column):
        column = _parsed(column.fillna("").astype(str))
    values = column.to_numpy(float, na_value=np.nan)
    return np.where(np.isfinite(values), values, np.nan)


def _parsed(cells: pd.Series) -> pd.Series:
    cells = cells.str.replace("\N{MINUS SIGN}", "-").str.strip()
    cells = cells.mask(cells.isin(MISSING))
    texts, commas = cells, cells.str.contains(",", regex=False, na=False)
    if commas.any():
        if cells.str.contains(r"\d\.|\.\d").any() or cells.dropna().str.fullmatch(_GROUPED).all():
            raise NotNumbersError(
                f"has {cells[commas].iloc[0][:30]!r} in the column {cells.name!r}, where the comma "
                "could mean several things; write one number with a decimal point"
            )
        texts = cells.str.replace(",", ".")
    values = pd.to_numeric(texts, errors="coerce")
    if (unread := values.isna() & cells.notna()).any():
        raise NotNumbersError(
            f"has {cells[unread].iloc[0][:30]!r} in the column {cells.name!r}, which is not a "
            "number; leave a missing score empty or write NA"
        )
    return values
