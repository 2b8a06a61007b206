"""The evidence levels that users get: on ClinVar 2026, and over all proteins."""

import numpy as np
import pandas as pd
import pyarrow.parquet as pq

from benchmarks.accuracy_tables.inputs import Inputs
from benchmarks.accuracy_tables.parts import ABSENT, Part
from benchmarks.pages import table
from deogen.errors import UnusableFileError
from deogen.model.calibration import opposes, ratios_by_points
from deogen.model.card import ratio_text
from deogen.model.model import Model
from deogen.model.validation import evidence_by_kind, kind_of_gene
from deogen.stats import gene_balanced_weights
from deogen.variants.identifiers import protein_named
from deogen.variants.proteome import human_proteome

NAMED = ("CYP2D6", "ABO", "SHOX", "CERKL", "NR2E3", "P62805", "HBB", "MYH7", "PIK3CA")
_QUANTILES = (0.01, 0.05, 0.25, 0.5, 0.75, 0.95, 0.99)
_EXTREMES = 4
_SCAN_COLUMNS = ["accession", "prediction", "note", "model", "evidence_score", "evidence_points"]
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
    """From the folder `proteome` beside the models, which `deogen scan --all` wrote."""
    model, proteome = inputs.predictors["default"].model, human_proteome()
    shares = np.full((len(proteome), 2), np.nan)
    for part in sorted((inputs.models / "proteome").glob("part-*.parquet")):
        rows = pq.read_table(part, columns=_SCAN_COLUMNS, read_dictionary=_SCAN_COLUMNS[:4])
        scan = rows.to_pandas().dropna(subset="evidence_score")
        check_levels(scan, model)
        given = pd.DataFrame({"pp3": scan.evidence_points > 0, "bp4": scan.evidence_points < 0})
        means = given.groupby(scan.accession, observed=True).mean()
        shares[[proteome.index_of[accession] for accession in means.index]] = means
    if np.isnan(shares).any():
        raise UnusableFileError(inputs.models / "proteome", "must be a whole `deogen scan --all`.")
    header = ["Share of substitutions given", *(f"{q:.0%}" for q in _QUANTILES), "Highest in"]
    rows = []
    for name, column in zip(("PP3", "BP4"), shares.T, strict=True):
        ranked = np.argsort(-column * (proteome.lengths >= _RESIDUES_OF_AN_EXTREME))[:_EXTREMES]
        highest = ", ".join(f"{proteome[i].short_name} {column[i]:.0%}" for i in ranked)
        rows.append([name, *(f"{x:.0%}" for x in np.quantile(column, _QUANTILES)), highest])
    named = [protein_named(name) for name in NAMED]
    examples = [
        [name, *(f"{column[protein.index]:.0%}" for protein in named)]
        for name, column in zip(("PP3", "BP4"), shares.T, strict=True)
    ]
    titles = ["", *(protein.short_name for protein in named)]
    return Part({"spread": table(header, rows), "spread-examples": table(titles, examples)})


def check_levels(scan: pd.DataFrame, model: Model) -> None:
    """No level opposes its verdict, and each is its score's band unless a note withholds it."""
    points = scan.evidence_points.to_numpy(int)
    noted = scan.note.str.contains("is withheld", na=False).to_numpy(bool)
    band = model.card.calibration.points(scan.evidence_score.to_numpy())
    assert (scan.model == model.label).all()
    assert not opposes(points, (scan.prediction == "deleterious").to_numpy()).any()
    assert (points == np.where(noted, 0, band)).all()


def percent(share: float | None) -> str:
    return ABSENT if share is None else f"{share:.1%}"
