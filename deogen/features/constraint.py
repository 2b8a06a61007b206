"""Features of the gene and its domains beyond the paper's. None is the variant's own frequency."""

from deogen.features.feature import YES_OR_NO, Feature
from deogen.features.sites import OUTSIDE_DOMAINS

FEATURES = (
    Feature(
        "in_domain",
        "Inside a domain",
        YES_OR_NO,
        "Whether the position lies in a Pfam domain.",
        lambda sites: sites.family != OUTSIDE_DOMAINS,
        direction=1,
        under="PF",
    ),
    Feature(
        "missense_ratio",
        "Missense observed / expected",
        "ratio",
        "The share of its expected missense variants that the gene has in gnomAD.",
        lambda sites: sites.gene("oe_mis"),
        direction=-1,
        under="RV",
    ),
    Feature(
        "missense_z",
        "Missense constraint",
        "z-score",
        "How significantly the gene lacks missense variants in gnomAD.",
        lambda sites: sites.gene("mis_z"),
        direction=1,
        under="RV",
    ),
    Feature(
        "loeuf",
        "LOEUF",
        "ratio",
        "The upper bound on the share of its expected loss-of-function variants that the gene has.",
        lambda sites: sites.gene("loeuf"),
        direction=-1,
        under="RV",
    ),
    Feature(
        "pli",
        "pLI",
        "probability",
        "gnomAD's probability that the gene cannot tolerate the loss of one copy.",
        lambda sites: sites.gene("pli"),
        direction=1,
        under="RV",
    ),
    Feature(
        "synonymous_z",
        "Synonymous constraint",
        "z-score",
        "How far the gene lacks silent variants too: a control for its mutation rate.",
        lambda sites: sites.gene("syn_z"),
        under="RV",
    ),
    Feature(
        "gnomad_prec",
        "gnomAD pRec",
        "probability",
        "gnomAD's probability that the gene tolerates the loss of one copy but not of both.",
        lambda sites: sites.gene("gnomad_prec"),
        under="RV",
    ),
)
