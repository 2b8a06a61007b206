"""Tables of variants: the usual names of their columns, and what marks a header or a row."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from deogen.errors import UnusableFileError
from deogen.io.sheets import Row
from deogen.io.tables import SPACES, Clues, Page, Table, filled, is_comment, plain_name, table_of
from deogen.variants.identifiers import names_protein, products
from deogen.variants.notation import holds_protein_change, parse_variant
from deogen.variants.readers.records import Reading

if TYPE_CHECKING:
    import pandas as pd


def _names(text: str) -> list[str]:
    return [plain_name(name) for name in text.split()]


# Each list is in order of preference.
CHANGE = _names(
    "HGVSp_Short HGVSp HGVS_Consequence Protein_Consequence hgvs_pro hgvs_protein HGVSp_VEP "
    "protein_change aa_change amino_acid_change protein_variant aa_variant aa_substitution "
    "substitution change variant variants mutation mutations mutant variation hgvs "
    "aa_mutation mutation_aa alteration target_id"
)
PROTEIN = _names(
    "uniprot uniprot_id uniprot_acc uniprot_ac uniprot_accession uniprotkb swissprot_ac "
    "accession acc protein protein_id protein_name entry entry_name gene_symbol symbol "
    "hugo_symbol hgnc_symbol gene gene_name main_gene_name genes gene_id ensembl_gene_id id"
)
TRANSCRIPT = _names(
    "transcript_id transcript feature feature_id ensembl_transcript_id ensembl_transcript enst "
    "annotation_transcript refseq_transcript refseq_mrna_id refseq_id refseq isoform"
)
POSITION = _names("aa_position aa_pos position_aa protein_position residue position pos")
REF = _names("ref_aa aa_ref wt_aa wild_type wt from reference ref")
ALT = _names("alt_aa aa_alt mut_aa mt_aa mutant_aa mutant mut mt to alternate alt")
TERMS = _names("consequence vep_annotation variant_classification molecular_consequence")
CHROMOSOME = _names("chrom chr chromosome")
BASE_POSITION = _names("start start_position position pos")
OF_BASES_TOO = _names("position pos reference ref alternate alt")
MAYBE_CHANGE = _names("protein name id input")
HUMSAVAR_COLUMNS = ["gene", "accession", "FTId", "change", "category", "dbSNP", "disease"]
_HUMSAVAR_ROW = re.compile(r"\S+ +\S+ +VAR_\d+ +p\.")
_NUMBERING = re.compile(r"first|second|1st|2nd|other|[mp]aternal|allele|\d+$")


def read_table(path: Path | str) -> "pd.DataFrame":
    """A whole table as text; an empty cell is the empty string."""
    import pandas as pd

    table = open_table(Path(path))
    return pd.DataFrame(list(table.rows), columns=table.header, dtype=str)


def open_table(path: Path) -> Table:
    """Stream any table, whatever its columns are called."""
    if table := table_on(Page(path, Clues())):
        return table
    raise UnusableFileError(path, "holds no table.")


def table_on(page: Page) -> Table | None:
    """UniProt's humsavar.txt has columns of spaces below a long preamble, and no usable header."""
    if any(map(_HUMSAVAR_ROW.match, page.top)):
        rows = (line.split(maxsplit=6) for line in page.lines() if _HUMSAVAR_ROW.match(line))
        return table_of(HUMSAVAR_COLUMNS, rows, SPACES)
    return page.table()


@dataclass(frozen=True)
class VariantClues(Clues):
    reading: Reading

    def known_names(self, row: Row) -> int:
        return is_header(row, self.reading)

    def is_data(self, row: Row) -> bool:
        return holds_variant(row)

    def may_be_header(self, rows: Sequence[Row], index: int) -> bool:
        """Words above rows of variants. With a number or a gene among them, they may be data."""
        header = rows[index]
        if filled(header) < 2 or 2 * sum(len(row) > 1 for row in rows) <= len(rows):
            return False
        if any(re.search(r"\d", c) or (c.isupper() and names_protein(c)) for c in header):
            return False
        return next((number for number, row in enumerate(rows) if holds_variant(row)), 0) > index

    def likely_sheets(self, tops: dict[str, list[Row]]) -> list[str]:
        return [
            name
            for name, top in tops.items()
            if any(map(self.known_names, top)) or _lists_variants(top, with_proteins=True)
        ] or [name for name, top in tops.items() if _lists_variants(top, with_proteins=False)]


def is_header(row: Row, reading: Reading) -> int:
    names = set(map(plain_name, row))
    kinds = set(map(unnumbered, names))
    is_numbered = kinds.intersection(PROTEIN) and kinds.intersection(CHANGE) - names
    if is_numbered and not any(map(holds_protein_change, row)):
        names |= kinds.intersection(CHANGE)
    if named := reading.change_column or reading.position_column or reading.protein_column:
        enough = plain_name(named) in names
    else:
        enough = bool(
            names.intersection(CHANGE)
            or all(names.intersection(role) for role in (POSITION, REF, ALT))
            or (names.intersection(CHROMOSOME) and names.intersection(BASE_POSITION))
            or {"gene", "protein"} <= names
            or "uploadedvariation" in names
            or is_clinvar(names)
            or any(name.startswith("aachange") for name in names)
        )
    return enough * (1 + len(names.intersection(CHANGE + PROTEIN + POSITION + CHROMOSOME)))


def is_clinvar(names: set[str]) -> bool:
    return "name" in names and bool(
        names & {"alleleid", "alleleids", "variationid", "proteinchange"}
    )


def unnumbered(name: str) -> str:
    return _NUMBERING.sub("", name)


def holds_variant(row: Row) -> bool:
    return not is_comment("\t".join(row)) and any(map(is_change, row))


def is_change(cell: str) -> bool:
    """Beyond doubt, which `T2D`, `A2M` and `0` are not."""
    return bool(re.search(r"[A-Z]\d\d|p\.", cell, re.I)) and holds_protein_change(cell)


def _lists_variants(rows: Sequence[Row], *, with_proteins: bool) -> bool:
    """Whether half of the rows hold one. A legend has but a few look-alikes, such as `T47D`."""

    def has_protein(cell: str) -> bool:
        return names_protein(parse_variant(cell).protein) if is_change(cell) else is_official(cell)

    found = [
        r for r in rows if holds_variant(r) and (not with_proteins or any(map(has_protein, r)))
    ]
    return 2 * len(found) >= len(rows) > 0


def is_official(text: str) -> bool:
    """Aliases, such as `T`, could be anything in a column of unknown meaning."""
    return is_uniprot_id(text) or any(text.upper() == p.gene.upper() for p in products(text)[0])


def is_uniprot_id(text: str) -> bool:
    return any(text.upper() in (p.accession, p.entry_name) for p in products(text)[0])
