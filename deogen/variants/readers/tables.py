"""Tables of variants: the usual names of their columns, and what marks a header or a row."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from deogen.errors import UnusableFileError
from deogen.io.lines import Fate
from deogen.io.sheets import Row
from deogen.io.tables import SPACES, Clues, Page, Table, filled, is_comment, plain_name
from deogen.variants.identifiers import names_protein, products
from deogen.variants.notation import holds_protein_change, is_nucleotide_level, parse_variant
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
TERMS = _names(
    "consequence consequences vep_annotation variant_classification molecular_consequence"
)
CODING = _names(
    "HGVSc HGVSc_VEP hgvs_coding hgvs_cdna transcript_consequence cdna_change cdna coding_change "
    "cds_change cds_mutation mutation_cds nucleotide_change dna_change nucleotide c"
)
GENOMIC = _names("HGVSg gnomad_id genomic_change coordinate coordinates rsid rs dbsnp")
CHROMOSOME = _names("chrom chr chromosome contig seqnames")
BASE_POSITION = _names("position_vcf start start_position start_pos position pos")
BASE_END = _names("end end_position end_pos stop chromEnd")
REF_BASES = _names("reference_allele_vcf reference_allele ref_allele ref reference")
ALT_BASES = _names(
    "alternate_allele_vcf tumor_seq_allele2 alternate_allele alt_allele variant_allele "
    "alternative_allele tumor_allele alt alternate alternative var"
)
SAMPLE = _names("tumor_sample_barcode sample_id sample sample_name patient_id patient individual")
ASSEMBLY = _names("ncbi_build assembly genome_build build reference_genome genome")
OF_BASES_TOO = _names("position pos reference ref alternate alt")
MAYBE_CHANGE = _names("protein name id input")
HUMSAVAR_COLUMNS = ["gene", "accession", "FTId", "change", "category", "dbSNP", "disease"]
_HUMSAVAR_ROW = re.compile(r"[^\s,;|]++ ++[A-Z]\d[\w-]++ ++VAR_\d++ ++p\.")
_CHROMOSOME = re.compile(r"(?:chr)?(?:\d\d?|[XY]|MT?)", re.I)
_BASES = re.compile(r"[ACGTN]+|-", re.I)
_ANY_CHANGE = re.compile(r"\b[A-Z](?:[a-z]{2})?\d+[A-Z*]")
_NUMBERING = re.compile(r"first|second|1st|2nd|other|[mp]aternal|allele|\d{1,3}$")


def read_table(path: Path | str) -> "pd.DataFrame":
    """Read a whole table as text, whatever its format and its columns.

    Parameters
    ----------
    path : delimited text, plain or compressed; a workbook; Parquet; or UniProt's humsavar.txt

    Returns
    -------
    DataFrame
        An empty cell is the empty string. `attrs["skipped"]` has the numbers of the lines that
        are titles, comments or the rest of a quoted cell, and `attrs["remarks"]` says so in words.

    Examples
    --------
    >>> from pathlib import Path
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     _ = Path(folder, "labels.csv").write_text("# 2024\\ngene;change\\nTP53;R175H\\n")
    ...     table = read_table(Path(folder, "labels.csv"))
    >>> table.change.tolist(), table.attrs["skipped"]
    (['R175H'], (1,))
    """
    import pandas as pd

    table = open_table(Path(path))
    frame = pd.DataFrame(list(table.rows), columns=table.header, dtype=str)
    assert table.account
    frame.attrs["skipped"] = (
        *table.account.lines(Fate.SKIPPED),
        *table.account.lines(Fate.CONTINUED),
    )
    frame.attrs["remarks"] = tuple(table.account.remarks())
    return frame


def open_table(path: Path) -> Table:
    """Stream any table, whatever its columns are called."""
    page = Page(path, _AnyTable(Reading()))
    if table := table_on(page):
        return table
    if any(map(holds_variant, page.cells()[1])):
        return page.headless_table()
    raise UnusableFileError(path, "holds no table.")


def table_on(page: Page) -> Table | None:
    """UniProt's humsavar.txt has columns of spaces below a long preamble, and no usable header."""
    theirs = [
        n for n, line in zip(page.numbers, page.top, strict=True) if _HUMSAVAR_ROW.match(line)
    ]
    if not theirs or 2 * len(theirs) <= sum(bool(_ANY_CHANGE.search(line)) for line in page.top):
        return page.table()
    for number in page.numbers[: page.numbers.index(theirs[0])]:
        page.account.fates[number] = Fate.HEADER
    rows = ((n, line.split(maxsplit=6)) for n, line in page.lines() if _HUMSAVAR_ROW.match(line))
    return page.table_of(HUMSAVAR_COLUMNS, rows, SPACES)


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


class _AnyTable(VariantClues):
    """One that may hold scores or an index, so that its header can have any names."""

    def may_be_header(self, rows: Sequence[Row], index: int) -> bool:
        """A column may be called `T47D`, but then has no such names below it."""
        pairs = zip(rows[index], rows[min(index + 1, len(rows) - 1)], strict=False)
        return not any(holds_variant([name]) and holds_variant([cell]) for name, cell in pairs)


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
            or names.intersection(CODING + GENOMIC) - {"c", "rs"}
            or all(names.intersection(role) for role in (POSITION, REF, ALT))
            or (names.intersection(CHROMOSOME) and names.intersection(BASE_POSITION))
            or {"gene", "protein"} <= names
            or "uploadedvariation" in names
            or is_clinvar(names)
            or any(name.startswith("aachange") for name in names)
        )
    known = CHANGE + PROTEIN + POSITION + CHROMOSOME + CODING
    return enough * (1 + len(names.intersection(known)))


def is_clinvar(names: set[str]) -> bool:
    return "name" in names and bool(
        names & {"alleleid", "alleleids", "variationid", "proteinchange"}
    )


def unnumbered(name: str) -> str:
    return _NUMBERING.sub("", name)


def holds_variant(row: Row) -> bool:
    """A comment does not, unless its first cell may be a name such as `#A12`."""
    if row and is_comment(row[0]) and not (len(row) > 1 and re.fullmatch(r"#[^\s#]+", row[0])):
        return False
    return any(is_change(cell) or is_dna_change(cell) for cell in row) or bool(site_columns(row))


def site_columns(row: Row) -> list[int]:
    """Where a chromosome, a position and two alleles stand, perhaps around an end or an id."""
    for at, cell in enumerate(row[:-3]):
        if _CHROMOSOME.fullmatch(cell) and re.fullmatch(r"\d{3,9}", row[at + 1]):
            for ref in range(at + 2, min(at + 4, len(row) - 1)):
                if _BASES.fullmatch(row[ref]) and _BASES.fullmatch(row[ref + 1]):
                    return [at, at + 1, ref, ref + 1]
    return []


def is_dna_change(cell: str) -> bool:
    """Beyond doubt, which a date or a sample's number is not."""
    is_whole = re.search(r"[cgm]\.[-*\d]|\d[-:_ ][ACGT]+[-:_/> ][ACGT]", cell[:200])
    return bool(is_whole) and is_nucleotide_level(parse_variant(cell).change)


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
