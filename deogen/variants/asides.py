"""What reports write around a protein change: its DNA change, transcript, exon and zygosity."""

import re
import unicodedata

TRANSCRIPT = r"(?:ENS[TP]\d{11}|[NX][MPR]_\d{6,9})(?:\.\d{1,3})?"
LONGEST_CHANGE = 1000

# Word processors' dashes and arrows, invisible characters and quotes.
_PLAIN = str.maketrans(
    dict.fromkeys("\u2010\u2013\u2212", "-") | dict.fromkeys('\u200b\ufeff\xad"') | {"\u2192": ">"}
)
# deogen has no map of the later kinds, but must not take their numbering for the canonical one.
_ANY_TRANSCRIPT = rf"{TRANSCRIPT}|UC\d{{3}}[A-Z]{{3}}(?:\.\d+)?|LRG_\d+[TP]\d+|CCDS\d+(?:\.\d+)?"
_CHANGE = r"(?:P\.\(?)?[A-Z]{1,3}(?P<position>\d{1,9})(?:[A-Z]{1,3}|[*=])(?P<rest>[\w*?]*+)"
_ASIDE = (
    rf"{_ANY_TRANSCRIPT}|[CGMR]\.[^\s,;:()]++|EXON ?\d+|RS\d+|(?:HET(?:ERO)?|HOMO?|HEMI)(?:ZYGOUS)?"
)
_LAST_CHANGE = re.compile(
    rf"(?<![\w.]){_CHANGE}(?P<asides>(?:[\s,;:()]++(?:{_ASIDE}))++[\s)]*+)$", re.I
)
_DNA_FIRST = re.compile(r"[CGMNR]\.[-*\d(\[?ACGT]|EXON ?\d", re.I)
_PROTEIN_PART = re.compile(r"(?<![A-Z])P\..*|(?<=[\s,;:(])[A-Z]{1,3}\d+[A-Z*=]\S*$", re.I | re.S)


def as_typed(text: str) -> str:
    """In plain characters, without a closing comment or punctuation."""
    text = unicodedata.normalize("NFKC", text).translate(_PLAIN).partition(" #")[0].strip()
    return text.rstrip(" ,;.") or text


def without_closing_asides(text: str) -> tuple[str, str]:
    """`p.R175H (NM_000546.6:c.524G>A, het)` gives `p.R175H` and the transcript."""
    match = _LAST_CHANGE.search(text, max(0, len(text) - LONGEST_CHANGE))
    if not match:
        return text, ""
    # A DNA change in another codon is a second variant. A frameshift may be named further on.
    codons = {(int(base) + 2) // 3 for base in re.findall(r"c\.(\d{1,9})", match["asides"], re.I)}
    if codons - {int(match["position"])} and "fs" not in text[: match.start("asides")].lower():
        return text, ""
    return text[: match.start("asides")], _last_transcript(match["asides"])


def without_opening_asides(change: str) -> tuple[str, str]:
    """`exon5:c.524G>A (NP_000537.3:p.R175H)` gives `p.R175H` and the transcript."""
    part = _DNA_FIRST.match(change) and _PROTEIN_PART.search(change[:LONGEST_CHANGE])
    if not part:
        return change, ""
    text = change[part.start() :]
    unbalanced = text.count(")") > text.count("(")
    return text.removesuffix(")" * unbalanced), _last_transcript(change[: part.start()])


def _last_transcript(text: str) -> str:
    return "".join(re.findall(_ANY_TRANSCRIPT, text.upper())[-1:])
