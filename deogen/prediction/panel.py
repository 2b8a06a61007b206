"""Evidence thresholds for one gene or a panel, from a user's own labels."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit

from deogen.errors import UsageError
from deogen.features.layers import digest
from deogen.model.calibration import CONFIDENCE, Calibration, ratios_by_points
from deogen.model.card import Card, Panel
from deogen.model.export import prepare_folder, write_model
from deogen.model.folds import TooFewLabelsError
from deogen.model.model import accessions
from deogen.prediction.predictor import load_predictor
from deogen.sources.labels import Labels
from deogen.stats import MINIMUM_OF_EACH_CLASS, Resamples, gene_balanced_weights

# The general calibration counts as this many labels: 20 more move it little, and 500 a lot.
GENERAL_WORTH = 100
RESAMPLES = 1000
_LOG_ODDS = np.linspace(-6, 6, 121)  # of `evidence_score`, in bins
_GENERAL_SPREAD = 2.0
_NEWTON_STEPS = 25


def calibrate(
    labels: Labels,
    output: str | PathLike[str],
    *,
    model: str | PathLike[str] = "default",
    name: str = "",
    seed: int = 0,
    overwrite: bool = False,
    inputs: Sequence[Path] = (),
) -> Card:
    """Write a copy of `model` with thresholds of its own for the genes of your labels.

    Only a gene with labels of both classes can show a likelihood ratio, so only such genes get the
    new thresholds. No score changes, and no other gene's level.

    Parameters
    ----------
    labels : from `read_labels`
    output : the folder to write, which `model=` then takes
    name : the new model's; its folder's by default
    overwrite : replace a model that is in the folder
    inputs : files that must not be replaced

    Returns
    -------
    The new model's card. `panel_lines(card)` says what changed.

    Examples
    --------
    >>> from deogen import read_labels
    >>> card = calibrate(read_labels(["panel.csv"]), "panel-model")
    >>> card.panel["proteins"]
    'P04637'
    """
    predictor, folder = load_predictor(model), Path(output)
    general, variants = predictor.model.card, labels.variants[labels.trusted]
    if general.why_no_levels:
        raise UsageError(general.why_no_levels)
    if general.panel:
        raise UsageError("This model has a panel already: calibrate the one that it came from.")
    pathogenic = labels.pathogenic[labels.trusted]
    weights = gene_balanced_weights(pathogenic, variants.protein)
    if (pairs := round(weights.sum() / 2)) < MINIMUM_OF_EACH_CLASS:
        raise TooFewLabelsError(
            f"The labels are too few to calibrate on: that takes {MINIMUM_OF_EACH_CLASS} pairs of "
            f"a pathogenic and a benign label within one gene, and they have {pairs}."
        )
    prepare_folder(folder, overwrite=overwrite, inputs=inputs)

    left_out = accessions(variants.protein[weights == 0])
    rows = weights > 0
    variants, pathogenic, weights = variants[rows], pathogenic[rows], weights[rows]
    scores = predictor.score(variants).evidence_score
    assert scores is not None
    sites = variants.residue
    own = adapted(general.calibration, scores, pathogenic, weights, sites, seed)
    panel = Panel(
        proteins=accessions(variants.protein),
        left_out=left_out,
        files={file.name: file.sha256 for file in labels.files},
        pairs=pairs,
        share=2 * pairs / (2 * pairs + GENERAL_WORTH),
        calibration=own.as_json(),
        general_ratios=ratios_by_points(
            general.calibration.points(scores), pathogenic, sites, seed, weights
        ),
    )
    version = digest([general.version, panel["proteins"], panel["calibration"]])[:8]
    card = replace(general, name=name or folder.resolve().name, version=version, panel=panel)
    write_model(replace(predictor.model, card=card, folds=None), folder)
    return card


def adapted(
    general: Calibration,
    scores: NDArray[np.float64],
    pathogenic: NDArray[np.bool_],
    weights: NDArray[np.float64],
    sites: NDArray,
    seed: int,
) -> Calibration:
    """Move each threshold to the score that means as much in these genes as it did in general.

    In general a score's log-odds is about its log likelihood ratio. Here that ratio is a line in
    the log-odds, fitted to the labels and to `GENERAL_WORTH` that follow the general rule. Each
    threshold is as strict as in 95% of the resamples of `sites`.
    """
    bins = np.abs(logit(scores.clip(1e-6, 1 - 1e-6))[:, None] - _LOG_ODDS).argmin(axis=1)
    counts = Resamples(sites, RESAMPLES, seed).class_counts(
        bins, len(_LOG_ODDS), pathogenic, weights=weights
    )
    density = np.exp(-0.5 * (_LOG_ODDS / _GENERAL_SPREAD) ** 2)
    borrowed = GENERAL_WORTH * density / density.sum()
    intercept, slope = _logistic_lines(
        counts[1] + borrowed * expit(_LOG_ODDS), counts.sum(axis=0) + borrowed
    )
    thresholds = {}
    for points, threshold in general.thresholds.items():
        side = np.sign(points)
        with np.errstate(divide="ignore"):
            moved = side * (logit(threshold) - intercept) / slope
        bound = np.quantile(np.where(slope > 0, moved, np.inf), CONFIDENCE, method="higher")
        if 0 < (own := round(float(expit(side * bound)), 3)) < 1:
            thresholds[points] = own
    return Calibration(thresholds)


def _logistic_lines(positives: NDArray, totals: NDArray) -> NDArray[np.float64]:
    """(2, resamples): an intercept and a slope for each row of counts, by Newton's method."""
    design = np.column_stack([np.ones_like(_LOG_ODDS), _LOG_ODDS])
    lines = np.zeros((len(totals), 2))
    for _ in range(_NEWTON_STEPS):
        chance = expit(lines @ design.T)
        gradient = (positives - totals * chance) @ design
        curvature = design.T @ ((totals * chance * (1 - chance))[..., None] * design)
        lines += np.linalg.solve(curvature, gradient[..., None])[..., 0]
    return lines.T
