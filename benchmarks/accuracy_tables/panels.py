"""`deogen calibrate` on half of a gene's labels, against the general thresholds on the others."""

import numpy as np

from benchmarks.accuracy_tables.inputs import Inputs
from benchmarks.accuracy_tables.parts import Part
from benchmarks.pages import table
from deogen.model.calibration import ratios_by_points
from deogen.prediction.panel import adapted
from deogen.stats import gene_balanced_weights

FEWEST_OF_EACH_CLASS = 30


def measure(inputs: Inputs) -> Part:
    """The halves share no residue. These labels set the general thresholds, which favours those."""
    predictor, labels = inputs.predictors["default"], inputs.training_labels
    general, random = predictor.model.card.calibration, np.random.default_rng(0)
    genes, trusted = labels.variants.protein, labels.trusted
    counts = [np.bincount(genes, trusted & (labels.pathogenic == x)) for x in (True, False)]
    chosen = np.flatnonzero(np.minimum(*counts) >= FEWEST_OF_EACH_CLASS)
    given = {"General": list[np.ndarray](), "From the other half": list[np.ndarray]()}
    verdicts = {name: list[str | None]() for name in given}
    for gene in chosen:
        rows = trusted & (genes == gene)
        variants, pathogenic = labels.variants[rows], labels.pathogenic[rows]
        scores, sites = predictor.score(variants).evidence_score, variants.position
        first = random.permutation(sites.max() + 1)[sites] % 2 == 0
        for half in (first, ~first):
            known, other = (
                (pathogenic[part], gene_balanced_weights(pathogenic[part], genes[rows][part]))
                for part in (half, ~half)
            )
            own = adapted(general, scores[half], *known, sites[half], seed=0)
            for name, calibration in zip(given, (general, own), strict=True):
                points = calibration.points(scores[~half])
                given[name].append(np.column_stack([points, *other]))
                ratios = ratios_by_points(points, other[0], sites[~half], weights=other[1])
                verdicts[name] += [one["certainty"] for one in ratios if one["points"]]
    header = ["Thresholds", "Given a level", "Given a wrong one", "Bands short", "Contradicted"]
    rows = [_row(name, np.concatenate(given[name]), verdicts[name]) for name in given]
    return Part({"panels": f"{table(header, rows)}\n\nIn {len(chosen)} genes, each way round."})


def _row(name: str, given: np.ndarray, verdicts: list[str | None]) -> list[str]:
    points, pathogenic, weights = given.T
    wrong = np.where(pathogenic, points < 0, points > 0)
    short = sum(verdict in ("possible", "contradicted") for verdict in verdicts)
    return [
        name,
        f"{np.average(points != 0, weights=weights):.1%}",
        f"{np.average(wrong, weights=weights):.1%}",
        f"{short} of {len(verdicts)}",
        str(verdicts.count("contradicted")),
    ]
