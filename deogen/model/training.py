"""Training: from labels to a validated, calibrated model with its card."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import RandomForestClassifier

from deogen.errors import UnusableFileError
from deogen.features.atlas import Atlas, shipped_atlas
from deogen.features.domains import OUTSIDE_DOMAINS
from deogen.features.feature import Feature
from deogen.features.large_language import held_for
from deogen.features.own import OwnFeature
from deogen.features.registry import FEATURE_SETS
from deogen.features.sites import Sites
from deogen.model.calibration import WINDOW_LABELS, Calibration, calibrate, enough_labels, opposes
from deogen.model.card import AtlasEntry, Card, FeatureEntry, Histogram, LabelFileEntry
from deogen.model.effect import Measurements
from deogen.model.folds import Split, make_folds
from deogen.model.forest import check_against_treeinterpreter
from deogen.model.learner import (
    Examples,
    Learner,
    cross_validate,
    gains,
    in_disease_gene,
    medians,
    scores_without_own,
)
from deogen.model.model import Folds, Model, TrainingVariants, accessions
from deogen.model.rows import Rows
from deogen.model.scorer import Scorer
from deogen.model.selection import Wanted, check_values, select
from deogen.model.validation import OutOfFold, calls_by_outside_threshold, paired_gain, summarise
from deogen.parallel import core_count, in_chunks
from deogen.sources.assay import Assay
from deogen.sources.labels import Labels
from deogen.stats import FEWEST_UNITS, best_threshold, gene_balanced_weights
from deogen.variants.errors import listed
from deogen.variants.substitution import Variants

HISTOGRAM_BINS = 30
# If genes with a pathogenic label hold fewer of the benign labels, the forest needs all genes.
_BENIGN_SHARE_NEEDED = 0.1
_WEIGHTS = "files that give the label / fourth root of the gene's labels"
_NO_LEVELS = "This model gives no evidence levels: "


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
    features: Wanted = "default",
    own_features: Sequence[OwnFeature] = (),
    fill_gaps: bool = False,
    scans: Sequence[Assay] = (),
    atlas: Atlas | None = None,
    split: Split = Split.homology,
    n_folds: int = 10,
    seed: int = 0,
    jobs: int | None = None,
) -> Trained:
    """Cross-validate, calibrate and fit a model, for `write_trained` to store.

    Parameters
    ----------
    labels : from `read_labels`
    features : "default", "deogen2", or a list of those, of groups' codes and of your own
    own_features : from `read_feature_tables`; the card reports what they add
    fill_gaps : let its median stand in where one of your features lacks a labelled variant
    scans : from `read_scans`, to learn `effect` from
    atlas : the shipped one by default
    split, n_folds, seed : of the cross-validation; one seed gives one model

    Examples
    --------
    >>> from deogen import read_labels, write_trained
    >>> trained = train(read_labels(humsavar=True), name="mine", features="PR,LM", n_folds=2)
    >>> write_trained(trained, "mine")
    """
    scans = [assay for assay in scans if assay.mapped.any()]
    atlas = atlas or shipped_atlas()
    selection = select(features, own_features, atlas, has_scans=bool(scans))
    feature_set = FEATURE_SETS[selection.feature_set]
    variants, pathogenic, trusted = labels.variants, labels.pathogenic, labels.trusted
    clusters, columns = atlas.clusters, selection.features
    check_values(selection.own, variants, fill_gaps=fill_gaps)
    _check_held(atlas, columns, Variants.joined([variants, *(assay.variants for assay in scans)]))
    jobs = core_count(jobs)
    fold_of_row, fold_of_protein = make_folds(variants.protein, clusters, split, n_folds, seed)

    def rows_of(these: Variants) -> Rows:
        def part(rows: slice) -> Rows:
            return Rows.of(Sites(these[rows], atlas, feature_set.domains), columns, clusters)

        return Rows.joined(in_chunks(part, len(these), jobs))

    rows = rows_of(variants)
    examples = Examples(rows, pathogenic, labels.in_file.sum(1))
    measurements = Measurements.drawn(scans, rows_of, seed) if scans else None
    as_published = feature_set.counts_own_cluster
    why_no_levels = _why_no_evidence(as_published, split, examples[trusted], fold_of_row[trusted])
    learner = Learner(
        feature_set,
        columns,
        len(selection.built_in),
        clusters,
        typical=None if as_published else medians(rows.inputs),
        disease_genes_only=not as_published and _disease_genes_suffice(examples[trusted]),
        learns_evidence=not why_no_levels,
        seed=seed,
        jobs=jobs,
    )
    validation = cross_validate(
        learner, examples, trusted, fold_of_row, measurements, fold_of_protein
    )
    change_models = [scorer.inputs.change_models[0] for scorer in validation.scorers]
    served = fold_of_protein if any(change_models[0]) else None
    change_models = change_models[:1] if served is None else change_models
    scorer, estimator = learner.fit_forest(examples[trusted], change_models, served)
    inputs = scorer.inputs.of(rows[trusted], columns)
    check_against_treeinterpreter(estimator, scorer.forest, scorer.inputs.filled(inputs))

    scores, evidence_scores = validation.scores, validation.evidence_scores
    counted = learner.for_forest(examples)
    deleterious = calls_by_outside_threshold(scores, pathogenic, fold_of_row, counted)
    calibration, points = Calibration({}), np.zeros(len(scores), np.int8)
    if evidence_scores is not None:
        genes, weights = variants.protein, gene_balanced_weights(pathogenic, variants.protein)
        calibration = calibrate(evidence_scores, pathogenic, seed, genes, weights, deleterious)
        points = calibration.points(evidence_scores)
        points[opposes(points, deleterious)] = 0
        why_no_levels = "" if calibration.thresholds else _NO_LEVELS + "its labels prove none."
    out_of_fold = OutOfFold(
        score=scores,
        pathogenic=pathogenic,
        deleterious=deleterious,
        fold=fold_of_row,
        protein=variants.protein,
        cluster=rows.cluster,
        alignment_depth=atlas.summary("homologs", variants.protein).astype(int),
        in_domain=rows.family != OUTSIDE_DOMAINS,
        in_file=labels.in_file,
        file_names=[file.name for file in labels.files],
        evidence_score=evidence_scores,
        points=points,
    )
    own_gain = None
    if selection.own:
        without = scores_without_own(learner, examples, trusted, fold_of_row, validation)
        own_gain = paired_gain([own.code for own in selection.own], out_of_fold, without, seed)
    cluster_sizes = np.unique(rows.cluster, return_counts=True)[1]
    card = Card(
        name=name,
        version=_version(scorer, selection.own),
        feature_set=selection.feature_set,
        atlas=_atlas_entry(atlas),
        layers=feature_set.fingerprints(columns, atlas),
        split=split,
        seed=seed,
        n_folds=n_folds,
        settings=learner.forest_settings
        | ({} if as_published else {"missing_values": "median", "weights": _WEIGHTS})
        | ({"genes": "with a pathogenic label"} if learner.disease_genes_only else {}),
        labels={
            "files": [
                LabelFileEntry(name=f.name, sha256=f.sha256, counts=f.counts, notes=f.notes)
                for f in labels.files
            ],
            "counts": labels.counts,
            "not_fitted": int(np.count_nonzero(~trusted)),
        },
        scans=[assay.name for assay in scans],
        clusters={"count": len(cluster_sizes), "largest_share": cluster_sizes.max() / len(scores)},
        features=_feature_entries(columns, scorer.inputs.typical),
        threshold=best_threshold(scores[counted], pathogenic[counted]),
        gains=gains(learner, validation, pathogenic, fold_of_row),
        calibration=calibration,
        why_no_levels=why_no_levels,
        figures=summarise(out_of_fold, seed),
        histograms={
            feature.code: _histogram(values, pathogenic[trusted])
            for feature, values in zip(columns, inputs.T, strict=True)
        },
        trained_proteins=accessions(variants.protein),
        scanned_proteins=accessions(measurements.rows.protein) if measurements else "",
        own_gain=own_gain,
    )
    folds = (
        None if fold_of_protein is None else Folds(fold_of_protein, validation.scorers.__getitem__)
    )
    model = Model(card, scorer, TrainingVariants.of(variants[trusted]), folds, selection.own)
    return Trained(model, variants, out_of_fold, estimator)


def _why_no_evidence(
    as_published: bool, split: Split, examples: Examples, fold_of_row: NDArray[np.int8]
) -> str:
    if as_published:
        return _NO_LEVELS + "the paper's features cannot judge a change apart from its gene."
    if split != Split.homology:
        return _NO_LEVELS + "scores from leaky folds cannot be calibrated."
    genes = examples.rows.protein
    weights = gene_balanced_weights(examples.pathogenic, genes)
    folds = np.unique(fold_of_row[weights > 0])
    if enough_labels(examples.pathogenic, genes, weights) and len(folds) > 1:
        return ""
    return (
        f"{_NO_LEVELS}they need {WINDOW_LABELS} pairs of a pathogenic and a benign label within "
        f"one gene, from {FEWEST_UNITS} genes in several homology clusters, and its labels have "
        f"{weights.sum() / 2:.0f} from {len(np.unique(genes[weights > 0]))}."
    )


def _disease_genes_suffice(examples: Examples) -> bool:
    benign = ~examples.pathogenic
    kept = np.count_nonzero(benign & in_disease_gene(examples))
    return bool(kept >= max(WINDOW_LABELS, _BENIGN_SHARE_NEEDED * benign.sum()))


def _check_held(atlas: Atlas, features: Sequence[Feature], variants: Variants) -> None:
    if absent := accessions(variants.protein[~held_for(features, atlas)[variants.protein]]).split():
        raise UnusableFileError(
            atlas.folder,
            f"lacks {len(absent):,} of the proteins to train on ({listed(absent)}): build an atlas "
            "that has them.",
        )


def _version(scorer: Scorer, own: Sequence[OwnFeature]) -> str:
    arrays = [*scorer.arrays().values(), *(part for one in own for part in (one.keys, one.values))]
    return hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()[:8]


def _feature_entries(features: Sequence[Feature], typical: np.ndarray | None) -> list[FeatureEntry]:
    entries = [
        FeatureEntry(code=f.code, name=f.name, group=f.group, meaning=f.meaning) for f in features
    ]
    for entry, value in zip(entries, [] if typical is None else typical.tolist(), strict=False):
        entry["typical"] = value
    return entries


def _atlas_entry(atlas: Atlas) -> AtlasEntry:
    own = (
        atlas.structure or atlas.large_language or atlas.fingerprint != shipped_atlas().fingerprint
    )
    return {"fingerprint": atlas.fingerprint, "folder": str(atlas.folder.resolve()) if own else ""}


def _histogram(values: NDArray[np.float32], pathogenic: NDArray[np.bool_]) -> Histogram:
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
