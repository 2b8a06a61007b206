"""One table of labels: its label and review columns, and the fate of each row by itself."""

import sys
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from deogen.errors import UnusableFileError
from deogen.sources.label_variants import DOUBTFUL, row_variants
from deogen.sources.label_words import Meaning, UnclearLabelsError, meanings, plain, stars
from deogen.variants.errors import OK, listed
from deogen.variants.proteome import human_proteome
from deogen.variants.readers import headers
from deogen.variants.readers.delimited import Row
from deogen.variants.readers.tables import Table, find_column, plain_name
from deogen.variants.substitution import Variants

# A row has exactly one fate: the first that applies below the two kept ones, or else one of those.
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
    DOUBTFUL: "matching the reference in a protein where most rows do not",
    "excluded": "excluded on request",
    "conflict": "both pathogenic and benign in this file",
    "conflict_between_files": "disputed in another file",
    "repeat": "repeated in this file",
    "repeat_between_files": "already in an earlier file",
}
KEPT = ("pathogenic", "benign")
_CODE = {fate: code for code, fate in enumerate(FATES)}

# In order of preference. Under these names, 1 against 0 or -1 means pathogenic by convention.
_LABELS = """label labels true_label clinvar_labels pathogenic is_pathogenic pathogenicity
    clinical_significance clinical_significance_last_reviewed germline_classification clnsig
    clin_sig clinvar_clnsig clinvar_germline_classification clinvar_clinical_significance
    significance classification variant_category category target class cs"""
_REVIEWS = """review_stars stars gold_stars review_status germline_review_status clnrevstat
    clinvar_review"""

# Humsavar lists hundreds of haemoglobin variants, unstable ones too, as harmless for want of a
# disease entry. ClinVar calls half of those that it classifies pathogenic; elsewhere it is 1%.
_HAEMOGLOBINS = ("P69905", "P68871", "P02042", "P69891", "P69892")


@dataclass
class LabelRows:
    """Each row's `Variants.key`, or -1, and its fate so far as an index into `FATES`."""

    key: NDArray[np.int64]
    fate: NDArray[np.int8]
    harmful: set[str]  # the labels that were read as pathogenic
    called_pathogenic: NDArray[np.int64]  # the keys of rows with such a label, whatever their fate
    catalogued: NDArray[np.bool_]  # benign only in Humsavar's sense, on a haemoglobin
    notes: list[str]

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


def left_out(counts: Mapping[str, int]) -> str:
    """The counts of the fates that lose a row, to stand in a sentence."""
    lost = (fate for fate in FATES if fate not in KEPT and counts.get(fate))
    return "; ".join(f"{counts[fate]:,} {FATES[fate]}" for fate in lost)


def as_table(frame: pd.DataFrame) -> Table:
    return Table(list(frame), iter(frame.to_numpy().tolist()))


def label_rows(path: Path, table: Table, positive: Collection[str], min_stars: int) -> LabelRows:
    """Read a table in one pass. Repeats and conflicts are not looked for."""
    named = [c for name in _LABELS.split() if (c := find_column(table.header, [name]))]
    candidates = named or _other_columns(table.header)
    review = find_column(table.header, _REVIEWS.split()) if min_stars else None
    cells: dict[str, list[str]] = {name: [] for name in (*candidates, review) if name}
    key, status, proved = row_variants(path, table.header, _noting(table, cells))

    harmful = set(map(plain, positive))
    pointed_at = [c for c in candidates if harmful and harmful & set(map(plain, set(cells[c])))]
    choices = pointed_at or candidates
    if not choices or (len(choices) > 1 and not named):
        raise UnusableFileError(
            path, f"has no obvious column of labels among {listed(table.header)}; call it 'label'."
        )
    column = choices[0]
    try:
        meaning_of = meanings(set(cells[column]), positive=positive, one_is_harmful=bool(named))
    except UnclearLabelsError as error:
        raise UnusableFileError(path, f"the column {column!r} {error}") from error

    fate_of = {label: _CODE[meaning.name.lower()] for label, meaning in meaning_of.items()}
    harmful = {plain(label) for label in meaning_of if meaning_of[label] == Meaning.PATHOGENIC}
    notes = [f"Read as pathogenic in {column!r}: {listed(sorted(harmful)) or 'nothing'}."]
    fate = np.array([fate_of[label] for label in cells[column]], np.int8)
    catalogued = (fate == _CODE["benign"]) & _on_haemoglobin(key)
    if not find_column(table.header, ["FTId"]):
        catalogued[catalogued] = [
            plain(cells[column][row]) == "polymorphism" for row in np.flatnonzero(catalogued)
        ]
    rows = LabelRows(key, fate, harmful, key[fate == _CODE["pathogenic"]], catalogued, notes)
    if review:
        enough = {text: stars(text) >= min_stars for text in set(cells[review])}
        rows.leave_out(~np.array([enough[text] for text in cells[review]]), "few_stars")
    elif min_stars:
        notes.append("It has no review status, so no row is left out for its stars.")
    for failure in set(pd.unique(status)) - {OK}:
        rows.leave_out(status == failure, failure)
    if count := np.count_nonzero(rows.kept & proved):
        notes.append(
            f"{count:,} rows are on transcripts or constructs of unknown sequence, taken as "
            "canonical because their reference residues agree throughout."
        )
    return rows


def _on_haemoglobin(key: NDArray[np.int64]) -> NDArray[np.bool_]:
    indexes = [human_proteome().index_of[accession] for accession in _HAEMOGLOBINS]
    return np.isin(Variants.of_keys(key).protein, indexes)


def _other_columns(header: Row) -> list[str]:
    roles = (headers.PROTEIN, headers.TRANSCRIPT, headers.CHANGE, headers.POSITION)
    known = set().union(*roles, headers.REF, headers.ALT)
    return [name for name in header if plain_name(name) not in known]


def _noting(table: Table, cells: dict[str, list[str]]) -> Iterator[Row]:
    """The table's rows, whose cells in some columns are kept as they pass."""
    wanted = [(table.header.index(name), kept) for name, kept in cells.items()]
    for row in table.rows:
        for index, kept in wanted:
            kept.append(sys.intern(row[index]))
        yield row
