"""MaveDB score sets, whose changes are numbered along the assay's own target."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from deogen.errors import UnusableFileError, UsageError
from deogen.sources.numbers import NotNumbersError, numbers
from deogen.sources.scans import GROUPS, Assay, plain_stem
from deogen.sources.targets import canonical_positions, protein_like
from deogen.variants.errors import VariantError
from deogen.variants.identifiers import own_protein, protein_named
from deogen.variants.notation import parse_change
from deogen.variants.readers.tables import find_column, read_table

_SEQUENCE = re.compile(r"[A-Za-z]{16,}")


def read_score_set(
    path: Path,
    target: str,
    *,
    offset: int = 0,
    columns: Mapping[str, int] | None = None,
    group: str | None = None,
) -> list[Assay]:
    """One assay for each score column of a file.

    Parameters
    ----------
    target : a human protein's name, a sequence, or a FASTA file with one
    offset : added to the file's positions to give those on `target`
    columns : 1 for a column where higher is more damaging, -1 where it is fitter, as in `score`
    group : by default, a sequence is human only if one human protein holds it exactly
    """
    table = read_table(path)
    described = _on_target(plain_stem(path), target, group)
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
    if _SEQUENCE.fullmatch(target):
        sequence = target.upper()
    elif Path(target).is_file():
        sequence = own_protein(Path(target)).sequence
    else:
        if group not in (None, "human"):
            raise UsageError(f"Give the target of the {group} assay {name} as a sequence.")
        named = protein_named(target)
        return Assay(name, named.gene or named.accession, "human", named.sequence, named)

    protein = protein_like(sequence) if group in (None, "human") else None
    if protein and (
        sequence in protein.sequence
        or (group and canonical_positions(sequence, protein.sequence) is not None)
    ):
        return Assay(name, protein.gene or protein.accession, "human", sequence, protein)
    return Assay(name, f"{sequence[:8]}...{sequence[-8:]}", group or "other", sequence)
