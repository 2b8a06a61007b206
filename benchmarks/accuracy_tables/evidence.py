"""The evidence levels that users get: on ClinVar 2026, and over all proteins."""

import numpy as np

from benchmarks.accuracy_tables.inputs import Inputs
from benchmarks.accuracy_tables.parts import ABSENT, Part
from benchmarks.pages import table
from deogen.model.calibration import ratios_by_points
from deogen.model.card import ratio_text
from deogen.model.validation import evidence_by_kind, kind_of_gene
from deogen.prediction.predictor import Predictor
from deogen.stats import gene_balanced_weights
from deogen.variants.identifiers import protein_named
from deogen.variants.proteome import Protein, human_proteome

NAMED = ("CYP2D6", "ABO", "SHOX", "CERKL", "NR2E3", "P62805", "HBB", "MYH7", "PIK3CA")
_QUANTILES = (0.01, 0.05, 0.25, 0.5, 0.75, 0.95, 0.99)
_EXTREMES = 4
_RESIDUES_OF_AN_EXTREME = 100


def measure(inputs: Inputs) -> Part:
    predictor, test = inputs.predictors["default"], inputs.clinvar
    scores, genes = predictor.score(test.variants), test.variants.protein
    assert scores.points is not None and not scores.in_training.any()
    training = inputs.training_labels
    kind = kind_of_gene(genes, training.variants.protein, training.pathogenic)
    essentiality = scores.inputs[:, [f.code for f in predictor.model.features].index("ES")]
    held_out = predictor.score_held_out(test.variants) > predictor.model.threshold
    called = [
        [title, *(percent(calls[test.pathogenic & rows].mean()) for rows in (known, ~known))]
        for known in [~np.isnan(essentiality)]
        for title, calls in (("As shipped", scores.deleterious), ("Out of fold", held_out))
    ]
    return Part(
        {
            "levels": levels_table(scores.points, test.pathogenic, genes),
            "kinds": kinds_table(scores.points, test.pathogenic, kind),
            "essentiality": table(["Pathogenic variants called", "Known", "Unknown"], called),
        }
    )


def levels_table(points: np.ndarray, pathogenic: np.ndarray, genes: np.ndarray) -> str:
    weights = gene_balanced_weights(pathogenic, genes)
    rows = [
        [
            entry["evidence"],
            str(entry["points"]),
            f"{entry['pathogenic']:,}",
            f"{entry['benign']:,}",
            "{} ({} to {})".format(*(ratio_text(entry[key]) for key in ("ratio", "low", "high"))),
            ratio_text(entry["required"]) if entry["points"] else "",
            entry["certainty"] or "",
        ]
        for entry in ratios_by_points(points, pathogenic, genes, weights=weights)
    ]
    return table(["Level", "Points", "Pathogenic", "Benign", "Ratio", "Promised", "Holds"], rows)


def kinds_table(points: np.ndarray, pathogenic: np.ndarray, kind: np.ndarray) -> str:
    shares = {
        "pathogenic_pp3": "Pathogenic given PP3",
        "pathogenic_bp4": "Pathogenic given BP4",
        "benign_pp3": "Benign given PP3",
        "benign_bp4": "Benign given BP4",
    }
    rows = [
        [part["name"], f"{part['variants']:,}", *(percent(part[key]) for key in shares)]
        for part in evidence_by_kind(points, pathogenic, kind)
    ]
    return table(["Genes", "Variants", *shares.values()], rows)


def measure_spread(inputs: Inputs) -> Part:
    """Every substitution of every protein, which takes some minutes."""
    predictor, proteome = inputs.predictors["default"], human_proteome()
    shares = np.array([_shares(predictor, protein) for protein in proteome])
    header = ["Share of substitutions given", *(f"{q:.0%}" for q in _QUANTILES), "Highest in"]
    rows = []
    for name, column in zip(("PP3", "BP4"), shares.T, strict=True):
        ranked = np.argsort(-column * (proteome.lengths >= _RESIDUES_OF_AN_EXTREME))[:_EXTREMES]
        highest = ", ".join(f"{proteome[i].short_name} {column[i]:.0%}" for i in ranked)
        rows.append([name, *(f"{x:.0%}" for x in np.nanquantile(column, _QUANTILES)), highest])
    named = [protein_named(name) for name in NAMED]
    examples = [
        [name, *(f"{column[protein.index]:.0%}" for protein in named)]
        for name, column in zip(("PP3", "BP4"), shares.T, strict=True)
    ]
    titles = ["", *(protein.short_name for protein in named)]
    return Part({"spread": table(header, rows), "spread-examples": table(titles, examples)})


def _shares(predictor: Predictor, protein: Protein) -> tuple[float, float]:
    variants, missense = predictor.substitutions(protein)
    points = predictor.score(variants[missense]).points
    assert points is not None
    return (points > 0).mean(), (points < 0).mean()


def percent(share: float | None) -> str:
    return ABSENT if share is None else f"{share:.1%}"
