"""Writing the folder that training leaves behind."""

import shutil
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import joblib
import numpy as np
import pandas as pd

from deogen.errors import UnusableFileError
from deogen.io.files import refuse_to_overwrite
from deogen.model.calibration import EVIDENCE_NAMES
from deogen.model.card import CARD_PAGES, write_card
from deogen.model.model import Model
from deogen.model.storage import CARD_FILE, FOLDS_FOLDER, MODEL_FILE, save_model
from deogen.model.training import Trained

SCORES_FILE, ESTIMATOR_FILE = "out_of_fold.tsv", "forest.joblib"
_OWN_FILES = (MODEL_FILE, FOLDS_FOLDER, SCORES_FILE, ESTIMATOR_FILE, CARD_FILE, *CARD_PAGES)


def prepare_folder(folder: Path, *, overwrite: bool, inputs: Sequence[Path] = ()) -> None:
    """Fail now, rather than after the training, if the model cannot be written there."""
    replaced = [path for name in _OWN_FILES if (path := folder / name).exists()]
    if (folder / MODEL_FILE).exists() and not overwrite:
        raise UnusableFileError(folder, "already holds a model: name another, or add --overwrite.")
    if replaced and not (folder / MODEL_FILE).exists():
        raise UnusableFileError(
            folder, f"has a '{replaced[0].name}' of its own: name another folder."
        )
    for path in replaced:
        refuse_to_overwrite(path, inputs)
    folder.mkdir(parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=folder).close()


def write_trained(
    trained: Trained, folder: Path | str, *, keep_folds: bool = False, export_joblib: bool = False
) -> None:
    """Write the model, its card and the out-of-fold scores. An earlier model is replaced last.

    Parameters
    ----------
    trained : from `train`
    keep_folds : also store the folds' forests, so that benchmarks get `score` out of fold
    export_joblib : also store scikit-learn's own forest
    """

    def extras(scratch: Path) -> None:
        out_of_fold_table(trained).to_csv(scratch / SCORES_FILE, sep="\t", index=False)
        if export_joblib:
            joblib.dump(trained.estimator, scratch / ESTIMATOR_FILE, compress=3)

    model = trained.model if keep_folds else replace(trained.model, folds=None)
    write_model(model, Path(folder), extras)


def write_model(model: Model, folder: Path, extras: Callable[[Path], None] | None = None) -> None:
    """`extras` may write further files into the folder that it is given."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder, prefix=".") as name:
        scratch = Path(name)
        save_model(model, scratch)
        write_card(model.card, scratch)
        if extras:
            extras(scratch)
        if (folder / MODEL_FILE).exists():
            shutil.rmtree(folder / FOLDS_FOLDER, ignore_errors=True)
            for stale in (ESTIMATOR_FILE, SCORES_FILE):
                (folder / stale).unlink(missing_ok=True)
        for path in scratch.iterdir():
            path.replace(folder / path.name)


def out_of_fold_table(trained: Trained) -> pd.DataFrame:
    rows, levels = trained.out_of_fold, trained.model.card.calibration.thresholds
    return pd.DataFrame(
        {
            **trained.variants.names(),
            "label": np.where(rows.pathogenic, "pathogenic", "benign"),
            "cluster": rows.cluster,
            "fold": rows.fold,
            "score": rows.score,
            "prediction": np.where(rows.deleterious, "deleterious", "benign"),
            "evidence": pd.Series(rows.points).map(EVIDENCE_NAMES) if levels else None,
            "evidence_score": rows.evidence_score,
            "evidence_points": rows.points if levels else None,
        }
    )
