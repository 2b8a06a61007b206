"""What a predictor says of many variants, as arrays."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Scores:
    """One entry per variant, in the order given."""

    score: NDArray[np.float64]
    deleterious: NDArray[np.bool_]
    evidence: NDArray[np.int8] | None  # see `model.calibration`; None where uncalibrated
    in_training: NDArray[np.bool_]
    alignment_depth: NDArray[np.int32]  # homologs in the protein's alignment
    effect: NDArray[np.float32] | None  # molecular effect, 0 to 1, where the model has one
    inputs: NDArray[np.float32]  # (variants, model.features); NaN is missing
    contributions: NDArray[np.float64] | None  # (variants, model.groups), if explained
