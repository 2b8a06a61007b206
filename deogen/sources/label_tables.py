"""Finding the variant, the label and the review status among a table's columns."""

from collections.abc import Collection
from pathlib import Path

import pandas as pd

from deogen.errors import UnusableFileError
from deogen.sources.label_words import plain
from deogen.variants.errors import VariantError
from deogen.variants.notation import parse_change, parse_variant
from deogen.variants.readers.tables import find_column


def _names(text: str) -> list[str]:
    return text.split()


# Each list has the surest name first. Case, spaces and punctuation do not matter.
_PROTEINS = _names(
    "accession uniprot uniprot_acc uniprot_accession uniprot_id uniprot_ac swissprot_ac entry "
    "entry_name transcript transcript_id refseq protein_id ensembl_protein_id "
    "ensembl_transcript_id protein protein_name gene gene_symbol symbol gene_name main_gene_name "
    "hugo_symbol id"
)
_CHANGES = _names(
    "name hgvsp hgvs_pro change aa_change protein_change amino_acid_change protein_variant "
    "hgvsp_short protein_consequence substitution variant variation mutation mutations mutant "
    "hgvs target_id input"
)
_RESIDUES = (
    _names("ref_aa aa_ref wild_type wt_aa wt ref reference from"),
    _names("position_aa aa_pos aa_position protein_position position pos"),
    _names("alt_aa aa_alt mutant mut_aa mt_aa mut mt alt to"),
)
# In these, 1 against 0 or -1 means pathogenic by convention.
_LABELS = _names(
    "label labels true_label clinvar_labels pathogenic is_pathogenic pathogenicity deleterious "
    "clinical_significance clinical_significance_last_reviewed germline_classification clnsig "
    "clinvar_clnsig significance classification variant_category category target class cs"
)
_REVIEWS = _names(
    "review_stars stars gold_stars review_status germline_review_status clnrevstat clinvar_review"
)
_BLANK = ["", "-", ".", "?", "NA", "nan"]


def variant_columns(path: Path, table: pd.DataFrame) -> tuple[pd.Series, pd.Series]:
    """Each row's protein and change. A row with no accession is named by the next best column."""
    candidates = [table[column] for column in _present(table, _CHANGES)]
    parts = [find_column(table, names) for names in _RESIDUES]
    if all(parts):
        wild_type, position, mutant = (table[column] for column in parts)
        candidates.append(wild_type + position.str.removesuffix(".0") + mutant)
    if not candidates:
        raise UnusableFileError(
            path, f"needs the columns protein, change and label, but has {_header(table)}."
        )
    # A column such as `variant` or `mutant` may hold something else than a protein change.
    readable = [_readable(column) for column in candidates]
    changes = next(c for c, n in zip(candidates, readable, strict=True) if 2 * n >= max(readable))

    proteins = pd.Series("", table.index, dtype=str)
    for column in reversed(_present(table, _PROTEINS)):
        proteins = proteins.where(table[column].isin(_BLANK), table[column])
    return proteins, changes


def label_column(path: Path, table: pd.DataFrame, positive: Collection[str]) -> tuple[str, bool]:
    """The column of labels, and whether its name says that 1 is the harmful one."""
    named = _present(table, _LABELS)
    known = _present(table, [*_PROTEINS, *_CHANGES, *_REVIEWS, *sum(_RESIDUES, [])])
    others = [column for column in table if column not in known and column not in named]
    harmful = set(map(plain, positive))

    def has_harmful(column: str) -> bool:
        return bool(harmful) and not harmful.isdisjoint(map(plain, table[column].unique()))

    if named:
        return next(filter(has_harmful, named), named[0]), True
    if len(others) > 1:
        others = list(filter(has_harmful, others))
    if len(others) == 1:
        return others[0], False
    raise UnusableFileError(
        path, f"has no obvious column of labels among {_header(table)}; call it 'label'."
    )


def review_column(table: pd.DataFrame) -> str | None:
    return find_column(table, _REVIEWS)


def _present(table: pd.DataFrame, names: list[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, (find_column(table, [name]) for name in names))))


def _readable(texts: pd.Series) -> int:
    count = 0
    for text in texts.iloc[:: len(texts) // 200 + 1]:
        try:
            parse_change(parse_variant(text).change)
        except VariantError:
            continue
        count += 1
    return count


def _header(table: pd.DataFrame) -> str:
    shown = ", ".join(repr(name[:30]) for name in table.columns[:8])
    return shown + ", ..." * (table.shape[1] > 8)
