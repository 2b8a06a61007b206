"""Fit the early-folding SVM to Start2Fold (Pancsa et al. 2016), and test it on held-out families.

python -m deogen.build.early_folding
"""

import csv
import itertools
import json
from pathlib import Path
from typing import NamedTuple

import numpy as np
import typer
from Bio.Align import PairwiseAligner
from numpy.typing import NDArray
from scipy.sparse.csgraph import connected_components
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold, LeaveOneGroupOut
from sklearn.preprocessing import scale
from sklearn.svm import LinearSVC

from deogen.features.early_folding import BEYOND_END, FORMAT, EarlyFolding, weights_path
from deogen.io.files import checksum, open_text, written_whole
from deogen.sources.download import fetch
from deogen.variants import chemistry
from deogen.variants.residues import AMINO_ACIDS, LETTERS, UNKNOWN, decode, encode

REACH = 12
INNER_FOLDS = 5
# A local BLOSUM62 score that two unrelated proteins of this size very rarely reach.
RELATED_SCORE = 55
_UNPENALISED = 1000  # Margins this much larger need so small a slope that no penalty bends it.


class Settings(NamedTuple):
    reach: int
    cost: float


GRID = list(itertools.starmap(Settings, itertools.product((4, 8, REACH), (0.3, 3.0, 30.0))))


class Examples(NamedTuple):
    """One row per residue."""

    windows: NDArray[np.float64]  # (rows, distance x residue code) counts
    early: NDArray[np.bool_]
    protein: NDArray[np.int64]
    family: NDArray[np.int64]

    def subset(self, rows: np.ndarray) -> "Examples":
        return Examples(*(column[rows] for column in self))


def read_start2fold(path: Path) -> Examples:
    with open_text(path) as text:
        entries = list(csv.DictReader(text, delimiter="\t"))
    sequences = [encode(entry["sequence"]) for entry in entries]
    protein = np.repeat(np.arange(len(entries)), [len(sequence) for sequence in sequences])
    examples = Examples(
        np.vstack([window_counts(sequence) for sequence in sequences]),
        np.array([mark == "1" for entry in entries for mark in entry["early_folding"]]),
        protein,
        _families([decode(sequence) for sequence in sequences])[protein],
    )
    return examples.subset(np.concatenate(sequences) < UNKNOWN)


def window_counts(sequence: NDArray[np.uint8]) -> NDArray[np.float64]:
    padded = np.pad(sequence, REACH, constant_values=BEYOND_END)
    places = np.arange(len(sequence))
    counts = np.zeros((len(sequence), REACH + 1, len(LETTERS)))
    for offset in range(-REACH, REACH + 1):
        counts[places, abs(offset), padded[places + REACH + offset]] += 1
    return counts.reshape(len(sequence), -1)


def _families(sequences: list[str]) -> NDArray[np.int64]:
    aligner = PairwiseAligner("blastp", mode="local")
    scores = np.array([[aligner.score(one, other) for other in sequences] for one in sequences])
    return connected_components(scores >= RELATED_SCORE)[1]


def _basis(reach: int) -> NDArray[np.float64]:
    """Maps window counts to the SVM's inputs: each amino-acid scale under each window shape."""
    scales = [
        chemistry.HYDROPATHY,
        chemistry.VOLUME,
        abs(chemistry.CHARGE),
        chemistry.HELIX_COST,
        chemistry.STRAND_PROPENSITY,
        np.isin(list(AMINO_ACIDS), list("GPNDS")),  # favour turns
        np.isin(list(AMINO_ACIDS), list("FWY")),
    ]
    by_residue = np.zeros((len(LETTERS), len(scales) + 1))
    by_residue[:UNKNOWN, :-1] = scale(np.array(scales, float).T)
    by_residue[BEYOND_END, -1] = 1

    distance = np.arange(REACH + 1)
    helix_face = np.isin(distance, (3, 4))
    tapers = [np.maximum(width + 1 - distance, 0) for width in (2, reach)]
    shapes = np.array([distance == 0, helix_face, *tapers], float)
    # Each input then has unit variance in a random sequence.
    shapes /= np.sqrt(shapes**2 @ np.where(distance, 2, 1))[:, None]
    return np.kron(shapes.T, by_residue)


def _svm(examples: Examples, settings: Settings) -> tuple[NDArray[np.float64], float]:
    """The decision function's weight on each window count, and its intercept."""
    basis = _basis(settings.reach)
    # Dividing by the rows keeps margins on one scale, so a sigmoid from the folds fits the whole.
    svm = LinearSVC(C=settings.cost / len(examples.early), class_weight="balanced", dual=False)
    svm.fit(examples.windows @ basis, examples.early)
    return basis @ svm.coef_[0], svm.intercept_[0]


def fit(examples: Examples) -> tuple[EarlyFolding, Settings]:
    """Choose the settings and the sigmoid on held-out families, then fit to all examples."""
    margins = np.empty((len(GRID), len(examples.early)))
    for train, test in GroupKFold(INNER_FOLDS).split(examples.early, groups=examples.family):
        training = examples.subset(train)
        for row, settings in enumerate(GRID):
            weights, intercept = _svm(training, settings)
            margins[row, test] = examples.windows[test] @ weights + intercept
    best = np.argmax([roc_auc_score(examples.early, row) for row in margins])
    platt = LogisticRegression().fit(_UNPENALISED * margins[best, :, None], examples.early)
    slope, shift = _UNPENALISED * platt.coef_.item(), platt.intercept_.item()
    weights, intercept = _svm(examples, GRID[best])
    table = slope * weights.reshape(REACH + 1, -1)[: GRID[best].reach + 1]
    return EarlyFolding(table.astype(np.float32), slope * intercept + shift), GRID[best]


def held_out_log_odds(examples: Examples) -> NDArray[np.float64]:
    """Each residue's score from a model, settings included, that never saw its family."""
    scores = np.empty(len(examples.early))
    for train, test in LeaveOneGroupOut().split(examples.early, groups=examples.family):
        model, _ = fit(examples.subset(train))
        windows = examples.windows[test, : model.weights.size]
        scores[test] = windows @ model.weights.ravel() + model.intercept
    return scores


def validate(examples: Examples) -> dict[str, float]:
    scores = held_out_log_odds(examples)
    proteins = [examples.protein == protein for protein in np.unique(examples.protein)]
    aucs = [roc_auc_score(examples.early[rows], scores[rows]) for rows in proteins]
    return {
        "proteins": len(proteins),
        "families": len(np.unique(examples.family)),
        "residues": len(scores),
        "auc": round(float(roc_auc_score(examples.early, scores)), 3),
        "mean_protein_auc": round(float(np.mean(aucs)), 3),
        "mean_protein_auc_standard_error": round(float(np.std(aucs, ddof=1) / len(aucs) ** 0.5), 3),
    }


def refit(start2fold: Path | None = None, output: Path | None = None) -> None:
    """Fit the early-folding SVM, write its weights and print its held-out accuracy."""
    start2fold = start2fold or fetch("start2fold")
    examples = read_start2fold(start2fold)
    model, settings = fit(examples)
    record = {
        "format": FORMAT,
        "start2fold_sha256": checksum(start2fold),
        "settings": settings._asdict(),
        "held_out": validate(examples),
        "letters": LETTERS,
        "intercept": round(model.intercept, 5),
        "weights": model.weights.astype(float).round(5).tolist(),
    }
    with written_whole(output or weights_path()) as scratch:
        scratch.write_text(json.dumps(record) + "\n")
    print(json.dumps(record["held_out"], indent=2))


if __name__ == "__main__":
    typer.run(refit)
