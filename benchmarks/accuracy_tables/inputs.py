"""The data and the models that several parts share."""

from functools import cached_property
from pathlib import Path

from deogen.benchmark import Assay, ClinicalSet, ModelScores, read_clinical, read_scans
from deogen.errors import UnusableFileError
from deogen.model.folds import Split
from deogen.prediction.predictor import load_predictor
from deogen.sources.labels import Labels, read_labels
from deogen.variants.humsavar import UNKNOWN_VARIANT, humsavar

SCORE, EFFECT, DEOGEN2 = "deogen:default", "deogen:default effect", "deogen:deogen2"
EVIDENCE = "deogen:default evidence_score"
TITLES = {SCORE: "`score`", EVIDENCE: "`evidence_score`", EFFECT: "`effect`", DEOGEN2: "`deogen2`"}


class Inputs:
    def __init__(self, data: Path, models: Path) -> None:
        self.data, self.models = data, models
        self.humsavar = data / "labels" / "humsavar_2020_trimmed.tsv.gz"
        self.clinvar_file = data / "labels" / "clinvar_2026_test.parquet"
        self.predictors = {name: load_predictor(models / name) for name in ("default", "deogen2")}
        for name, predictor in self.predictors.items():
            model = predictor.model
            if not model.has_folds or model.card.split != Split.homology or model.name != name:
                raise UnusableFileError(
                    models / name, f"must be trained with --keep-folds, by homology, as {name}."
                )

    @cached_property
    def assays(self) -> list[Assay]:
        return [a for a in read_scans(self.data / "dms" / "assays.tsv") if a.group == "human"]

    @cached_property
    def training_labels(self) -> Labels:
        files = self.predictors["default"].model.card.labels["files"]
        paths = [self.data / "labels" / file["name"] for file in files]
        return read_labels(paths, exclude=[self.clinvar_file])

    @cached_property
    def clinvar(self) -> ClinicalSet:
        """The test set: at least one star, and in neither Humsavar 2020 nor the shipped one."""
        (found,) = read_clinical([self.clinvar_file], min_stars=1, exclude=[self.humsavar])
        new = humsavar().rows_of(found.variants) == UNKNOWN_VARIANT
        return ClinicalSet("benign", found.variants[new], found.pathogenic[new])

    def scorers(self) -> list[ModelScores]:
        return [ModelScores(self.models / name, features=False) for name in self.predictors]
