"""Every feature, and the sets of them that a model can be trained on."""

from dataclasses import dataclass
from typing import Literal

from deogen.features import chemistry, constraint, homologs, language, paper
from deogen.features.effect import EFFECT
from deogen.features.sites import DomainTable

FEATURES = {
    feature.code: feature
    for feature in (
        *paper.FEATURES,
        *homologs.FEATURES,
        *language.FEATURES,
        *chemistry.FEATURES,
        *constraint.FEATURES,
        EFFECT,
    )
}
GENE_GROUPS = ("RV", "GD", "RE", "ES", "PA")  # whose features have one value a gene
_NOT_REDISTRIBUTABLE = ("IN", "GD", "RE")


@dataclass(frozen=True)
class FeatureSet:
    codes: tuple[str, ...]
    domains: DomainTable
    pathways: Literal["reactome", "consensuspathdb"]
    # Whether PF and PA count the labels of a protein's own cluster when it is predicted. Evidence
    # is calibrated on scores that could not, so it carries over exactly only if they do not.
    counts_own_cluster: bool
    forest: dict[str, float | str]

    @property
    def reads_language_model(self) -> bool:
        return "LM" in self.codes


FEATURE_SETS = {
    "deogen2": FeatureSet(
        tuple(feature.code for feature in paper.FEATURES),
        "pfam",
        "consensuspathdb",
        counts_own_cluster=True,
        forest={"criterion": "entropy", "min_samples_leaf": 5, "max_samples": 0.5},
    ),
    "default": FeatureSet(
        tuple(code for code in FEATURES if code not in _NOT_REDISTRIBUTABLE),
        "ensembl",
        "reactome",
        counts_own_cluster=False,
        forest={"criterion": "entropy", "min_samples_leaf": 5, "max_samples": 0.5},
    ),
}
