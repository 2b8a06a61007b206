"""What else is known of a variant. It is shown beside the score, and is no part of it."""

from functools import cached_property
from typing import Any
from urllib.parse import quote

import numpy as np
from numpy.typing import NDArray

from deogen.features.domains import describe_domain
from deogen.features.sites import Domain
from deogen.prediction.predictor import Predictor
from deogen.variants.humsavar import BENIGN, PATHOGENIC, UNCERTAIN, KnownVariant, humsavar
from deogen.variants.proteome import NOT_IN_PROTEOME, Protein
from deogen.variants.residues import THREE_LETTER
from deogen.variants.substitution import Substitution

NEARBY = 5  # residues on either side
RANKED_POSITIONS = 1000  # a longer protein is ranked on this many, evenly spread
_MOST_NAMED = 6
_CLASSES = {
    PATHOGENIC: "pathogenic or likely pathogenic",
    BENIGN: "benign or likely benign",
    UNCERTAIN: "uncertain significance",
}


class Context:
    """What is known of a variant and its surroundings, apart from its score.

    Attributes
    ----------
    known : UniProt's entry for this very variant, or None
    at_residue, nearby : UniProt's other variants at this residue, and within five residues of it
    domain : the Pfam domain at this residue, or None
    domain_text : that domain in words
    links : addresses by the name of the site; nothing is fetched from them

    Examples
    --------
    >>> import deogen
    >>> deogen.predict("TP53", "R175H").context.domain_text
    'P53 DNA-binding domain (Pfam PF00870, residues 100-288)'
    """

    def __init__(
        self, predictor: Predictor, protein: Protein, change: Substitution, score: float
    ) -> None:
        self._predictor: Predictor | None = predictor
        self._protein, self._score = protein, score
        self.known: KnownVariant | None = None
        self.at_residue: list[KnownVariant] = []
        self.nearby: list[KnownVariant] = []
        for variant in humsavar().of_protein(protein):
            distance = abs(variant.substitution.position - change.position)
            if variant.substitution == change:
                self.known = variant
            elif distance <= NEARBY:
                (self.nearby if distance else self.at_residue).append(variant)
        self.domain, self.domain_text = domain_at(predictor, protein, change.position)
        self.links = _links(protein, change, self.known)

    @cached_property
    def rank(self) -> float | None:
        """The share of the protein's substitutions that score lower. It scores them when read."""
        if self._predictor is None:
            return None
        return float(np.mean(_scores(self._predictor, self._protein) < self._score))

    @property
    def rank_text(self) -> str:
        if self.rank is None:
            return ""
        about = "about " * (len(self._protein) > RANKED_POSITIONS)
        share = "over 99%" if self.rank > 0.99 else f"{about}{self.rank:.0%}"
        share = "under 1%" if self.rank < 0.01 else share
        return f"Scores higher than {share} of the possible changes in {self._protein.short_name}"

    def lines(self, *, rank: bool = True) -> list[tuple[str, str]]:
        """A label and a text for each thing that is known, but the links."""
        in_uniprot = "Not listed" * (self._protein.index != NOT_IN_PROTEOME)
        if self.known:
            named = _CLASSES[self.known.category].capitalize(), "; ".join(self.known.diseases)
            in_uniprot = ": ".join(filter(None, named))
        lines = {
            "UniProt": in_uniprot,
            "Same residue": _by_class(self.at_residue),
            f"Within {NEARBY} residues": _by_class(self.nearby),
            "Domain": self.domain_text,
            "Rank": self.rank_text if rank else "",
        }
        return [(label, text) for label, text in lines.items() if text]

    def __repr__(self) -> str:
        return f"Context({dict(self.lines(rank=False))})"

    def __getstate__(self) -> dict[str, Any]:
        """A copy leaves the model behind, so it has a rank only if that was read before."""
        return vars(self) | {"_predictor": None}


def domain_at(predictor: Predictor, protein: Protein, position: int) -> tuple[Domain | None, str]:
    """The innermost domain at a position, and its name and place in words."""
    for domain in reversed(predictor.domains(protein)):
        if domain.start <= position <= domain.end:
            place = f"Pfam {domain.family}, residues {domain.start}-{domain.end}"
            name = describe_domain(protein.index, domain)
            return domain, f"{name} ({place})" if name else place
    return None, ""


def _scores(predictor: Predictor, protein: Protein) -> NDArray[np.float64]:
    variants, missense = predictor.substitutions(protein)
    positions = np.unique(variants.position[missense])
    chosen = positions[np.linspace(0, len(positions) - 1, RANKED_POSITIONS).round().astype(int)]
    return predictor.score(variants[np.isin(variants.position, chosen)]).score


def _by_class(variants: list[KnownVariant]) -> str:
    parts = []
    for category, words in _CLASSES.items():
        names = [str(one.substitution) for one in variants if one.category == category]
        more = f" and {len(names) - _MOST_NAMED} more" * (len(names) > _MOST_NAMED)
        parts += [f"{', '.join(names[:_MOST_NAMED])}{more} ({words})"] * bool(names)
    return "; ".join(parts)


def _links(protein: Protein, change: Substitution, known: KnownVariant | None) -> dict[str, str]:
    """By rs number where UniProt gives one, since other sites may number another isoform."""
    if protein.index == NOT_IN_PROTEOME:
        return {}
    links = {"UniProt": f"https://www.uniprot.org/uniprotkb/{protein.accession}/entry"}
    clinvar, gnomad = "https://www.ncbi.nlm.nih.gov/clinvar", "https://gnomad.broadinstitute.org"
    if known and known.rs_number:
        links["ClinVar"] = f"{clinvar}/?term=rs{known.rs_number}"
        links["gnomAD"] = f"{gnomad}/variant/rs{known.rs_number}"
    elif protein.gene:
        name = f"{THREE_LETTER[change.wild_type]}{change.position}{THREE_LETTER[change.mutant]}"
        links["ClinVar"] = f"{clinvar}/?term={quote(f'{protein.gene}[gene] AND {name}')}"
        links["gnomAD"] = f"{gnomad}/gene/{quote(protein.gene)}"
    return links | {"AlphaFold DB": f"https://alphafold.ebi.ac.uk/entry/{protein.accession}"}
