"""Models on disk: JSON and compressed plain arrays, so that loading one runs no code."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from functools import cache
from os import PathLike
from pathlib import Path

import numpy as np

from deogen.archives import json_array, json_value, open_archive, save_archive, write_json
from deogen.errors import UnusableFileError
from deogen.locations import shipped
from deogen.model.known import KnownVariants
from deogen.model.model import Folds, Model
from deogen.model.scorer import Scorer

FORMAT_VERSION = 1
SHIPPED_MODELS = ("default", "deogen2")
MODEL_FILE, CARD_FILE, FOLDS_FOLDER = "model.npz", "card.json", "folds"
_REMEDY = "install or train the model again"


def save_model(model: Model, folder: Path) -> None:
    """The card goes inside the archive, whose checksums cover it; card.json is for readers."""
    if model.folds:
        parts = {str(k): model.folds.scorer(k).arrays() for k in range(model.card["n_folds"])}
        (folder / FOLDS_FOLDER).mkdir()
        for name, arrays in (parts | {"proteins": {"fold": model.folds.of_protein}}).items():
            path = folder / FOLDS_FOLDER / f"{name}.npz"
            save_archive(path, FORMAT_VERSION, {"version": model.version, **arrays})
    write_json(folder / CARD_FILE, model.card)
    learned = {"card": json_array(model.card), **asdict(model.known), **model.scorer.arrays()}
    save_archive(folder / MODEL_FILE, FORMAT_VERSION, learned)


def model_folder(model: str | PathLike[str]) -> Path:
    """A shipped model's name always means that model; write ./default for a folder so named."""
    return shipped("models") / model if model in SHIPPED_MODELS else Path(model)


def load_model(folder: Path) -> Model:
    if not (folder / MODEL_FILE).is_file():
        raise UnusableFileError(
            folder, "is not a model; name default, deogen2 or a folder that `deogen train` wrote."
        )
    with open_archive(folder / MODEL_FILE, FORMAT_VERSION, _REMEDY) as arrays:
        card = json_value(arrays["card"])
        known = KnownVariants(arrays["hashes"], arrays["evidence"])
        folds = _folds(folder / FOLDS_FOLDER, card["version"])
        return Model(card, Scorer.from_arrays(arrays), known, folds)


def _folds(folder: Path, version: str) -> Folds | None:
    @contextmanager
    def part(name: str) -> Iterator[Mapping[str, np.ndarray]]:
        with open_archive(folder / f"{name}.npz", FORMAT_VERSION, _REMEDY) as arrays:
            if str(arrays["version"]) != version:
                raise UnusableFileError(folder, f"holds another model's folds: {_REMEDY}.")
            yield arrays

    @cache
    def scorer(fold: int) -> Scorer:
        with part(str(fold)) as arrays:
            return Scorer.from_arrays(arrays)

    if not folder.is_dir():
        return None
    with part("proteins") as arrays:
        return Folds(arrays["fold"], scorer)
