"""The providers, and what follows from their declarations: every feature, and the sets of them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Literal

from deogen.features.atlas import Atlas
from deogen.features.domains import DOMAINS
from deogen.features.feature import Feature
from deogen.features.large_language import LARGE_LANGUAGE, reads_layer
from deogen.features.layers import fingerprints
from deogen.features.pathways import PATHWAYS
from deogen.features.sites import DomainTable
from deogen.features.structure import STRUCTURE
from deogen.features.tracks import Block

# Modules of this package. Each has `FEATURES` and, if the atlas stores its tracks, `BLOCKS`.
PROVIDERS = (
    "homologs",
    "language",
    "corrected",
    "large_language",
    "regions",
    "chemistry",
    "side_chains",
    "structure",
    "junctions",
    "early_folding",
    "domains",
    "interfaces",
    "genes",
    "pathways",
    "effect",
)
# Table 1 of Raimondi et al. 2017. Results list these first, in this order.
PAPER = ("PR", "CI", "LO", "EF", "PF", "IN", "RV", "GD", "RE", "ES", "PA")

_MODULES = [import_module(f"deogen.features.{name}") for name in PROVIDERS]


def by_code(declared: Iterable[Feature]) -> dict[str, Feature]:
    found: dict[str, Feature] = {}
    for feature in declared:
        if found.setdefault(feature.code, feature) is not feature:
            raise ValueError(f"Two features have the code {feature.code!r}.")
    return {code: found[code] for code in PAPER} | found


FEATURES = by_code(feature for module in _MODULES for feature in module.FEATURES)


def atlas_blocks() -> list[Block]:
    return [block for module in _MODULES for block in getattr(module, "BLOCKS", ())]


def varies_along_protein(feature: Feature) -> bool:
    """Whether its group describes a change or its position, without any label's help."""
    head = FEATURES.get(feature.group, feature)
    return head.compute is not None and {head.scope, feature.scope} <= {"change", "position"}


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

    def fingerprints(self, features: Sequence[Feature], atlas: Atlas) -> dict[str, str]:
        """The stored layers that a model of this set reads, if it has these features."""
        downloaded = {DOMAINS: self.domains != "ensembl", PATHWAYS: self.pathways != "reactome"}
        found = fingerprints(features, atlas.fingerprint, filter(downloaded.get, downloaded))
        if atlas.structure and STRUCTURE.name in found:
            found[STRUCTURE.name] = atlas.structure.fingerprint
        if reads_layer(features):
            large = atlas.large_language
            found[LARGE_LANGUAGE.name] = large.fingerprint if large else ""
        return found


def _default_codes() -> tuple[str, ...]:
    """Every feature whose data ships. One that replaces another takes its place."""
    codes = [code for code, one in FEATURES.items() if all(each.fingerprint for each in one.layers)]
    successors = {FEATURES[code].replaces: code for code in codes}
    return tuple(dict.fromkeys(successors.get(code, code) for code in codes))


FEATURE_SETS = {
    "deogen2": FeatureSet(
        PAPER,
        "pfam",
        "consensuspathdb",
        counts_own_cluster=True,
        forest={"criterion": "entropy", "min_samples_leaf": 5, "max_samples": 0.5},
    ),
    "default": FeatureSet(
        _default_codes(),
        "ensembl",
        "reactome",
        counts_own_cluster=False,
        forest={"criterion": "entropy", "min_samples_leaf": 5, "max_samples": 0.5},
    ),
}
