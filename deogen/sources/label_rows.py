"""One table of labels: what its words mean, and the fate of each row by itself."""

import re
import sys
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from deogen.errors import UnusableFileError
from deogen.io.sheets import Row
from deogen.io.tables import Table, find_column, plain_name
from deogen.sources.label_variants import DOUBTFUL, row_variants
from deogen.variants.errors import OK, listed
from deogen.variants.humsavar import on_haemoglobin
from deogen.variants.readers.tables import ALT, CHANGE, POSITION, PROTEIN, REF, TRANSCRIPT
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
    """`read_table`'s remarks on skipped lines take the place of the preamble."""
    remarks = "\n".join(frame.attrs.get("remarks", ()))
    return Table(list(frame), iter(frame.to_numpy().tolist()), remarks)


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
    catalogued = (fate == _CODE["benign"]) & on_haemoglobin(Variants.of_keys(key))
    if not find_column(table.header, ["FTId"]):
        catalogued[catalogued] = [
            plain(cells[column][row]) == "polymorphism" for row in np.flatnonzero(catalogued)
        ]
    rows = LabelRows(key, fate, harmful, key[fate == _CODE["pathogenic"]], catalogued, notes)
    notes += table.account.remarks() if table.account else table.preamble.splitlines()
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


def _other_columns(header: Row) -> list[str]:
    roles = (PROTEIN, TRANSCRIPT, CHANGE, POSITION)
    known = set().union(*roles, REF, ALT)
    return [name for name in header if plain_name(name) not in known]


def _noting(table: Table, cells: dict[str, list[str]]) -> Iterator[Row]:
    """The table's rows, whose cells in some columns are kept as they pass."""
    wanted = [(table.header.index(name), kept) for name, kept in cells.items()]
    for row in table.rows:
        for index, kept in wanted:
            kept.append(sys.intern(row[index]))
        yield row


class Meaning(IntEnum):
    UNCLASSIFIED = -1
    BENIGN = 0
    PATHOGENIC = 1


class UnclearLabelsError(ValueError):
    """Labels that could be read either way; the message says what would settle it."""


_TERMS = {
    Meaning.PATHOGENIC: (
        "pathogenic, likely pathogenic, probably pathogenic, p, lp, plp, disease, disease causing, "
        "deleterious, damaging, harmful"
    ),
    Meaning.BENIGN: (
        "benign, likely benign, probably benign, b, lb, blb, polymorphism, neutral, tolerated, "
        "harmless, non pathogenic, not pathogenic"
    ),
    Meaning.UNCLASSIFIED: (
        "unclassified, us, vus, uncertain, uncertain significance, unknown, unknown significance, "
        "variant of uncertain significance, vus high, vus mid, vus low, ambiguous, conflicting, "
        "conflicting classifications of pathogenicity, conflicting data from submitters, "
        "conflicting interpretations of pathogenicity"
    ),
}
_MEANING_OF_TERM = {term: key for key, terms in _TERMS.items() for term in terms.split(", ")}
# ClinVar's terms that say nothing of Mendelian pathogenicity, alone or beside one that does.
_ASIDE = re.compile(
    r"|other|affects|protective|drug response|risk factor|confers sensitivity|low penetrance"
    r"|association( not found)?|\w+ risk allele|not provided|no (classification|interpretation).*"
)
_MISSING = {"", "?", "na", "n/a", "#n/a", "nan", "none", "null"}
_YES = {"1", "true", "yes", "y"}
_NO = {"0", "-1", "false", "no", "n"}
_STARS = {
    "practice guideline": 4,
    "reviewed by expert panel": 3,
    "criteria provided, multiple submitters": 2,
    "criteria provided": 1,
}


def plain(label: str) -> str:
    """One spelling of a label: `Likely_Benign(Last reviewed: ...)` and `1.0` become simpler."""
    label = re.sub(r"\(last reviewed.*|\.$", "", label.strip().lower())
    if number := re.fullmatch(r"\+?(-?\d+)(?:[.,]0+)?", label):
        return number[1]
    return " ".join(re.sub(r"[_-]", " ", label).split())


def meanings(
    labels: Collection[str], *, positive: Collection[str] = (), one_is_harmful: bool = True
) -> dict[str, Meaning]:
    """The meaning of each distinct label of a column.

    Clinical words speak for themselves, and 1 against 0 or -1 does where `one_is_harmful`.
    Anything else needs `positive`, the harmful labels; one other label is then the harmless one.
    """
    found = {label: _of_words(label) for label in map(plain, labels)}
    harmful = set(map(plain, positive)) & found.keys()
    if contrary := sorted(label for label in harmful if found[label] == Meaning.BENIGN):
        raise UnclearLabelsError(f"calls variants {contrary[0]!r}, so that cannot be --positive.")
    if "p" in found and any(found[label] is None for label in harmful):
        found["p"] = None  # beside D for disease, P is a polymorphism
    unknown = {label for label, meaning in found.items() if meaning is None} - harmful
    has_benign = Meaning.BENIGN in found.values()

    if harmful and (len(unknown) > 1 or (unknown and has_benign)):
        raise UnclearLabelsError(
            f"has the labels {listed(sorted(unknown))}, and which is harmless is not obvious: "
            "write 'benign' or 'unclassified' in their place."
        )
    if unknown and not harmful:
        is_binary = unknown <= _YES | _NO and len(unknown & _NO) <= 1
        if not (one_is_harmful and is_binary):
            raise UnclearLabelsError(
                f"has the labels {listed(sorted(unknown))}, whose meaning is not obvious: name the "
                "harmful one with --positive, or write 'pathogenic', 'benign' or 'unclassified'."
            )
        harmful = unknown & _YES
    settled = {label: meaning for label, meaning in found.items() if meaning is not None}
    settled |= dict.fromkeys(unknown, Meaning.BENIGN) | dict.fromkeys(harmful, Meaning.PATHOGENIC)
    return {label: settled[plain(label)] for label in labels}


def stars(review_status: str) -> int:
    """ClinVar's stars, from a review status or from the number itself."""
    status = plain(review_status)
    if status.isdecimal():
        return int(status)
    return next((count for start, count in _STARS.items() if status.startswith(start)), 0)


def _of_words(label: str) -> Meaning | None:
    if label in _MISSING:
        return Meaning.UNCLASSIFIED
    terms = [term.strip() for term in re.split(r"[/,;|]", label)]
    found = {_MEANING_OF_TERM.get(term) for term in terms if not _ASIDE.fullmatch(term)}
    if None in found:
        return None
    return found.pop() if len(found) == 1 else Meaning.UNCLASSIFIED
