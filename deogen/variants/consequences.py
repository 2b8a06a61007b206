"""Kinds of change other than missense, and the terms that annotators use for them."""

import re
from enum import StrEnum
from functools import lru_cache

from deogen.variants.errors import NotMissenseError


class Kind(StrEnum):
    """From the gravest to the mildest; each value completes "This is ..."."""

    FRAMESHIFT = "a frameshift"
    STOP_GAIN = "a stop gain (nonsense)"
    START_LOSS = "a start loss"
    STOP_LOSS = "a stop loss"
    IN_FRAME = "an in-frame insertion or deletion"
    SPLICE_SITE = "a splice-site change"
    STRUCTURAL = "a deletion, insertion or other rearrangement"
    UNKNOWN = "a change of unknown effect on the protein"
    SPLICE_REGION = "a change in a splice region"
    UNTRANSLATED = "a change in an untranslated region or its introns, perhaps at a splice site"
    SYNONYMOUS = "a synonymous change"
    NON_CODING = "a change outside the coding sequence"

    def error(self, change: str) -> NotMissenseError:
        harmless = self in (Kind.SYNONYMOUS, Kind.NON_CODING)
        return NotMissenseError(change, self.value, harmless=harmless)


DISRUPTIVE = (Kind.FRAMESHIFT, Kind.STOP_GAIN, Kind.START_LOSS, Kind.STOP_LOSS, Kind.IN_FRAME)
GRAVE = (*DISRUPTIVE, Kind.SPLICE_SITE, Kind.STRUCTURAL)

# Sequence Ontology (VEP, SnpEff, bcftools, ClinVar, gnomAD), MAF and ANNOVAR, with `_` for spaces.
_TERMS = {
    Kind.FRAMESHIFT: r"(?<!non)frame_?shift",
    Kind.STOP_GAIN: r"stop_?gain|nonsense(?!_mediated)",
    Kind.START_LOSS: r"start_?los|initiat\w+_codon|translation_start",
    Kind.STOP_LOSS: r"stop_?los|nonstop",
    Kind.IN_FRAME: r"in_?frame|nonframeshift(?!_substitution)|protein_altering",
    Kind.SPLICE_SITE: r"splice_(?:donor|acceptor|site)(?!_region|_5th)|splicing",
    Kind.STRUCTURAL: r"ablation|amplification|exon_loss|copy_number|fusion|translocation|deletion"
    r"|duplication|insertion|indel|inversion",
    Kind.UNKNOWN: r"coding_sequence|incomplete_terminal|^unknown",
    Kind.SPLICE_REGION: r"splice",
    Kind.SYNONYMOUS: r"(?<!non)(?<!non_)synonymous|silent|(?:stop|start)_retained",
    Kind.NON_CODING: r"intron|utr|(?:up|down)stream|inter_?genic|intragenic|non_?coding|flank"
    r"|^igr$|rna|regulatory|binding_site",
}


def _plain(terms: str) -> str:
    return re.sub(r"[ -]", "_", terms.lower())


@lru_cache(maxsize=4096)
def kind_of(terms: str) -> Kind | None:
    """The gravest kind that the terms name."""
    return next((kind for kind, words in _TERMS.items() if re.search(words, _plain(terms))), None)


@lru_cache(maxsize=4096)
def says_missense(terms: str) -> bool:
    return bool(re.search(r"missense|non_?synonymous", _plain(terms)))


@lru_cache(maxsize=4096)
def gravity(terms: str) -> int:
    """Lower for graver consequences."""
    return -1 if says_missense(terms) else list(Kind).index(kind_of(terms) or Kind.UNKNOWN)
