"""The usual names of columns, and whether a row is a header by them."""

from deogen.variants.notation import holds_protein_change
from deogen.variants.readers.delimited import Row
from deogen.variants.readers.exports import is_clinvar
from deogen.variants.readers.records import Reading
from deogen.variants.readers.tables import plain_name
from deogen.variants.readers.twins import unnumbered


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
