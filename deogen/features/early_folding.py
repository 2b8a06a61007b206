"""How a substitution changes a residue's propensity to fold early (after Raimondi et al. 2017).

The propensity is a linear SVM over a sequence window, turned into a probability by Platt's
sigmoid. The neighbours decide where on the sigmoid a position sits, and so how far it can move.
"""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from deogen.errors import UnusableFileError
from deogen.features.feature import Feature, Finding
from deogen.features.layers import Layer, digest
from deogen.features.sites import Sites
from deogen.io.files import shipped
from deogen.variants.residues import CODE_OF_BYTE, GAP

FORMAT = 1
BEYOND_END = GAP


@dataclass(frozen=True)
class EarlyFolding:
    """`weights[d, r]` is what residue code `r` adds to the log-odds from `d` positions away."""

    weights: NDArray[np.float32]
    intercept: float

    def context(
        self, residues: NDArray[np.uint8], index: np.ndarray, first: np.ndarray, end: np.ndarray
    ) -> NDArray[np.float32]:
        """The log-odds of each position without its own residue's part."""
        total = np.full(len(index), self.intercept, np.float32)
        before, after = index - first, end - 1 - index
        for distance, weights in enumerate(self.weights[1:], 1):
            by_letter = weights[CODE_OF_BYTE]
            for step, room in ((-distance, before), (distance, after)):
                added = by_letter.take(residues.take(index + step, mode="clip"))
                added[room < distance] = weights[BEYOND_END]
                total += added
        return total

    def propensity(self, context: np.ndarray, centre: np.ndarray) -> NDArray[np.float32]:
        return 1 / (1 + np.exp(-context - self.weights[0].take(centre)))


def weights_path() -> Path:
    return shipped("features") / "early_folding" / "svm.json"


@cache
def shipped_early_folding() -> EarlyFolding:
    try:
        stored = json.loads(weights_path().read_bytes())
        if stored["format"] != FORMAT:
            raise ValueError(f"format {stored['format']}, not {FORMAT}")
        return EarlyFolding(np.array(stored["weights"], np.float32), stored["intercept"])
    except (OSError, ValueError, KeyError) as error:
        problem = f"cannot be read ({error}); reinstall deogen."
        raise UnusableFileError(weights_path(), problem) from error


def early_folding_change(
    residues: NDArray[np.uint8],
    index: np.ndarray,
    first: np.ndarray | int,
    end: np.ndarray | int,
    mutant: np.ndarray,
) -> NDArray[np.float32]:
    """The mutant's probability of folding early minus the wild type's, for each row.

    Parameters
    ----------
    residues : one or more sequences end to end, in ASCII
    index : each row's place in `residues`
    first, end : each row's protein is `residues[first:end]`
    mutant : residue codes
    """
    model = shipped_early_folding()
    # Scans come as runs of rows at one position, which share their context.
    starts = np.flatnonzero(np.diff(index, prepend=-1))
    places, first, end = (
        np.broadcast_to(values, index.shape)[starts].astype(np.int64)
        for values in (index, first, end)
    )
    context = model.context(residues, places, first, end)
    wild_type = model.propensity(context, CODE_OF_BYTE[residues[places]])
    runs = np.diff(starts, append=len(index))
    return model.propensity(context.repeat(runs), mutant) - wild_type.repeat(runs)


def _fingerprint() -> str:
    model = shipped_early_folding()
    return digest([model.weights.tolist(), model.intercept])


def _early_folding(sites: Sites) -> np.ndarray:
    return early_folding_change(sites.source.residues, sites.index, *sites.bounds, sites.mutant)


EARLY_FOLDING = Layer("early folding", _fingerprint)

FEATURES = (
    Feature(
        "EF",
        "Early folding",
        "change in probability",
        "How the change alters the chance that this residue is among the first to fold.",
        _early_folding,
        scope="change",
        layers=(EARLY_FOLDING,),
        findings=(
            Finding("The residue is predicted to become less likely to fold early.", 1, below=-0.1),
            Finding("The residue is predicted to become more likely to fold early.", 0, above=0.1),
        ),
    ),
)
