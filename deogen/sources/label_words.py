"""What the words and numbers of a label column mean. Nothing here guesses."""

import re
from collections.abc import Collection
from enum import IntEnum

from deogen.variants.errors import listed


class Meaning(IntEnum):
    UNCLASSIFIED = -1
    BENIGN = 0
    PATHOGENIC = 1


class UnclearLabelsError(ValueError):
    """Labels that could be read either way; the message says what would settle it."""


_TERMS = {
    Meaning.PATHOGENIC: (
        "pathogenic, likely pathogenic, probably pathogenic, p, lp, plp, disease, disease causing, "
        "deleterious, damaging, harmful"
    ),
    Meaning.BENIGN: (
        "benign, likely benign, probably benign, b, lb, blb, polymorphism, neutral, tolerated, "
        "harmless, non pathogenic, not pathogenic"
    ),
    Meaning.UNCLASSIFIED: (
        "unclassified, us, vus, uncertain, uncertain significance, unknown, unknown significance, "
        "variant of uncertain significance, vus high, vus mid, vus low, ambiguous, conflicting, "
        "conflicting classifications of pathogenicity, conflicting data from submitters, "
        "conflicting interpretations of pathogenicity"
    ),
}
_MEANING_OF_TERM = {term: key for key, terms in _TERMS.items() for term in terms.split(", ")}
# ClinVar's terms that say nothing of Mendelian pathogenicity, alone or beside one that does.
_ASIDE = re.compile(
    r"|other|affects|protective|drug response|risk factor|confers sensitivity|low penetrance"
    r"|association( not found)?|\w+ risk allele|not provided|no (classification|interpretation).*"
)
_MISSING = {"", "?", "na", "n/a", "#n/a", "nan", "none", "null"}
_YES = {"1", "true", "yes", "y"}
_NO = {"0", "-1", "false", "no", "n"}
_STARS = {
    "practice guideline": 4,
    "reviewed by expert panel": 3,
    "criteria provided, multiple submitters": 2,
    "criteria provided": 1,
}


def plain(label: str) -> str:
    """One spelling of a label: `Likely_Benign(Last reviewed: ...)` and `1.0` become simpler."""
    label = re.sub(r"\(last reviewed.*|\.$", "", label.strip().lower())
    if number := re.fullmatch(r"\+?(-?\d+)(?:[.,]0+)?", label):
        return number[1]
    return " ".join(re.sub(r"[_-]", " ", label).split())


def meanings(
    labels: Collection[str], *, positive: Collection[str] = (), one_is_harmful: bool = True
) -> dict[str, Meaning]:
    """The meaning of each distinct label of a column.

    Clinical words speak for themselves, and 1 against 0 or -1 does where `one_is_harmful`.
    Anything else needs `positive`, the harmful labels; one other label is then the harmless one.
    """
    found = {label: _of_words(label) for label in map(plain, labels)}
    harmful = set(map(plain, positive)) & found.keys()
    if contrary := sorted(label for label in harmful if found[label] == Meaning.BENIGN):
        raise UnclearLabelsError(f"calls variants {contrary[0]!r}, so that cannot be --positive.")
    if "p" in found and any(found[label] is None for label in harmful):
        found["p"] = None  # beside D for disease, P is a polymorphism
    unknown = {label for label, meaning in found.items() if meaning is None} - harmful
    has_benign = Meaning.BENIGN in found.values()

    if harmful and (len(unknown) > 1 or (unknown and has_benign)):
        raise UnclearLabelsError(
            f"has the labels {listed(sorted(unknown))}, and which is harmless is not obvious: "
            "write 'benign' or 'unclassified' in their place."
        )
    if unknown and not harmful:
        is_binary = unknown <= _YES | _NO and len(unknown & _NO) <= 1
        if not (one_is_harmful and is_binary):
            raise UnclearLabelsError(
                f"has the labels {listed(sorted(unknown))}, whose meaning is not obvious: name the "
                "harmful one with --positive, or write 'pathogenic', 'benign' or 'unclassified'."
            )
        harmful = unknown & _YES
    settled = {label: meaning for label, meaning in found.items() if meaning is not None}
    settled |= dict.fromkeys(unknown, Meaning.BENIGN) | dict.fromkeys(harmful, Meaning.PATHOGENIC)
    return {label: settled[plain(label)] for label in labels}


def stars(review_status: str) -> int:
    """ClinVar's stars, from a review status or from the number itself."""
    status = plain(review_status)
    if status.isdecimal():
        return int(status)
    return next((count for start, count in _STARS.items() if status.startswith(start)), 0)


def _of_words(label: str) -> Meaning | None:
    if label in _MISSING:
        return Meaning.UNCLASSIFIED
    terms = [term.strip() for term in re.split(r"[/,;|]", label)]
    found = {_MEANING_OF_TERM.get(term) for term in terms if not _ASIDE.fullmatch(term)}
    if None in found:
        return None
    return found.pop() if len(found) == 1 else Meaning.UNCLASSIFIED
