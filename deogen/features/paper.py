"""The eleven features of DEOGEN2 (Raimondi et al. 2017, Table 1)."""

import numpy as np

from deogen.features.context.interfaces import interface_at
from deogen.features.early_folding import early_folding_change
from deogen.features.feature import YES_OR_NO, Feature
from deogen.features.sites import Sites


def _early_folding(sites: Sites) -> np.ndarray:
    return early_folding_change(sites.source.residues, sites.index, *sites.bounds, sites.mutant)


def _interface(sites: Sites) -> np.ndarray:
    if sites.own_domains is not None:
        return np.full(len(sites.variants), np.nan)
    return interface_at(sites.variants)


FEATURES = (
    Feature(
        "PR",
        "PROVEAN",
        "alignment score",
        "How much worse the changed protein aligns with its homologs; -2.5 or less is damaging.",
        lambda sites: sites.track("provean"),
        direction=-1,
    ),
    Feature(
        "CI",
        "Conservation",
        "index",
        "How strongly evolution has kept this position the same.",
        lambda sites: sites.track("conservation").clip(0, None),
        direction=1,
    ),
    Feature(
        "LO",
        "Rarity in homologs",
        "log-odds ratio",
        "How much rarer the new amino acid is than the normal one at this position in homologs.",
        lambda sites: sites.track("log_odds"),
        direction=1,
    ),
    Feature(
        "EF",
        "Early folding",
        "change in probability",
        "How the change alters the chance that this residue is among the first to fold.",
        _early_folding,
    ),
    Feature(
        "PF",
        "Domain sensitivity",
        "log-odds",
        "How often training variants in this Pfam family are harmful; 0 if there are none to "
        "count (the default model leaves out those of this protein and its homologs).",
        None,
        direction=1,
    ),
    Feature(
        "IN",
        "Interaction interface",
        YES_OR_NO,
        "Whether the position lies where this protein binds another.",
        _interface,
        direction=1,
    ),
    Feature(
        "RV",
        "Gene intolerance",
        "RVIS",
        "How much functional variation the gene carries in healthy people; lower is less tolerant.",
        lambda sites: sites.gene("rvis"),
        direction=-1,
    ),
    Feature(
        "GD",
        "Gene damage",
        "GDI",
        "How much damage the gene has accumulated in the population; disease genes carry little.",
        lambda sites: sites.gene("gdi"),
        direction=-1,
    ),
    Feature(
        "RE",
        "Recessiveness",
        "P(rec)",
        "The probability that losing both copies of the gene causes disease.",
        lambda sites: sites.gene("prec"),
        direction=1,
    ),
    Feature(
        "ES",
        "Gene essentiality",
        YES_OR_NO,
        "Whether mice die without this gene.",
        lambda sites: sites.gene("essential"),
        direction=1,
    ),
    Feature(
        "PA",
        "Pathway sensitivity",
        "log-odds",
        "How often training variants in this gene's pathways are harmful.",
        None,
        direction=1,
    ),
)
