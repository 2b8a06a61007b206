"""The consequence fields of VEP, SnpEff, bcftools csq, ANNOVAR and MAF, as mentions."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache

from deogen.variants.errors import UnsupportedError
from deogen.variants.identifiers import products
from deogen.variants.notation import Mention, change_from_residues, transcript_id
from deogen.variants.readers.records import MISSING

Fields = Mapping[str, str]

VEP_FIELDS = (
    *("Allele", "ALLELE_NUM", "Consequence", "SYMBOL", "Gene", "Feature", "HGVSc", "HGVSp"),
    *("Protein_position", "Amino_acids", "WildtypeProtein"),
)
SNPEFF_FIELDS = (
    *("Allele", "Annotation", "Annotation_Impact", "Gene_Name", "Gene_ID", "Feature_Type"),
    *("Feature_ID", "Transcript_BioType", "Rank", "HGVS.c", "HGVS.p", "cDNA.pos", "CDS.pos"),
    *("AA.pos", "Distance", "ERRORS"),
)
BCFTOOLS_FIELDS = (
    *("Consequence", "gene", "transcript", "biotype", "strand", "amino_acid_change"),
    "dna_change",
)
# An annotator's position always counts along some transcript.
_UNNAMED = "an unnamed transcript"


@lru_cache(maxsize=1 << 16)
def _gene(symbol: str, gene_id: str) -> str:
    """The id where it is known, since symbols pass from gene to gene."""
    return gene_id if products(gene_id)[1] else symbol or gene_id


def _length(position: str) -> int:
    length = position.partition("/")[2]
    return int(length) if length.isdecimal() and len(length) < 10 else 0


def vep_mention(fields: Fields) -> Mention:
    gene = _gene(fields.get("SYMBOL", ""), fields.get("Gene", ""))
    protein_id, _, change = fields.get("HGVSp", "").rpartition(":")
    position, residues = fields.get("Protein_position", ""), fields.get("Amino_acids", "")
    if residues and not change:
        before, slash, after = residues.partition("/")
        first = re.split("[-/]", position)[0]
        change = change_from_residues(first, before, after if slash else "=")
    transcript = fields.get("Feature", "")
    if not change:
        return Mention(gene, "", transcript, fields.get("Consequence", ""))
    versioned = fields.get("HGVSc", "").partition(":")[0]
    if versioned.startswith(transcript):
        transcript = versioned
    transcript = transcript_id(transcript or protein_id) or _UNNAMED
    sequence = fields.get("WildtypeProtein", "")
    return Mention(
        gene, change, transcript, fields.get("Consequence", ""), _length(position), sequence
    )


def snpeff_mention(fields: Fields) -> Mention | None:
    terms = fields.get("Annotation", "")
    if re.fullmatch("sequence_feature|structural_interaction.*|protein_protein_contact", terms):
        return None  # remarks on a residue, beside the entry that gives the consequence
    error = None
    if "REF_DOES_NOT_MATCH_GENOME" in fields.get("ERRORS", ""):
        error = UnsupportedError(
            "SnpEff found another reference base here; annotate with the right genome build."
        )
    return Mention(
        _gene(fields.get("Gene_Name", ""), fields.get("Gene_ID", "")),
        fields.get("HGVS.p", ""),
        transcript_id(fields.get("Feature_ID", "")) or _UNNAMED * bool(fields.get("HGVS.p")),
        terms,
        _length(fields.get("AA.pos", "")),
        error=error,
    )


def bcftools_mention(fields: Fields) -> Mention:
    terms = fields["Consequence"]
    if terms.startswith("@"):
        reason = (
            f"bcftools gives this variant's effect jointly with the one at position {terms[1:]}; "
            "see that row, or run bcftools csq with --local-csq."
        )
        return Mention("", "", error=UnsupportedError(reason))
    residues = re.fullmatch(r"(\d+)(\D+)(?:>\d+(\D+))?", fields.get("amino_acid_change", ""))
    change = change_from_residues(residues[1], residues[2], residues[3] or "=") if residues else ""
    note = ""
    if "+" in fields.get("dna_change", ""):
        note = f"This is the joint effect of the phased variants {fields['dna_change']}."
    elif terms.startswith("*"):
        note = "bcftools finds a stop before it on the same haplotype."
    transcript = transcript_id(fields.get("transcript", "")) or _UNNAMED * bool(change)
    return Mention(fields.get("gene", ""), change, transcript, terms, note=note)


def is_annovar_field(name: str, field: str) -> bool:
    """ANNOVAR adds the database to a name, as in `Gene.refGene`."""
    return bool(re.fullmatch(rf"{field}(?:[._]\w+)?", name, re.I))


def annovar_mentions(changes: str, functions: Iterable[str], gene: str) -> list[Mention]:
    """From `GENE:NM_144701:exon9:c.G1142A:p.R381Q` and its like, joined by `,` or `;`."""
    terms, mentions = ",".join(words for words in functions if words not in MISSING), []
    for entry in dict.fromkeys(re.split("[,;]", changes)):
        parts = entry.strip().split(":")
        if len(parts) > 2:
            change = parts[-1] if parts[-1].lower().startswith("p.") else ""
            mentions.append(Mention(parts[0], change, transcript_id(parts[1]) or _UNNAMED, terms))
    return mentions or [Mention(gene, "", terms=terms)]


def annovar_alleles(info: str) -> list[list[Mention]]:
    """From the INFO of `table_annovar.pl -vcfinput`, which has a block for each allele."""
    blocks = info.split("ALLELE_END")[:-1]
    return [_annovar_block([p.partition("=")[::2] for p in block.split(";")]) for block in blocks]


def _annovar_block(pairs: list[tuple[str, str]]) -> list[Mention]:
    def values(field: str) -> list[str]:
        return [text.replace(r"\x3b", ";") for name, text in pairs if is_annovar_field(name, field)]

    functions = values("ExonicFunc") + values("Func")
    return annovar_mentions(",".join(values("AAChange")), functions, "".join(values("Gene")[:1]))


def maf_mentions(all_effects: str, gene: str) -> Iterable[Mention]:
    """A gene's entries in `all_effects`: symbol, terms, protein change, transcript and more."""
    for entry in all_effects.split(";"):
        parts = entry.split(",")
        transcripts = [i for i, part in enumerate(parts) if re.match("ENST|[NX]M_", part, re.I)]
        if parts[0] == gene and transcripts and transcripts[0] > 2:
            *terms, change, transcript = parts[1 : transcripts[0] + 1]
            yield Mention(gene, change, transcript_id(transcript), ",".join(terms))
