"""The consequence fields of VEP, SnpEff, bcftools csq, ANNOVAR and MAF, as mentions."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from deogen.variants.consequences import says_missense
from deogen.variants.errors import ContradictionError, UnsupportedError
from deogen.variants.identifiers import products
from deogen.variants.notation import Mention, change_from_residues, transcript_id
from deogen.variants.readers.records import MISSING
from deogen.variants.residues import THREE_LETTER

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
_THREE_LETTERS = re.compile(r"p\.([A-Z][a-z]{2})(\d{1,9})([A-Z][a-z]{2})")
_ESCAPE = re.compile("%(3[ABD]|2[5C]|0[9AD])")


class Annotator(NamedTuple):
    """The layout of the entries under one key of a VCF's INFO."""

    key: str
    fields: Sequence[str]
    mention: Callable[[Fields], Mention | None]
    terms: str  # this and the following are names of fields
    symbol: str
    gene_id: str
    transcript: str
    changes: Sequence[str]  # all empty for an allele outside the codons


def annotator_of(key: str, description: str) -> Annotator | None:
    """By the fields that the header lists, since any of the programs can be told another key."""
    layout = re.search(r"(?:Format|annotations): *'?([^\"']+)", description)
    fields = [name.strip() for name in layout[1].split("|")] if layout else []
    if "Consequence" in fields and {"Feature", "HGVSp", "Amino_acids"} & set(fields):
        names = "Consequence", "SYMBOL", "Gene", "Feature"
        return Annotator(key, fields, vep_mention, *names, ("HGVSp", "Amino_acids"))
    if key == "BCSQ" or "amino_acid_change" in description:
        names = "Consequence", "gene", "gene", "transcript"
        return Annotator(key, BCFTOOLS_FIELDS, bcftools_mention, *names, BCFTOOLS_FIELDS[-2:])
    if key == "ANN" or fields[:2] == ["Allele", "Annotation"]:
        names = "Annotation", "Gene_Name", "Gene_ID", "Feature_ID"
        return Annotator(key, SNPEFF_FIELDS, snpeff_mention, *names, ("HGVS.p",))
    return None


@lru_cache(maxsize=1 << 16)
def _gene(symbol: str, gene_id: str) -> str:
    """The id where it is known, since symbols pass from gene to gene."""
    return gene_id if products(gene_id)[1] else symbol or gene_id


def _length(position: str) -> int:
    length = position.partition("/")[2]
    return int(length) if length.isdecimal() and len(length) < 10 else 0


def decoded(text: str) -> str:
    """Without the VCF's escapes, such as `%3D` for `=`."""
    return _ESCAPE.sub(lambda code: chr(int(code[1], 16)), text) if "%" in text else text


def vep_mention(fields: Fields) -> Mention:
    gene = _gene(fields.get("SYMBOL", ""), fields.get("Gene", ""))
    transcript, terms = fields.get("Feature", ""), fields.get("Consequence", "")
    if not (fields.get("HGVSp") or fields.get("Amino_acids") or says_missense(terms)):
        return Mention(gene, "", transcript, terms)
    protein_id, _, change = decoded(fields.get("HGVSp", "")).rpartition(":")
    position, residues = fields.get("Protein_position", ""), fields.get("Amino_acids", "")
    position = position.removesuffix(".0")  # as pandas saves a column with gaps
    if residues and not change:
        before, slash, after = residues.partition("/")
        first = re.split("[-/]", position)[0]
        change = change_from_residues(first, before, after if slash else "=")
    if not (change or says_missense(terms)):
        return Mention(gene, "", transcript, terms)
    versioned, _, coding = fields.get("HGVSc", "").partition(":")
    if versioned and versioned.startswith(transcript):
        transcript = versioned
    return Mention(
        gene,
        change,
        transcript_id(transcript or protein_id) or _UNNAMED,
        terms,
        _length(position),
        fields.get("WildtypeProtein", ""),
        error=_contradiction(change, position, residues),
        coding=coding,
    )


def _contradiction(change: str, position: str, residues: str) -> ContradictionError | None:
    """VEP gives a substitution twice: as HGVSp, and as a position and two residues."""
    first = position.partition("/")[0]
    if len(residues) == 3 and first.isdecimal() and (named := _THREE_LETTERS.fullmatch(change)):
        stated = THREE_LETTER.get(residues[0]), first, THREE_LETTER.get(residues[2])
        if all(stated) and named.groups() != stated:
            problem = f"The annotation gives both {change} and {residues} at residue {first[:9]}"
            return ContradictionError(problem)
    return None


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
        coding=fields.get("HGVS.c", "") if fields.get("HGVS.p") or says_missense(terms) else "",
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


@lru_cache(maxsize=4096)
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
            coding = next((part for part in parts if part.startswith("c.")), "")
            coding = re.sub(r"^c\.([ACGT])(\d+)([ACGT])$", r"c.\2\1>\3", coding)
            transcript = transcript_id(parts[1]) or _UNNAMED
            mentions.append(Mention(parts[0], change, transcript, terms, coding=coding))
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
