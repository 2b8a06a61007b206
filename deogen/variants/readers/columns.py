"""Which columns of a table hold the variant, by their usual names and by what they hold."""

import re
from collections.abc import Callable, Sequence

from deogen.errors import UsageError
from deogen.variants.consequences import says_splicing
from deogen.variants.identifiers import names_protein
from deogen.variants.notation import (
    Mention,
    holds_protein_change,
    is_nucleotide_level,
    parse_variant,
    split_names,
    transcript_id,
)
from deogen.variants.readers.annotations import annovar_mentions, maf_mentions
from deogen.variants.readers.delimited import Row
from deogen.variants.readers.records import (
    MISSING,
    Reading,
    Record,
    is_spliceai_field,
    spliceai_is_high,
)
from deogen.variants.readers.tables import plain_name

SAMPLE_ROWS = 200


def _names(text: str) -> list[str]:
    return [plain_name(name) for name in text.split()]


# Each list is in order of preference.
CHANGE = _names(
    "HGVSp_Short HGVSp HGVS_Consequence Protein_Consequence hgvs_pro hgvs_protein HGVSp_VEP "
    "protein_change aa_change amino_acid_change protein_variant aa_variant aa_substitution "
    "substitution change variant variants mutation mutations mutant variation hgvs "
    "target_id"
)
PROTEIN = _names(
    "uniprot uniprot_id uniprot_acc uniprot_ac uniprot_accession uniprotkb swissprot_ac "
    "accession acc protein protein_id protein_name entry entry_name gene_symbol symbol "
    "hugo_symbol hgnc_symbol gene gene_name main_gene_name genes gene_id ensembl_gene_id id"
)
TRANSCRIPT = _names(
    "transcript_id transcript feature feature_id ensembl_transcript_id ensembl_transcript enst "
    "annotation_transcript refseq_transcript refseq_mrna_id refseq_id refseq"
)
POSITION = _names("aa_position aa_pos position_aa protein_position residue position pos")
REF = _names("ref_aa aa_ref wt_aa wild_type wt from reference ref")
ALT = _names("alt_aa aa_alt mut_aa mt_aa mutant_aa mutant mut mt to alternate alt")
TERMS = _names("consequence vep_annotation variant_classification molecular_consequence annotation")
CHROMOSOME = _names("chrom chr chromosome")
_BASE_POSITION = _names("start start_position position pos")
_OF_BASES_TOO = _names("position pos reference ref alternate alt")
_MAYBE_CHANGE = _names("protein name id input")
# Older ClinVar exports give no consequence, but a name without a protein change shows it.
_TERM_OF_NAME = [
    (r"del|dup|ins|inv|^GRCh|^NCBI", "deletion"),
    (r"c\.[-*]?\d+[-+][12]\D", "splice_site"),
    (r"c\.[-*]?\d+[-+][3-8]\D", "splice_region"),
    (r"c\.(?:[-*]|\d+[-+])", "non_coding"),
]


def is_header(row: Row, reading: Reading) -> int:
    names = set(map(plain_name, row))
    if named := reading.change_column or reading.position_column or reading.protein_column:
        enough = plain_name(named) in names
    else:
        enough = bool(
            names.intersection(CHANGE)
            or all(names.intersection(role) for role in (POSITION, REF, ALT))
            or (names.intersection(CHROMOSOME) and names.intersection(_BASE_POSITION))
            or {"gene", "protein"} <= names
            or "uploadedvariation" in names
            or _is_clinvar(names)
            or any(name.startswith("aachange") for name in names)
        )
    return enough * (1 + len(names.intersection(CHANGE + PROTEIN + POSITION + CHROMOSOME)))


def _is_clinvar(names: set[str]) -> bool:
    return "name" in names and bool(
        names & {"alleleid", "alleleids", "variationid", "proteinchange"}
    )


class Layout:
    """Reads the variant in each row of one table."""

    def __init__(
        self, header: Row, sample: Sequence[Row], reading: Reading, *, implied: bool = False
    ) -> None:
        self._header, self._sample, self._implied = header, sample, implied
        self._names = names = [plain_name(name) for name in header]
        self._terms = self._all(TERMS)
        self._spliceai = [i for i, name in enumerate(header) if is_spliceai_field(name)]
        self._all_effects = self._all(["alleffects"])
        self.from_assay = "hgvspro" in names
        self._read: Callable[[Row, str], tuple[str, list[Mention]]] = self._plain
        if not (reading.change_column or reading.position_column):
            if _is_clinvar(set(names)):
                self._read = self._clinvar
            elif {"input", "accession", "variant", "status", "model"} <= set(header):
                self._read = self._own_output
            elif annovar := [
                column
                for column in self._of_annovar("AAChange")
                if "." in header[column] or any(":exon" in row[column] for row in sample)
            ]:
                self._annovar_columns, self._read = annovar, self._annovar
                self._terms = self._of_annovar("ExonicFunc") + self._of_annovar("Func")
                self._proteins = self._of_annovar("Gene")[:1]
        if self._read == self._plain:
            self._find_columns(reading)

    def _all(self, names: Sequence[str]) -> list[int]:
        return [i for name in names for i, found in enumerate(self._names) if found == name]

    def _of_annovar(self, name: str) -> list[int]:
        """ANNOVAR adds the database to a column's name, as in `Gene.refGene`."""
        pattern = re.compile(rf"{name}(?:[._]\w+)?", re.I)
        return [column for column, found in enumerate(self._header) if pattern.fullmatch(found)]

    def _chosen(self, given: str | None, usual: Sequence[str]) -> list[int]:
        if given is None:
            return self._all(usual)
        if given in self._header:
            return [self._header.index(given)]
        found = self._all([plain_name(given)])
        if given and not found:
            raise UsageError(f"There is no column {given!r}; the columns are {self._header}.")
        return found if given else []

    def _find_columns(self, reading: Reading) -> None:
        options = self._change_options(reading)
        if not options:
            raise UsageError(
                f"No column holds a protein change; pick among {self._header} with --change-column."
            )
        self._change = next(
            (
                columns
                for columns in options
                if any(holds_protein_change(self._text(row, columns)) for row in self._sample)
            ),
            options[0],
        )
        proteins = [i for i in self._chosen(reading.protein_column, PROTEIN) if [i] != self._change]
        known = [i for i in proteins if any(names_protein(row[i]) for row in self._sample)]
        # An `id` or `accession` may be the row's own, as in MaveDB.
        vague = self._all(["id", "accession"]) if self._implied or self.from_assay else []
        self._proteins = known or [i for i in proteins if reading.protein_column or i not in vague]
        self._transcripts = [
            column
            for column in self._chosen(reading.transcript_column, TRANSCRIPT)
            if self._names[column] != "feature"
            or any(split_names(row[column])[1] for row in self._sample)
        ]
        if reading.transcript_column is not None:
            self._all_effects = []

    def _change_options(self, reading: Reading) -> list[list[int]]:
        """Ways to read the change: one column, three, or the two of a coordinate."""
        if reading.change_column:
            return [self._chosen(reading.change_column, ())[:1]]
        chromosome = self._all(CHROMOSOME)[:1]
        roles = [
            self._chosen(given, [n for n in usual if not (chromosome and n in _OF_BASES_TOO)])[:1]
            for given, usual in [
                (reading.ref_column, REF),
                (reading.position_column, POSITION),
                (reading.alt_column, ALT),
            ]
        ]
        triple = [[column for (column,) in roles]] if all(roles) else []
        if reading.position_column or reading.ref_column or reading.alt_column:
            return triple
        if triple and self._look_like_bases(triple[0][::2]):
            triple = []
        single = [[column] for column in self._all(CHANGE)]
        doubtful = [
            [column]
            for column in self._all(_MAYBE_CHANGE)
            if any(holds_protein_change(row[column]) for row in self._sample)
            and not any(names_protein(row[column]) for row in self._sample)
        ]
        coordinate = chromosome + self._all(_BASE_POSITION)[:1]
        return single + triple + doubtful + [coordinate] * (len(coordinate) == 2)

    def _look_like_bases(self, columns: list[int]) -> bool:
        """A, C, G and T are residues too, and some would match by chance."""
        letters = {row[column].upper() for row in self._sample for column in columns}
        vague = all(self._names[column] in _OF_BASES_TOO for column in columns)
        return vague and len(self._sample) >= 5 and letters <= {*"ACGT", ""}

    @staticmethod
    def _text(row: Row, columns: list[int]) -> str:
        if len(columns) == 1:
            return "" if row[columns[0]] in MISSING else row[columns[0]]
        if len(columns) == 2:
            return f"{row[columns[0]]}:{row[columns[1]]}"
        before, position, after = (row[column] for column in columns)
        return "" if position in MISSING else f"{before}{_whole_number(position)}{after}"

    def record(self, row: Row) -> Record:
        terms = ",".join([row[column] for column in self._terms if row[column] not in MISSING])
        text, mentions = self._read(row, terms)
        splicing = bool(terms) and any(says_splicing(m.terms) for m in mentions)
        for column in self._spliceai:
            splicing = splicing or spliceai_is_high(row[column])
        return Record(text, mentions, row, splicing)

    def _plain(self, row: Row, terms: str) -> tuple[str, list[Mention]]:
        protein, change = _first(row, self._proteins), self._text(row, self._change)
        mention = parse_variant(change, protein, implied=self._implied)
        if not (self._transcripts or terms):
            return f"{protein} {change}".strip(), [mention]
        transcript = _first(row, self._transcripts)
        # An id before the change is the one that its position counts along.
        numbered_on = mention.transcript or transcript_id(transcript)
        mentions = [mention._replace(transcript=numbered_on, terms=terms)]
        for column in self._all_effects:
            mentions += maf_mentions(row[column], protein)
        return " ".join(filter(None, (protein, transcript, change))), mentions

    def _clinvar(self, row: Row, terms: str) -> tuple[str, list[Mention]]:
        """`Protein change` mixes isoforms, so only `Name` is read."""
        name = row[self._names.index("name")]
        mention = parse_variant(name)
        if not mention.transcript or is_nucleotide_level(mention.change):
            guesses = (term for pattern, term in _TERM_OF_NAME if re.search(pattern, name, re.I))
            terms = terms or next(guesses, "")
        if not (mention.transcript or is_nucleotide_level(name)):
            return name, [Mention("", "", terms=terms or "unknown")]
        return name, [mention._replace(terms=terms)]

    def _annovar(self, row: Row, terms: str) -> tuple[str, list[Mention]]:
        changes = ",".join(row[column] for column in self._annovar_columns)
        gene = _first(row, self._proteins)
        mentions = list(annovar_mentions(changes, terms)) or [Mention(gene, "", terms=terms)]
        site = [row[column] for column in self._all(["chr", "start", "ref", "alt"])]
        return ":".join(site) or changes, mentions

    def _own_output(self, row: Row, terms: str) -> tuple[str, list[Mention]]:
        """Our `variant` is already in canonical numbering, whatever `transcript` says."""
        text, accession, variant, transcript = (
            row[self._header.index(name)] if name in self._header else ""
            for name in ("input", "accession", "variant", "transcript")
        )
        mention = Mention(accession, variant) if variant else parse_variant(text, transcript)
        return text, [mention._replace(terms=terms)]


def _whole_number(text: str) -> str:
    """A position as a spreadsheet shows it: 1,699, 1.699, 175.0 or 1.75E+02; 2.000 is unclear."""
    if re.fullmatch(r"\d\d?[,.'\s](?!000)\d{3}|\d+[,.]00?", text):
        return re.sub(r"[,.]00?$|\D", "", text)
    if re.fullmatch(r"\d\.\d+[eE]\+?0?[0-4]", text) and float(text).is_integer():
        return str(int(float(text)))
    return text


def _first(row: Row, columns: list[int]) -> str:
    for column in columns:
        if row[column] not in MISSING:
            return row[column]
    return ""
