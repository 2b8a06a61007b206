"""A model joined to the tracks that it reads."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from os import PathLike
from pathlib import Path
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray

from deogen.errors import UnusableFileError, UsageError
from deogen.features.atlas import Atlas, is_atlas, open_atlas, shipped_atlas
from deogen.features.domains import domains
from deogen.features.effect import EFFECT
from deogen.features.large_language import held_for
from deogen.features.layers import FIRST_RELEASE, check_layers
from deogen.features.sites import Domain, Sites
from deogen.features.tracks import TrackSource
from deogen.model.calibration import Withheld
from deogen.model.model import Model
from deogen.model.rows import Rows
from deogen.model.storage import load_model, model_folder
from deogen.parallel import in_chunks
from deogen.variants.humsavar import BENIGN, PATHOGENIC, humsavar, on_haemoglobin
from deogen.variants.proteome import Protein
from deogen.variants.splicing import near_junction
from deogen.variants.substitution import Variants


@dataclass(frozen=True)
class Scores:
    """What a predictor says of many variants: one entry for each, in the order given."""

    score: NDArray[np.float64]
    deleterious: NDArray[np.bool_]
    evidence_score: NDArray[np.float64] | None
    points: NDArray[np.int8] | None  # 0 where withheld; None if no level can be given
    withheld: NDArray[np.uint8]  # values of `Withheld`
    known: NDArray[np.intp]  # rows of `humsavar()`
    in_training: NDArray[np.bool_]
    near_junction: NDArray[np.bool_]
    alignment_depth: NDArray[np.int32]  # homologs in the protein's alignment
    effect: NDArray[np.float32] | None  # molecular effect, 0 to 1, where the model has one
    inputs: NDArray[np.float32]  # (variants, model.features); NaN is missing
    contributions: NDArray[np.float64] | None  # (variants, model.groups), if explained

    def withholding(self, rows: NDArray[np.bool_], reason: Withheld) -> Self:
        """Without the evidence in `rows` that the `reason` speaks against."""
        if self.points is None:
            return self
        rows = rows & (self.points > 0 if reason.withholds_pp3 else self.points < 0)
        withheld = np.where(rows, np.uint8(reason), self.withheld)
        return replace(self, points=self.points * ~rows, withheld=withheld)


@dataclass(frozen=True)
class Predictor:
    """Scores checked variants. It is safe to share between threads."""

    model: Model
    source: TrackSource
    clusters: NDArray[np.int32]
    held: NDArray[np.bool_] | None = None  # by protein, where the atlas lacks some
    own_domains: list[Domain] | None = None
    own_gene: dict[int, float] = field(default_factory=dict)  # by column, for a new sequence
    covered: NDArray[np.bool_] | None = None  # by position, where a user's alignment has residues
    afresh: str = ""  # if the features were not read from the atlas: a note on how they were made

    @property
    def calibrated(self) -> bool:
        return bool(self.model.card.calibration.thresholds) and not self.afresh

    @property
    def note(self) -> str:
        """What every result must say."""
        return self.afresh or self.model.card.why_no_levels

    def score(self, variants: Variants, *, explain: bool = False, jobs: int = 1) -> Scores:
        parts = in_chunks(lambda rows: self._score(variants[rows], explain), len(variants), jobs)
        columns = zip(*(vars(part).values() for part in parts), strict=True)
        return Scores(*(None if one[0] is None else np.concatenate(one) for one in columns))  # type: ignore[arg-type]

    def _score(self, variants: Variants, explain: bool) -> Scores:
        model, scorer = self.model, self.model.scorer
        sites = Sites(variants, self.source, model.feature_set.domains, self.own_domains)
        rows = Rows.of(sites, model.features, self.clusters)
        inputs = scorer.inputs.of(rows, model.features)
        for column, value in self.own_gene.items():
            inputs[:, column] = value
        filled, runs, contributions = scorer.inputs.filled(inputs), sites.run_starts, None
        if explain:
            groups = model.group_of_feature
            score, contributions = scorer.forest.explain(filled, groups, run_starts=runs)
        else:
            score = scorer.forest.predict(filled, run_starts=runs)
        evidence_score = scorer.inputs.evidence_scores(filled, variants.protein)
        points = effect = None
        if learned := scorer.inputs.change_models[0].effect:
            effect = learned.with_evidence(inputs[:, model.features.index(EFFECT)], evidence_score)
        if self.calibrated and evidence_score is not None:
            points = model.points(evidence_score, variants.protein)
        scores = Scores(
            score=score,
            deleterious=score > model.threshold,
            evidence_score=evidence_score,
            points=points,
            withheld=np.zeros(len(score), np.uint8),
            known=humsavar().rows_of(variants),
            in_training=model.training_variants.holds(variants),
            near_junction=near_junction(variants),
            alignment_depth=sites.protein("homologs").astype(np.int32),
            effect=effect,
            inputs=inputs,
            contributions=contributions,
        )
        known_benign = humsavar().is_classed(scores.known, BENIGN)
        return (
            scores.withholding(known_benign, Withheld.KNOWN_BENIGN)
            .withholding(known_benign & on_haemoglobin(variants), Withheld.HAEMOGLOBIN)
            .withholding(humsavar().is_classed(scores.known, PATHOGENIC), Withheld.KNOWN_PATHOGENIC)
            .withholding(scores.near_junction, Withheld.SPLICING)
            .withholding(~scores.deleterious, Withheld.PREDICTED_BENIGN)
            .withholding(scores.deleterious, Withheld.PREDICTED_DELETERIOUS)
        )

    def substitutions(self, protein: Protein) -> tuple[Variants, NDArray[np.bool_]]:
        """All those at positions with features, and which are missense rather than start losses."""
        variants = Variants.all_of(protein)
        if self.covered is not None:
            variants = variants[self.covered[variants.position - 1]]
        return variants, variants.position > protein.sequence.startswith("M")

    def domains(self, protein: Protein) -> list[Domain]:
        if self.own_domains is not None:
            return self.own_domains
        return domains(self.model.feature_set.domains).of(protein.index)

    def held_out(self, fold: int) -> Self:
        """The predictor that saw no label or scan of the proteins in this fold."""
        return replace(self, model=replace(self.model, scorer=self.model.kept_folds().scorer(fold)))

    def by_fold(self, variants: Variants) -> Iterator[tuple[NDArray[np.bool_], Self]]:
        """The variants of each fold, with the predictor that held them out."""
        folds = self.model.fold_of(variants.protein)
        return ((folds == fold, self.held_out(fold)) for fold in np.unique(folds).tolist())

    def score_held_out(
        self, variants: Variants, column: Literal["score", "effect"] = "score", jobs: int = 1
    ) -> NDArray[np.float64]:
        """Each variant's value from the fold model that never saw its protein."""
        if column == "effect" and not self.model.has_effect:
            raise UsageError(f"The model {self.model.name} has no effect column.")
        values = np.empty(len(variants))
        for rows, predictor in self.by_fold(variants):
            values[rows] = getattr(predictor.score(variants[rows], jobs=jobs), column)
        return values

    def saw_cluster(self, protein: np.ndarray) -> NDArray[np.bool_]:
        """Whether the model trained on a label or scan from each protein's homology cluster."""
        return np.isin(self.clusters[protein], self._seen_clusters)

    @cached_property
    def _seen_clusters(self) -> NDArray[np.int32]:
        return self.clusters[self.model.trained_proteins + self.model.scanned_proteins]


def load_predictor(model: str | PathLike[str] = "default") -> Predictor:
    """`default`, `deogen2`, or a folder that `deogen train` wrote."""
    folder = model_folder(model).absolute()
    # A folder that is trained into again must not answer with the model it held before.
    return _load(folder, folder.stat().st_mtime_ns if folder.is_dir() else 0)


@lru_cache(maxsize=8)
def _load(folder: Path, _modified: int) -> Predictor:
    model = load_model(folder)
    atlas = _atlas_of(folder, **model.card.atlas)
    recorded = model.card.layers or FIRST_RELEASE | {"atlas": atlas.fingerprint}
    check_layers(folder, recorded, model.feature_set.fingerprints(model.features, atlas))
    held = held_for(model.features, atlas)
    return Predictor(model, atlas, atlas.clusters, None if held.all() else held)


def _atlas_of(model: Path, fingerprint: str, folder: str) -> Atlas:
    """One's own atlas is sought where it was in training, then beside and inside the model."""
    name = Path(folder).name
    places = [Path(folder), model.resolve().parent / name, model / name] if folder else []
    found = (open_atlas(place) for place in places if is_atlas(place))
    for atlas in found if folder else [shipped_atlas()]:
        if atlas.fingerprint == fingerprint:
            return atlas
    where = f"in {folder}, or beside the model as {name}" if folder else "shipped with this deogen"
    raise UnusableFileError(
        model, f"was trained on another atlas than any {where}: put that there, or train it again."
    )
