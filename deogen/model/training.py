"""Training: from labels to a validated, calibrated model with its card."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import RandomForestClassifier

from deogen.errors import UnusableFileError, UsageError
from deogen.features.atlas import Atlas, shipped_atlas
from deogen.features.effect import EFFECT
from deogen.features.registry import FEATURE_SETS, FEATURES
from deogen.features.sites import OUTSIDE_DOMAINS, Sites
from deogen.model.calibration import Calibration, calibrate
from deogen.model.card_figures import OutOfFold, summarise
from deogen.model.effect import Measurements
from deogen.model.folds import Split, make_folds
from deogen.model.forest_check import check_against_treeinterpreter
from deogen.model.known import KnownVariants
from deogen.model.model import Folds, Model
from deogen.model.rows import Rows
from deogen.model.scorer import Scorer
from deogen.model.validation import Learner, calls_by_outside_threshold, cross_validate
from deogen.parallel import core_count, in_chunks
from deogen.sources.assay import Assay
from deogen.sources.labels import Labels
from deogen.stats import best_threshold, ranks
from deogen.variants.errors import listed
from deogen.variants.proteome import human_proteome
from deogen.variants.substitution import Variants

HISTOGRAM_BINS = 30


@dataclass(frozen=True)
class Trained:
    model: Model
    variants: Variants
    out_of_fold: OutOfFold
    estimator: RandomForestClassifier


def train(
    labels: Labels,
    *,
    name: str,
    features: str = "default",
    scans: Sequence[Assay] = (),
    atlas: Atlas | None = None,
    split: Split = Split.homology,
    n_folds: int = 10,
    seed: int = 0,
    jobs: int | None = None,
) -> Trained:
    """Cross-validate, calibrate and fit. With `scans`, a stacked model of effect is a feature."""
    atlas, feature_set = atlas or shipped_atlas(), FEATURE_SETS[features]
    variants, pathogenic, trusted = labels.variants, labels.pathogenic, labels.trusted
    clusters = atlas.clusters
    scans = [assay for assay in scans if assay.mapped.any()]
    columns = tuple(FEATURES[code] for code in feature_set.codes if scans or code != EFFECT.code)
    if scans and EFFECT not in columns:
        raise UsageError(f"The features '{features}' make no use of scans: leave out --scans.")
    _check_held(atlas, Variants.joined([variants, *(assay.variants for assay in scans)]))
    learner = Learner(feature_set, columns, clusters, seed, core_count(jobs))
    fold_of_row, fold_of_protein = make_folds(variants.protein, clusters, split, n_folds, seed)

    def rows_of(these: Variants) -> Rows:
        def part(rows: slice) -> Rows:
            return Rows.of(Sites(these[rows], atlas, feature_set.domains), columns, clusters)

        return Rows.joined(in_chunks(part, len(these), learner.jobs))

    rows = rows_of(variants)
    measurements = _measurements(scans, rows_of) if scans else None
    validation = cross_validate(
        learner, rows, pathogenic, trusted, fold_of_row, measurements, fold_of_protein
    )
    scorer, estimator, inputs = learner.fit(rows[trusted], pathogenic[trusted], measurements)
    check_against_treeinterpreter(estimator, scorer.forest, inputs)

    scores, calibration = validation.scores, Calibration({})
    if split == Split.homology:
        calibration = calibrate(scores, pathogenic, seed, genes=variants.protein)
    out_of_fold = OutOfFold(
        score=scores,
        pathogenic=pathogenic,
        deleterious=calls_by_outside_threshold(scores, pathogenic, fold_of_row),
        fold=fold_of_row,
        protein=variants.protein,
        cluster=rows.cluster,
        alignment_depth=atlas.summary("homologs", variants.protein).astype(int),
        in_domain=rows.family != OUTSIDE_DOMAINS,
        in_file=labels.in_file,
        file_names=[file.name for file in labels.files],
        evidence=calibration.levels(scores),
    )
    cluster_sizes = np.unique(rows.cluster, return_counts=True)[1]
    card = {
        "name": name,
        "version": _version(scorer),
        "feature_set": features,
        "atlas": _atlas_entry(atlas),
        "split": split.value,
        "seed": seed,
        "n_folds": n_folds,
        "settings": learner.forest_settings,
        "labels": {
            "files": list(map(asdict, labels.files)),
            "counts": labels.counts,
            "not_fitted": int(np.count_nonzero(~trusted)),
        },
        "scans": [assay.name for assay in scans],
        "clusters": {
            "count": len(cluster_sizes),
            "largest_share": cluster_sizes.max() / len(scores),
        },
        "features": [
            {"code": f.code, "name": f.name, "group": f.group, "meaning": f.meaning}
            for f in columns
        ],
        "threshold": best_threshold(scores, pathogenic),
        "gains": validation.gains,
        "calibration": calibration.as_json(),
        "figures": summarise(out_of_fold, seed),
        "histograms": {
            feature.code: _histogram(values, pathogenic[trusted])
            for feature, values in zip(columns, inputs.T, strict=True)
            if not feature.under
        },
        "trained_proteins": _accessions(variants.protein),
        "scanned_proteins": _accessions(measurements.rows.protein) if measurements else "",
    }
    folds = (
        None if fold_of_protein is None else Folds(fold_of_protein, validation.scorers.__getitem__)
    )
    known = KnownVariants.of(variants[trusted], out_of_fold.evidence[trusted])
    return Trained(Model(card, scorer, known, folds), variants, out_of_fold, estimator)


def _check_held(atlas: Atlas, variants: Variants) -> None:
    if absent := _accessions(variants.protein[~atlas.held[variants.protein]]).split():
        raise UnusableFileError(
            atlas.folder,
            f"lacks {len(absent):,} of the proteins to train on ({listed(absent)}): build an atlas "
            "that has them.",
        )


def _measurements(scans: Sequence[Assay], rows_of: Callable[[Variants], Rows]) -> Measurements:
    fitness = [assay.measured[assay.mapped] for assay in scans]
    return Measurements(
        Rows.joined([rows_of(assay.variants) for assay in scans]),
        np.repeat(np.arange(len(scans)), list(map(len, fitness))),
        np.concatenate([0.5 - (ranks(values) - 0.5) / len(values) for values in fitness]),
    )


def _version(scorer: Scorer) -> str:
    """A digest of what was learned: two models with one version give the same scores."""
    return hashlib.sha256(b"".join(a.tobytes() for a in scorer.arrays().values())).hexdigest()[:8]


def _atlas_entry(atlas: Atlas) -> dict[str, str]:
    own = atlas.fingerprint != shipped_atlas().fingerprint
    return {"fingerprint": atlas.fingerprint, "folder": str(atlas.folder.resolve()) if own else ""}


def _accessions(protein: np.ndarray) -> str:
    return " ".join(human_proteome().accessions[index] for index in np.unique(protein))


def _histogram(values: NDArray[np.float32], pathogenic: NDArray[np.bool_]) -> dict[str, Any]:
    """Counts by class; the outer bins take in the half per cent at either end."""
    known = ~np.isnan(values)
    span = np.quantile(values[known], [0.005, 0.995]).astype(float) if known.any() else np.zeros(2)
    edges = np.histogram_bin_edges(span, HISTOGRAM_BINS).round(6)
    values = values.astype(float).clip(edges[0], edges[-1])
    return {
        "edges": edges.tolist(),
        "pathogenic": np.histogram(values[known & pathogenic], edges)[0].tolist(),
        "benign": np.histogram(values[known & ~pathogenic], edges)[0].tolist(),
    }
