"""Models on disk: JSON and compressed plain arrays, so that loading one runs no code."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from deogen.errors import UnusableFileError
from deogen.features.own import OwnFeature
from deogen.features.registry import FEATURES
from deogen.io.archives import json_array, json_value, open_archive, save_archive, write_json
from deogen.io.files import shipped
from deogen.model.card import Card
from deogen.model.model import Folds, Model, TrainingVariants
from deogen.model.scorer import Scorer

FORMAT_VERSION = 2
SHIPPED_MODELS = ("default", "deogen2")
MODEL_FILE, CARD_FILE, FOLDS_FOLDER = "model.npz", "card.json", "folds"
_REMEDY = "install or train the model again"


def save_model(model: Model, folder: Path) -> None:
    """The card goes inside the archive, whose checksums cover it; card.json is for readers."""
    if model.folds:
        parts = {str(k): model.folds.scorer(k).arrays() for k in range(model.card.n_folds)}
        (folder / FOLDS_FOLDER).mkdir()
        for name, arrays in (parts | {"proteins": {"fold": model.folds.of_protein}}).items():
            path = folder / FOLDS_FOLDER / f"{name}.npz"
            save_archive(path, FORMAT_VERSION, {"version": model.version, **arrays})
    card = model.card.as_json()
    write_json(folder / CARD_FILE, card)
    hashes = model.training_variants.hashes
    learned = {"card": json_array(card), "hashes": hashes, **model.scorer.arrays()}
    for own in model.own_features:
        learned |= {f"own.{own.code}.{name}": value for name, value in own._asdict().items()}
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
        stored = json_value(arrays["card"])
        card = Card.from_json(_card_of_format_1(stored) if _is_format_1(arrays) else stored)
        codes = [one["code"] for one in card.features]
        own = {code: _own_feature(arrays, code) for code in codes if f"own.{code}.keys" in arrays}
        if unknown := [code for code in codes if code not in FEATURES and code not in own]:
            problem = f"reads features that this deogen lacks ({', '.join(unknown)})"
            raise UnusableFileError(folder, f"{problem}: use the deogen that trained it.")
        folds = _folds(folder / FOLDS_FOLDER, card.version)
        hashes = TrainingVariants(arrays["hashes"])
        return Model(card, _scorer(arrays), hashes, folds, tuple(own.values()))


def _own_feature(arrays: Mapping[str, np.ndarray], code: str) -> OwnFeature:
    scope, keys, values = (arrays[f"own.{code}.{name}"] for name in OwnFeature._fields[1:])
    return OwnFeature(code, scope.item(), keys, values)


def _scorer(arrays: Mapping[str, np.ndarray]) -> Scorer:
    if _is_format_1(arrays):  # It has one model of effect, which serves every protein.
        arrays = {"change.0." * key.startswith("effect.") + key: arrays[key] for key in arrays}
    return Scorer.from_arrays(arrays)


def _is_format_1(arrays: Mapping[str, np.ndarray]) -> bool:
    return int(arrays["format_version"]) == 1


def _card_of_format_1(card: dict[str, Any]) -> dict[str, Any]:
    """Its levels were bands of `score`, which knows the gene, so they are dropped."""
    figures = card["figures"]
    for part in figures["depths"]:
        fewest, _, most, _ = part["name"].split()  # "10 to 29 homologs", "300 or more homologs"
        part |= {"fewest": int(fewest), "under": int(most) + 1 if most.isdigit() else None}
    for scores in figures["reliability"]:
        scores["start"], scores["end"] = scores.pop("from"), scores.pop("to")
    return card | {
        "layers": {},
        "calibration": {},
        "why_no_levels": (
            "Evidence levels are withheld, since this model's judged the gene as well as the "
            "change: train it again."
        ),
        "figures": figures | {"evidence": None},
    }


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
            return _scorer(arrays)

    if not folder.is_dir():
        return None
    with part("proteins") as arrays:
        return Folds(arrays["fold"], scorer)
