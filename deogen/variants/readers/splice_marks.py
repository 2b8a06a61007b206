"""Signs in a user's file that a variant may affect splicing, under whatever name they come."""

import re
from collections.abc import Callable
from functools import lru_cache, partial

SPLICEAI_LIMIT = 0.2  # also for Pangolin, whose scale is the same
DBSCSNV_LIMIT = 0.6
# A score of 0.2 or more as SpliceAI and Pangolin write it, for a first look at many lines.
HIGH_SCORE = r"(?i)(?:[|:]|(?:splice|pangolin|DS_)\w*=)-?(?:0\.[2-9]|1\.0)"
_YES = {"1", "true", "yes", "y", "x", "+", "high", "likely", "possible", "affected"}
# The words also stand in denials, and in the names and descriptions of genes.
_MARK = re.compile(
    r"(?<!\bno )(?<!\bnot )(?<!\bnon[ _-])(?<!\bnon)(?<!alternative[ _])(?<!no effect on )"
    r"(?:splic(?!e[\W_]?ai|eosom|ed\b|\w{0,5}[ _](?:factor|regulat|endonucl|ligase|isoform))"
    r"|splice[\W_]?ai[^\d\t<|]{0,20}(?:0?[.,][2-9]|1[.,]0)"
    r"|exon[ _-]skip|skipping of exon|cryptic[ _](?:donor|acceptor|exon|site))"
)


def marks_splicing(text: str) -> bool:
    """Whether a consequence or a remark speaks of splicing, as `Splice_Region` does."""
    text = text.lower()
    return _has_keyword(text) and bool(_MARK.search(text))


def _has_keyword(text: str) -> bool:
    return "splic" in text or "skip" in text or "cryptic" in text


def may_hold_marks(text: str) -> bool:
    """A quick look at many names and values, before each is tested."""
    text = text.lower()
    return _has_keyword(text) or "score" in text or "pangolin" in text or "dbscsnv" in text


@lru_cache(maxsize=4096)
def splice_test(name: str) -> Callable[[str], bool] | None:
    """For a column or field that is about splicing by its name: whether a value is a mark."""
    name = name[:200].lower()
    if re.search("spliceai|splice.ai|pangolin", name):
        is_score = not re.search("dp|pos|loc|symbol|gene", name)
        return partial(_reaches, SPLICEAI_LIMIT) if is_score else None
    if re.search(r"dbscsnv|(?<![a-z])(?:ada|rf)[ _]score", name):
        return partial(_reaches, DBSCSNV_LIMIT)
    if marks_splicing(name) and not re.search("dist|pos|offset", name):
        return lambda value: value.lower() in _YES
    return None


def _reaches(limit: float, text: str) -> bool:
    """For scores, SpliceAI's `ALLELE|SYMBOL|4 scores|4 places` or Pangolin's `place:score`."""
    if ":" in text:
        scores = re.findall(r": ?(-?\d*\.\d+)", text)
    elif "|" in text:
        scores = [score for entry in re.split("[,&]", text) for score in entry.split("|")[-8:-4]]
    else:
        scores = re.split("[;&]", text) if text.count(".") < 2 else re.split("[,;&]", text)
    return text.lower() in _YES or any(score and _number(score) >= limit for score in scores)


def _number(text: str) -> float:
    """The first in the text, as in `DG 0.85 (donor gain)`."""
    found = re.search(r"(?<![\w.,])(?:[01](?:[.,]\d+)?|[.,]\d+)(?:e-\d{1,3})?(?!\d)", text, re.I)
    return float(found[0].replace(",", ".")) if found else 0.0
