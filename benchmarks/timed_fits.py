"""A deogen command that ends by printing the seconds spent in scikit-learn's forest fits."""

import sys
import time

from sklearn.ensemble import RandomForestClassifier

from deogen.cli import main

if __name__ == "__main__":
    bare_fit, spent = RandomForestClassifier.fit, []

    def fit(forest: RandomForestClassifier, *data: object) -> RandomForestClassifier:
        started = time.perf_counter()
        bare_fit(forest, *data)
        spent.append(time.perf_counter() - started)
        return forest

    RandomForestClassifier.fit = fit
    try:
        main()
    finally:
        print(len(spent), sum(spent), file=sys.stderr)
