"""The data and the models that several parts share."""

from functools import cached_property
from pathlib import Path

from deogen.benchmark import Assay, ModelScores, read_scans
from deogen.errors import UnusableFileError
from deogen.model.folds import Split
from deogen.prediction.predictor import load_predictor

SCORE, EFFECT, DEOGEN2 = "deogen:default", "deogen:default effect", "deogen:deogen2"
TITLES = {SCORE: "`default`", EFFECT: "`default`, `effect`", DEOGEN2: "`deogen2`"}


class Inputs:
    def __init__(self, data: Path, models: Path) -> None:
        self.data, self.models = data, models
        self.humsavar = data / "labels" / "humsavar_2020_trimmed.tsv.gz"
        self.predictors = {name: load_predictor(models / name) for name in ("default", "deogen2")}
        for name, predictor in self.predictors.items():
            model = predictor.model
            if not model.has_folds or model.card["split"] != Split.homology or model.name != name:
                raise UnusableFileError(
                    models / name, f"must be trained with --keep-folds, by homology, as {name}."
                )

    @cached_property
    def assays(self) -> list[Assay]:
        return [a for a in read_scans(self.data / "dms" / "assays.tsv") if a.group == "human"]

    def scorers(self) -> list[ModelScores]:
        return [ModelScores(self.models / name, features=False) for name in self.predictors]
