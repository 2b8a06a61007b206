"""Checking a forest against treeinterpreter, which defines what a contribution is."""

import warnings
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from deogen.errors import DeogenError
from deogen.model.forest import Forest

if TYPE_CHECKING:
    from sklearn.ensemble import RandomForestClassifier

TOLERANCE = 1e-9
CHECKED_ROWS = 4


class ExplanationMismatchError(DeogenError):
    """A forest whose numbers are not treeinterpreter's."""

    def __init__(self, difference: float) -> None:
        super().__init__(
            f"The forest differs from treeinterpreter by {difference:.1e}, so no model was "
            "written: please report this with your versions of scikit-learn and NumPy."
        )
        self.difference = difference


def check_against_treeinterpreter(
    estimator: "RandomForestClassifier", forest: Forest, inputs: NDArray[np.float32]
) -> float:
    """Compare a few rows of `inputs`, as they are and with gaps; give the largest difference."""
    rows = inputs[np.linspace(0, len(inputs) - 1, CHECKED_ROWS).astype(int)]
    gaps = np.indices(rows.shape).sum(axis=0) % CHECKED_ROWS == 0  # Each feature in one row.
    rows = np.vstack([rows, np.where(gaps, np.nan, rows)])

    scores, contributions = forest.explain(rows, np.arange(forest.n_features))
    ours = np.column_stack([scores, np.full(len(rows), forest.baseline), contributions])
    difference = float(np.abs(ours - np.column_stack(treeinterpreter(estimator, rows))).max())
    if not difference <= TOLERANCE:
        raise ExplanationMismatchError(difference)
    return difference


def treeinterpreter(
    estimator: "RandomForestClassifier", inputs: NDArray[np.float32]
) -> list[NDArray[np.float64]]:
    """treeinterpreter's scores, baselines and contributions for the pathogenic class."""
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # from distutils
        from treeinterpreter.treeinterpreter import predict

    return [by_class[..., 1] for by_class in predict(estimator, inputs)]
