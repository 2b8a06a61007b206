"""Protein changes and whole variants, as people and programs write them."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote

from deogen.variants.consequences import Kind
from deogen.variants.errors import (
    NotMissenseError,
    UnreadableError,
    UnsupportedError,
    VariantError,
    quoted,
    several_changes,
)
from deogen.variants.hgvs import GenomicChange, parse_genomic, without_assembly
from deogen.variants.residues import AMINO_ACIDS, THREE_LETTER
from deogen.variants.rs_numbers import RS_NUMBER
from deogen.variants.substitution import Substitution

TRANSCRIPT = r"(?:ENS[TP]\d{11}|[NX][MPR]_\d{6,9})(?:\.\d{1,3})?"
LONGEST_CHANGE = 1000
# Patterns are tried from each space or punctuation mark, so their number bounds the time.
_MARK, _MOST_MARKS = re.compile(r"[\W_]"), 60

# Word processors' dashes and arrows, invisible characters and quotes.
_PLAIN = str.maketrans(
    dict.fromkeys("\u2010\u2013\u2212", "-") | dict.fromkeys('\u200b\ufeff\xad"') | {"\u2192": ">"}
)
# deogen has no map of the later kinds, but must not take their numbering for the canonical one.
_ANY_TRANSCRIPT = rf"{TRANSCRIPT}|UC\d{{3}}[A-Z]{{3}}(?:\.\d+)?|LRG_\d+[TP]\d+|CCDS\d+(?:\.\d+)?"
_CHANGE = r"(?:P\.\(?)?[A-Z]{1,3}\d{1,9}(?:[A-Z]{1,3}|[*=])[\w*?]*+"
_DNA = r"[CGMR]\.[^\s,;:()]++"
_CLASS = r"(?:LIKELY[ _])?(?:PATHOGENIC|BENIGN)(?:/LIKELY[ _](?:PATHOGENIC|BENIGN))?|VO?US"
_WORDS = (
    rf"{_CLASS}|(?:VARIANT OF )?UNCERTAIN[ _]SIGNIFICANCE|(?:HET(?:ERO)?|HOMO?|HEMI)(?:ZYGOUS)?"
    r"|DE NOVO|[MP]ATERNAL|GERMLINE|SOMATIC|MISSENSE"
)
_REMARK = rf"{_ANY_TRANSCRIPT}|NC_\d{{6}}\.\d++|{_DNA}|EXON ?\d+|RS\d+|{_WORDS}"
_BEFORE_REMARK = re.compile(rf"(?!:[GM]\.)[\s,;:(]++(?=(?:{_REMARK})(?!\w))", re.I)
_LAST_CHANGE = re.compile(
    rf"(?<![\w.]){_CHANGE}(?P<remarks>(?:[\s,;:()]++(?:{_REMARK}))++[\s)]*+)$", re.I
)
_DNA_FIRST = re.compile(r"[CGMNR]\.[-*\d(\[?ACGT]|EXON ?\d", re.I)
_SPACED_DNA = re.compile(r"\b([cgm]\.) ?([-+*\d_]++) ?([ACGT]++) ?-?> ?([ACGT])", re.I)
_SECOND_VARIANT = re.compile(r"\d(?:[ACGT]+>|DEL|DUP|INS)|IVS ?\d|\b[A-Z]{1,3}\d+[A-Z*]\w*", re.I)
_PROTEIN_PART = re.compile(r"(?<![A-Z])P\..*|(?<=[\s,;:(])[A-Z]{1,3}\d+[A-Z*=]\S*$", re.I | re.S)

_STANDARD = {name.upper(): letter for letter, name in THREE_LETTER.items()}
_STANDARD |= {letter: letter for letter in AMINO_ACIDS}
_UNUSUAL = {
    **dict.fromkeys(["U", "SEC"], "selenocysteine"),
    **dict.fromkeys(["O", "PYL"], "pyrrolysine"),
    **dict.fromkeys(["B", "Z", "J", "ASX", "GLX", "XLE", "XAA"], "an undetermined residue"),
}
_KNOWN = "|".join([*_STANDARD, *_UNUSUAL])

_SIMPLE = re.compile(r"(?:P\.)?([A-Z]{1,3})(\d{1,9})([A-Z]{1,3})", re.ASCII)
_STOP = r"(?:\*|TER|X|STOP)"
_RESIDUE = rf"(?:{_KNOWN}|TER|[X*])"
_AT = rf"{_RESIDUE}\d+"
_SILENT = re.compile(rf"{_AT}(?:=|%3D)")  # half of an exome's changes
# Other ways to write a change, each with the usual way.
_SPELLINGS = [
    (re.compile(pattern), usual)
    for pattern, usual in [
        (rf"(\d+)[\s,;]+({_RESIDUE})[\s,;/>]+({_RESIDUE})", r"\2\1\3"),  # 45 N S
        (rf"(\d+)({_RESIDUE})>\1({_RESIDUE})", r"\2\1\3"),  # 45N>45S
        (rf"(\d+)(?![ACGTU]>[ACGTU]$)({_RESIDUE})>({_RESIDUE})", r"\2\1\3"),  # 45N>S
        (rf"(?![ACGTU]\d+>[ACGTU]$)({_AT})-?>({_RESIDUE})", r"\1\2"),  # N45>S
        (rf"({_RESIDUE})-(\d+)-({_RESIDUE})", r"\1\2\3"),  # Asn-45-Ser
        (rf"(?:\u0394|DELTA|DEL)[ -]?({_AT}\d)", r"\1DEL"),  # deltaF508
        (r"\[([^];]+)\];\[(?:\1|\(?=\)?)\]", r"\1"),  # on both alleles, or beside a normal one
    ]
]
_RUNS = [
    re.compile(pattern)
    for pattern in [
        r"(?P<at>\d+)_\d+(?P<before>[A-Z]+)>(?P<after>[A-Z*]+)",  # 12_13GG>GD
        r"(?P<before>[A-Z]{2,})(?P<at>\d+)(?P<after>[A-Z*]{2,})",  # GG12GD
        rf"(?P<before>{_KNOWN})(?P<at>\d+)_(?P<second>{_KNOWN})(?P<end>\d+)"
        r"DELINS(?P<after>[A-Z*]+)",
    ]
]
_SEVERAL = re.compile(rf"{_AT}[A-Z*=?]+[-_:;,/+&|]*(?:P\.)?{_AT}[A-Z*=?].*")
_FIRST_METHIONINE = re.compile(r"(?:M|MET)1(?:\?|DEL|EXT.*|_[A-Z]+\d+(?:\?|DEL))")
_KINDS = [
    (re.compile(pattern), kind)
    for pattern, kind in [
        (rf"{_AT}(?:_{_AT})?[A-Z]*FS(?:{_STOP}[\d?]*|\d*)", Kind.FRAMESHIFT),
        (rf"{_AT}(?:_{_AT})?_?SPLICE", Kind.SPLICE_SITE),
        (rf"=|_WT|_SY|{_AT}(?:_{_AT})?=|{_STOP}\d+{_STOP}", Kind.SYNONYMOUS),
        (rf"0\??|{_FIRST_METHIONINE.pattern}", Kind.START_LOSS),
        (rf"{_STOP}\d+(?:[A-Z?]+|[A-Z]*EXT.*)", Kind.STOP_LOSS),
        (rf"{_AT}(?:(?:_{_AT})?(?:DEL)?INS[A-Z]*)?{_STOP}", Kind.STOP_GAIN),
        (rf"{_RESIDUE}?\d+(?:_{_RESIDUE}?\d+)?(?:DEL|INS|DUP)[A-Z\d*]*", Kind.IN_FRAME),
        (rf"\?|{_AT}(?:_{_AT})?\?", Kind.UNKNOWN),
    ]
]
_NUCLEOTIDE = re.compile(
    r"[CGMNR]\.[\d(*?\[-]|[CGMNR]\.[ACGT]\d|\d+[ACGT]+>[ACGT]"
    r"|\d+(?:[-_]\d+)?(?:DEL|INS|DUP)(?:[ACGT]+|\d+)$",  # as in BRCA1 185delAG
    re.I,
)
# RS1, in capitals, is a gene.
_COORDINATE = re.compile(
    r"(?:chr\w+?|\d\d?|[XY]|MT?)[\s:_,;-]+(?:[gm]\.[\d(]|\d{3}|\d\d?,\d{3})|(?-i:rs)\d+$|NC_\d",
    re.I,
)
_GENOMIC = re.compile(rf"(?!rs)(?:{_COORDINATE.pattern}|M\.)", re.I)

_NAMES = re.compile(
    rf"(?P<transcript>{TRANSCRIPT})(?:_\d+)?(?:\s*\((?P<gene>[^()]+)\))?"
    rf"|(?P<gene_first>[\w.-]+)\s*\((?P<transcript_last>{TRANSCRIPT})\)"
    r"|(?P<isoform>(?P<accession>[A-Z]\d[A-Z\d]{3}\d(?:[A-Z][A-Z\d]{2}\d)?)-\d+)",
    re.I,
)
# The commonest case: a name that is neither an Ensembl id nor a change, and a simple change.
_PLAIN_VARIANT = re.compile(
    r"(?!ENS|[A-Z]{1,3}\d+[A-Z]{1,3}\W)([A-Z][A-Z\d]+)[ :\t,]((?:P\.)?[A-Z]{1,3}\d+[A-Z]{1,3})",
    re.I | re.ASCII,
)
_FIRST_WORD = re.compile(
    r"((?:HGNC:|UNIPROT(?:KB)?:)?+[^\s:,;(]+(?: ?\([\w-]+(?:\.\d+)?\))?)[\s:,;]+(.*)", re.I | re.S
)
_GLUED = re.compile(
    rf"(?!P\.)([\w.-]{{2,40}}?)(?:[-_./|]| ?\()"
    rf"((?:P\.\(?)?{_AT}(?:{_RESIDUE}|=|DEL|[A-Z]*FS\S*)\)*)",
    re.I,
)
_NO_NAME = re.compile(
    rf"[PCGMNR]\.|P |\[|EXON ?\d|(?:{_KNOWN})[\s,;]+\d|\d+[\s,;]+(?:{_KNOWN})[\s,;/>]", re.I
)


class Mention(NamedTuple):
    """What an input says of one variant on one protein or transcript. Any part may be empty."""

    protein: str
    change: str
    transcript: str = ""
    terms: str = ""  # the annotator's words for the consequence
    length: int = 0  # of the transcript's protein
    sequence: str = ""  # of the transcript's protein
    cells: Sequence[str] = ()  # shown in the output if this mention is the one chosen
    note: str = ""
    error: VariantError | None = None  # what the reader found wrong
    also_named: Sequence[str] = ()  # what else its row calls the protein
    dna: GenomicChange | None = None
    coding: str = ""  # its c. name, on the same transcript as the change
    rs_number: str = ""  # that a text gives beside the change


@lru_cache(maxsize=256)  # A record repeats a change on many transcripts.
def parse_change(text: str, *, from_start: bool = True) -> Substitution:
    """Read one missense change, or raise the `VariantError` that says what the text is instead.

    Unless it counts `from_start` of the protein, a first methionine is one like any other.

    >>> parse_change("p.(Asn45Ser)")
    Substitution(wild_type='N', position=45, mutant='S')
    """
    match = _SIMPLE.fullmatch(bare := text.upper().removeprefix("P."))
    if not (match and match[1] in _STANDARD):
        if _SILENT.fullmatch(bare):
            raise Kind.SYNONYMOUS.error(text.strip())
        match = _SIMPLE.fullmatch(bare := _bare(text))
    if match and match[1] in _STANDARD and match[3] in _STANDARD:
        change = Substitution(_STANDARD[match[1]], int(match[2]), _STANDARD[match[3]])
        if change.wild_type == change.mutant:
            raise Kind.SYNONYMOUS.error(text)
        if from_start and change.position == 1 and change.wild_type == "M":
            raise Kind.START_LOSS.error(text)
        return change
    if not from_start and _FIRST_METHIONINE.fullmatch(bare):
        raise (Kind.IN_FRAME if bare.endswith("DEL") else Kind.UNKNOWN).error(text.strip())
    raise _why_not_missense(text.strip(), bare)


@lru_cache(maxsize=1024)
def _bare(text: str) -> str:
    """Upper case, without `p.`, brackets, spaces or URL escapes."""
    bare = re.sub("^p ?(?=[A-Z])", "", unquote(text).strip()).upper()
    if len(bare) > LONGEST_CHANGE:
        return ""
    bare = bare.removeprefix("P.")
    for spelling, usual in _SPELLINGS:
        if match := spelling.fullmatch(bare):
            bare = match.expand(usual)
    return _without_unchanged(re.sub(r"[\s()\[\]]", "", bare).removeprefix("P."))


def _without_unchanged(bare: str) -> str:
    """A run of residues of which one changes is that change."""
    if single := re.fullmatch(rf"({_AT})DELINS({_KNOWN})", bare):
        return single[1] + single[2]
    for match in filter(None, (pattern.fullmatch(bare) for pattern in _RUNS)):
        parts = match.groupdict()
        if "end" in parts and int(parts["end"]) != int(parts["at"]) + 1:
            continue
        runs = [parts["before"] + parts.get("second", ""), parts["after"]]
        names = [re.findall("...?", run) for run in runs]
        if all(name in _STANDARD or name == "TER" for run in names for name in run):
            runs = ["".join(_STANDARD.get(name, "*") for name in run) for run in names]
        elif len(parts["before"]) == 3 or set("".join(runs)) - set(AMINO_ACIDS + "*"):
            continue  # perhaps a misspelt name
        if len(runs[0]) > 1 and not re.match("FS|DEL|INS|DUP|EXT", parts["after"]):
            return change_from_residues(parts["at"], *runs) or bare
    return bare


def _why_not_missense(text: str, bare: str) -> VariantError:
    if not text:
        return UnreadableError("No protein change is given; write one such as N45S.")
    if is_nucleotide_level(text):
        return UnsupportedError(
            f"{quoted(text)} is a change of DNA; give a c. name with its gene, a coordinate with "
            "its alleles, or the protein change."
        )
    for pattern, kind in _KINDS:
        if pattern.fullmatch(bare):
            return kind.error(text)
    if _SEVERAL.fullmatch(bare) or _is_run_of_residues(bare):
        return several_changes(text)
    if match := _SIMPLE.fullmatch(bare):
        residues = match[1], match[3]
        if all(residue in _STANDARD or residue in _UNUSUAL for residue in residues):
            name = _UNUSUAL.get(residues[0]) or _UNUSUAL[residues[1]]
            return UnsupportedError(
                f"{quoted(text)} involves {name}, and the models know only the 20 standard "
                "amino acids; assess it by other means."
            )
    if re.fullmatch(rf"{_AT}(?:=|{_RESIDUE})[/^,]+{_RESIDUE}", bare):
        return UnsupportedError(
            f"{quoted(text)} gives alternatives for one residue; write each as a change of its own."
        )
    return UnreadableError(
        f"{quoted(text)} cannot be read as a protein change; write it as N45S or p.Asn45Ser."
    )


def _is_run_of_residues(bare: str) -> bool:
    """As in `GlyAla12AspVal`, or MAF's `GAGG12DVAA`."""
    match = re.fullmatch(r"([A-Z]{4,})\d+([A-Z]{4,})", bare)
    return match is not None and len(match[1]) == len(match[2])


@lru_cache(maxsize=256)
def is_nucleotide_level(text: str) -> bool:
    return bool(
        _NUCLEOTIDE.match(text, 0, LONGEST_CHANGE) or _COORDINATE.match(text, 0, LONGEST_CHANGE)
    )


def parse_variant(text: str, protein: str = "", *, implied: bool = False) -> Mention:
    """Split a variant into its names and its change; `protein` serves if it names none.

    `C1R:S152L` names a gene, unless a protein is given or `implied`: then it is two changes.

    >>> parse_variant("NM_000546.6(TP53):c.524G>A (p.Arg175His)")[:3]
    ('TP53', 'p.Arg175His', 'NM_000546.6')
    """
    if len(text) > LONGEST_CHANGE:
        return _after_sequence(text)
    if not protein and (plain := _PLAIN_VARIANT.fullmatch(text)):
        return Mention(plain[1], plain[2])
    protein, transcript = split_names(protein)
    if _SIMPLE.fullmatch(text.upper()):
        return Mention(protein, text, transcript)
    if len(text) > _MOST_MARKS and len(_MARK.findall(text := " ".join(text.split()))) > _MOST_MARKS:
        is_several = len(re.findall(r"[A-Z]\d+[A-Z]", text, re.I)) > 1
        return Mention(protein, "", error=several_changes(text) if is_several else _too_long(text))
    implied = implied or bool(protein or transcript)
    typed, assembly = without_assembly(_as_typed(text))
    change, suffix = _without_suffix(typed)
    if suffix and _is_gene_symbol(change, implied):
        change, suffix = typed, ""
    if (glued := _GLUED.fullmatch(change)) and not is_readable(change):
        change = f"{glued[1]} {glued[2]}"
    for is_first in (True, False):
        parts = _FIRST_WORD.fullmatch(change)
        if not parts or _COORDINATE.match(change) or _NO_NAME.match(change):
            break
        name, named_transcript = split_names(parts[1])
        if not named_transcript and (not is_first or (implied and is_readable(name))):
            break
        protein, transcript, change = name or protein, named_transcript or transcript, parts[2]
    change, prefix = _without_prefix(change)
    transcript = _last_transcript(prefix) or transcript or _last_transcript(suffix)
    mention = Mention(protein, change, transcript)
    try:
        return _with_dna(mention, f"{prefix} {suffix}", assembly, typed)
    except VariantError as error:
        return mention._replace(
            change=change if is_nucleotide_level(change) else typed, error=error
        )


def _after_sequence(text: str) -> Mention:
    """Only a protein's sequence can make a variant this long."""
    match = re.fullmatch(r"\s*+([A-Z]++\*?)[\s:,;]++(.*)", text, re.I | re.S)
    if match and len(match[2]) <= LONGEST_CHANGE:
        return parse_variant(match[2], match[1])
    if len(text.strip()) <= LONGEST_CHANGE:
        return parse_variant(text.strip())
    return Mention("", "", error=_too_long(text))


def _too_long(text: str) -> UnreadableError:
    return UnreadableError(f"{quoted(text)} is too long for a variant; write it as N45S.")


def _with_dna(mention: Mention, remarks: str, assembly: str, text: str) -> Mention:
    """Add the changes of DNA in the text, none of which may be a second variant."""
    change = mention.change
    if is_nucleotide_level(change):
        change, *rest = _BEFORE_REMARK.split(change, maxsplit=1)
        if rest and re.sub(rf"(?:{_REMARK})(?!\w)|[\s,;:()]", "", rest[0], flags=re.I):
            change, rest = mention.change, []
        remarks = " ".join([change] * change.lower().startswith("c.") + rest)
        transcript = mention.transcript or _last_transcript(remarks)
        mention = mention._replace(change=change, transcript=transcript)
        if _GENOMIC.match(change):
            mention = mention._replace(dna=parse_genomic(change, assembly))
    elif not remarks.strip():
        return mention
    for name in re.findall(r"(?:NC_[\d.]+:|CHR\w+:)G\.[^\s,;:()]+|\bM\.[^\s,;:()]+", remarks, re.I):
        if mention.dna not in (None, dna := parse_genomic(name, assembly)):
            raise several_changes(text)
        mention = mention._replace(dna=dna)
    coding = re.findall(r"\bc\.(?:\[[^\s]*\]|[^\s,;:()]+)", remarks, re.I)
    others = _SECOND_VARIANT.findall(re.sub(rf"(?:{_REMARK})(?!\w)", " ", remarks, flags=re.I))
    if len({name.upper() for name in coding}) > 1 or not all(_is_same(o, change) for o in others):
        raise several_changes(text)
    coding = [change] if change.lower().startswith("c.") else coding
    numbers = RS_NUMBER.findall(remarks)
    return mention._replace(coding="".join(coding[:1]), rs_number="".join(numbers[:1]))


def _is_same(one: str, other: str) -> bool:
    """As `same_change`, for changes with nothing around them."""
    try:
        return parse_change(one) == parse_change(other)
    except VariantError:
        return re.findall(r"\d+", one)[:1] == re.findall(r"\d+", other)[:1]


def is_remark(word: str) -> bool:
    """Whether it is a zygosity, a class or an assembly, such as may follow a variant."""
    return bool(re.fullmatch(rf"\(?(?:{_WORDS}|GRCH3[78]|HG19|HG38)\)?", word, re.I))


def is_variant(text: str) -> bool:
    """Whether the text is meant as a variant of any kind, rather than the name of a protein."""
    mention = parse_variant(text)
    return bool(mention.protein or mention.transcript) or is_nucleotide_level(mention.change)


def is_readable(change: str) -> bool:
    """Whether the text is a change of any kind, with no name before it."""
    try:
        parse_change(change)
    except VariantError as error:
        return not isinstance(error, UnreadableError)
    return True


def holds_protein_change(text: str) -> bool:
    """Whether the text gives a change of a protein, missense or not."""
    try:
        parse_change(parse_variant(text).change)
    except VariantError as error:
        return isinstance(error, NotMissenseError)
    return True


def same_change(one: str, other: str) -> bool:
    """Whether two texts give one change, perhaps in two notations. Of a stop, its place tells."""
    return _is_same(parse_variant(one).change, parse_variant(other).change)


@lru_cache(maxsize=1 << 16)
def split_names(text: str) -> tuple[str, str]:
    """The protein or gene, and the transcript or isoform, in a name such as `NM_000546.6(TP53)`."""
    text = text.strip()
    match = len(text) <= LONGEST_CHANGE and _NAMES.fullmatch(text)
    if not match:
        return text, ""
    gene = match["gene"] or match["gene_first"] or match["accession"] or ""
    return gene, (match["transcript"] or match["transcript_last"] or match["isoform"]).upper()


@lru_cache(maxsize=1 << 16)
def transcript_id(text: str) -> str:
    """The Ensembl or RefSeq id in a cell; any other name of a transcript is kept as it is."""
    ids = set(re.findall(TRANSCRIPT, text.upper()))
    return ids.pop() if len(ids) == 1 else text


def change_from_residues(position: str, wild_type: str, mutant: str) -> str:
    """The change that annotators give as a first position and the residues before and after."""
    if len(wild_type) == len(mutant) > 1 and position.isdecimal() and len(position) < 10:
        changes = [
            f"{before}{int(position) + offset}{after}"
            for offset, (before, after) in enumerate(zip(wild_type, mutant, strict=True))
            if before != after
        ]
        return next((change for change in changes if change.endswith("*")), ";".join(changes))
    return f"{wild_type}{position}{mutant}" if len(wild_type) == len(mutant) == 1 else ""


def _as_typed(text: str) -> str:
    """In plain characters, without a closing comment or punctuation."""
    text = unicodedata.normalize("NFKC", text).translate(_PLAIN).partition(" #")[0].strip()
    if not re.search(r"\d:[ACGTN]+:\.$", text, re.I):  # where the dot stands for no allele
        text = text.rstrip(" ,;.") or text
    return _SPACED_DNA.sub(r"\1\2\3>\4", text)


def _without_suffix(text: str) -> tuple[str, str]:
    """`p.R175H (NM_000546.6:c.524G>A, het)` gives `p.R175H` and the remarks."""
    match = _LAST_CHANGE.search(text)
    return (text[: match.start("remarks")], match["remarks"]) if match else (text, "")


def _is_gene_symbol(word: str, implied: bool) -> bool:
    """SCN5A and F13B are shaped like changes, and B2M is one if a protein is implied."""
    if not (match := re.fullmatch(r"([A-Z]{1,3})\d+([A-Z]{1,3})", word.upper())):
        return False
    is_change = match[1] in _STANDARD and re.fullmatch("[^BJOUZ]|...?", match[2])
    return not is_change or (len(word) == 3 and not implied)


def _without_prefix(change: str) -> tuple[str, str]:
    """`exon5:c.524G>A (NP_000537.3:p.R175H)` gives `p.R175H` and what is before it."""
    part = _DNA_FIRST.match(change) and _PROTEIN_PART.search(change)
    if not part:
        return change, ""
    text = change[part.start() :]
    unbalanced = text.count(")") > text.count("(")
    return text.removesuffix(")" * unbalanced), change[: part.start()]


def _last_transcript(text: str) -> str:
    return "".join(re.findall(_ANY_TRANSCRIPT, text.upper())[-1:])
