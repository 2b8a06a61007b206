"""MaveDB score sets, whose changes are numbered along the assay's own target."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from Bio.Seq import translate

from deogen.errors import UnusableFileError, UsageError
from deogen.sources.assay import GROUPS, Assay, plain_stem
from deogen.sources.numbers import NotNumbersError, numbers
from deogen.sources.targets import canonical_positions, protein_holding, protein_like
from deogen.variants.errors import VariantError
from deogen.variants.identifiers import LONGEST_SEQUENCE, find_protein, own_protein
from deogen.variants.notation import parse_change
from deogen.variants.proteome import Protein
from deogen.variants.readers.tables import find_column, read_table

_SEQUENCE = re.compile(r"[A-Za-z]{16,}\*?")
_CODONS = re.compile(r"(?:[ACGT]{3}){10,}", re.IGNORECASE)  # MaveDB gives most targets as DNA
_LONGEST_FILE_NAME = 255  # the system refuses to look for a longer one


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
        assays.append(replace(described, name=name).measuring(changes, fitness, offset))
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
        protein = _human_protein(sequence, group)
    elif len(Path(target).name) <= _LONGEST_FILE_NAME and Path(target).is_file():
        sequence = own_protein(Path(target)).sequence
        protein = _human_protein(sequence, group)
    elif group not in (None, "human"):
        raise UsageError(f"Give the target of the {group} assay {name} as a sequence.")
    else:
        protein = _named(target)
        sequence = protein.sequence
    if protein:
        return Assay(name, protein.short_name, "human", sequence, protein)
    return Assay(name, f"{sequence[:8]}...{sequence[-8:]}", group or "other", sequence)


def _human_protein(sequence: str, group: str | None) -> Protein | None:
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
