"""The rows of one table of labels: which variant each is, and whether it can be used."""

from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from deogen.errors import UnusableFileError
from deogen.sources.label_tables import label_column, review_column, variant_columns
from deogen.sources.label_words import Meaning, UnclearLabelsError, meanings, plain, stars
from deogen.variants.errors import OtherIsoformError
from deogen.variants.notation import Mention, parse_variant
from deogen.variants.residues import AMINO_ACIDS
from deogen.variants.resolution import Resolver
from deogen.variants.substitution import Variants

# A row has exactly one fate: the first below that applies, or else one of the two kept ones.
FATES = {
    "pathogenic": "kept as pathogenic",
    "benign": "kept as benign",
    "unclassified": "unclassified, uncertain or without a label",
    "few_stars": "with too few review stars",
    "unreadable": "not readable as a protein change",
    "unsupported": "without a single change of standard amino acids",
    "not_missense": "not missense (changes of the first methionine included)",
    "unknown_protein": "in an unknown protein",
    "ambiguous_protein": "in an ambiguously named protein",
    "other_isoform": "numbered on another isoform",
    "out_of_range": "past the end of the protein",
    "reference_mismatch": "with the wrong reference residue",
    "doubtful_numbering": "matching the reference in a protein where most rows do not",
    "excluded": "excluded on request",
    "conflict": "both pathogenic and benign in this file",
    "conflict_between_files": "disputed by another file",
    "repeat": "repeated in this file",
    "repeat_between_files": "already in an earlier file",
}
KEPT = ("pathogenic", "benign")
_CODE = {fate: code for code, fate in enumerate(FATES)}
_NO_VARIANT = -1
_PROVING_SITES = 3  # they all match by chance once in about 3,000 transcripts
_STRAY_SHARE = 0.02  # RefSeq and UniProt differ at common polymorphisms


class _Resolved(NamedTuple):
    key: NDArray[np.int64]
    failure: NDArray[np.int64]  # the fate that the row has by itself, or -1
    doubtful: NDArray[np.bool_]


@dataclass
class LabelRows:
    """Each row's `Variants.key`, or -1, and its fate so far as an index into `FATES`."""

    key: NDArray[np.int64]
    fate: NDArray[np.int8]
    harmful: set[str]  # the labels that were read as pathogenic
    notes: list[str] = field(default_factory=list)

    def met(self, *fates: str) -> NDArray[np.bool_]:
        return np.isin(self.fate, [_CODE[fate] for fate in fates])

    @property
    def kept(self) -> NDArray[np.bool_]:
        return self.met(*KEPT)

    def keys(self, *fates: str) -> NDArray[np.int64]:
        return self.key[self.met(*fates)]

    def leave_out(self, rows: NDArray[np.bool_], fate: str) -> None:
        """Give a fate to those of the rows that are still kept."""
        self.fate[rows & self.kept] = _CODE[fate]


def resolve_labels(
    path: Path, table: pd.DataFrame, positive: Collection[str], min_stars: int
) -> LabelRows:
    """Read each row by itself; repeats and conflicts are not looked for."""
    proteins, changes = variant_columns(path, table)
    column, one_is_harmful = label_column(path, table, positive)
    labels = table[column]
    try:
        meaning_of = meanings(labels.unique(), positive=positive, one_is_harmful=one_is_harmful)
    except UnclearLabelsError as error:
        raise UnusableFileError(path, f"the column {column!r} {error}") from error
    fate_of = {label: _CODE[meaning.name.lower()] for label, meaning in meaning_of.items()}
    harmful = {plain(label) for label in meaning_of if meaning_of[label] == Meaning.PATHOGENIC}

    key, failure, doubtful = _resolve(proteins, changes)
    rows = LabelRows(key, np.array(labels.map(fate_of), np.int8), harmful)
    if harmful:
        shown = ", ".join(map(repr, sorted(harmful, key=lambda label: (len(label), label))[:4]))
        rows.notes.append(f"Pathogenic is {shown}{', ...' * (len(harmful) > 4)} in {column!r}.")
    if min_stars and (review := review_column(table)):
        starred = table[review].map({status: stars(status) for status in table[review].unique()})
        rows.leave_out(starred.to_numpy() < min_stars, "few_stars")
    elif min_stars:
        rows.notes.append("It has no review status, so no row is left out for its stars.")
    failed = rows.kept & (key == _NO_VARIANT)
    rows.fate[failed] = failure[failed]
    rows.leave_out(doubtful, "doubtful_numbering")
    if proved := np.count_nonzero(rows.kept & (failure == _CODE["other_isoform"])):
        rows.notes.append(
            f"{proved:,} rows name transcripts of unknown sequence, and count as canonical "
            "because their reference residues agree throughout."
        )
    return rows


def listed_keys(path: Path, table: pd.DataFrame) -> NDArray[np.int64]:
    """The variants that a table names, with or without labels."""
    key = _resolve(*variant_columns(path, table)).key
    if (key == _NO_VARIANT).all():
        raise UnusableFileError(path, "names no known missense variant, so it would exclude none.")
    return np.unique(key[key != _NO_VARIANT])


def _resolve(proteins: pd.Series, changes: pd.Series) -> _Resolved:
    """Resolve each distinct row, and judge its numbering by the others of its protein.

    On another isoform's numbering one reference residue in 15 matches by chance. So where most
    rows of a protein or transcript mismatch, the rest prove nothing; and where a transcript's
    sequence is unknown, many rows that all match prove that it is numbered as the canonical one.
    """
    pairs = pd.DataFrame({"protein": proteins.array, "change": changes.array})
    rows = pairs.groupby(["protein", "change"], sort=False).ngroup().to_numpy()
    pairs = pairs.drop_duplicates()
    resolver, numbers, found = Resolver(), dict[str, int](), {}
    key, failure, numbering = np.full((3, len(pairs)), _NO_VARIANT, np.int64)
    for row, (name, text) in enumerate(zip(pairs.protein, pairs.change, strict=True)):
        mention = parse_variant(text, name)
        protein, change, error, *_ = resolver.resolve(mention)
        along = mention.transcript or (protein.accession if protein else "")
        numbering[row] = numbers.setdefault(along, len(numbers))
        if error:
            failure[row] = _CODE[error.status]
        if isinstance(error, OtherIsoformError) and protein:
            change = resolver.resolve(Mention(protein.accession, mention.change)).substitution
        if protein and change:
            found[row] = protein.index, change
    key[list(found)] = Variants.of(found.values()).key

    def in_protein(chosen: NDArray[np.bool_]) -> np.ndarray:
        return np.bincount(numbering, chosen)[numbering]

    matched, isoform = key != _NO_VARIANT, failure == _CODE["other_isoform"]
    site = pd.DataFrame({"numbering": numbering, "residue": key // len(AMINO_ACIDS)})
    proved = (in_protein(isoform & matched & ~site.duplicated().to_numpy()) >= _PROVING_SITES) & (
        in_protein(isoform & ~matched) <= _STRAY_SHARE * in_protein(isoform)
    )
    key[isoform & ~proved] = _NO_VARIANT
    mismatched = np.isin(failure, [_CODE["reference_mismatch"], _CODE["out_of_range"]])
    doubtful = in_protein(mismatched) > in_protein(key != _NO_VARIANT)
    return _Resolved(key[rows], failure[rows], doubtful[rows])
