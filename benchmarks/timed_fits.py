"""A deogen command that ends by printing the seconds spent in scikit-learn's fits of trees."""

import sys
import time
from collections.abc import Callable

from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier

from deogen.cli import main

spent: list[float] = []


def timed(bare_fit: Callable[..., object]) -> Callable[..., object]:
    def fit(*arguments: object) -> object:
        started = time.perf_counter()
        fitted = bare_fit(*arguments)
        spent.append(time.perf_counter() - started)
        return fitted

    return fit


if __name__ == "__main__":
    for learner in (RandomForestClassifier, HistGradientBoostingClassifier):
        learner.fit = timed(learner.fit)
    try:
        main()
    finally:
        print(len(spent), sum(spent), file=sys.stderr)
