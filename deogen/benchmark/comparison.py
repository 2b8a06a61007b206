"""Predictors against each other on the rows that they share, one assay or gene at a time."""

import zlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from deogen.benchmark.measures import BALANCED, Measure, Metrics, has_enough
from deogen.benchmark.ranking import Ranking, interval
from deogen.benchmark.scorers import UNKNOWN_TRAINING, Method
from deogen.errors import UsageError
from deogen.parallel import core_count
from deogen.stats import FEWEST_UNITS, Resamples
from deogen.variants.substitution import Variants

MOST_BOOTSTRAPS = 100_000
SEEN = "_seen"  # ends the name of an analysis that includes a predictor's training proteins


@dataclass(frozen=True)
class Case:
    """The rows of one assay, one gene or one pooled set. Higher scores are more damaging."""

    name: str
    protein: str
    group: str
    truth: np.ndarray
    scores: NDArray[np.float64]  # (rows, methods)
    seen: NDArray[np.bool_]  # (methods,)
    variants: Variants | None = None  # of clinical labels
    pooled: bool = False

    def __getitem__(self, rows: np.ndarray) -> Self:
        variants = None if self.variants is None else self.variants[rows]
        return replace(self, truth=self.truth[rows], scores=self.scores[rows], variants=variants)

    @property
    def genes(self) -> NDArray[np.int32] | None:
        """The gene of each row of a pooled set."""
        return self.variants.protein if self.pooled and self.variants is not None else None


class Problem(NamedTuple):
    """Something that is left out: a whole assay or gene, or one predictor's result on it."""

    analysis: str
    group: str
    name: str
    predictor: str
    cause: str


def nothing_to_compare(problems: Sequence[Problem]) -> UsageError:
    causes = list(dict.fromkeys(f"{p.name}: {p.cause}" for p in problems if not p.predictor))
    more = f"; and {len(causes) - 3:,} more" if len(causes) > 3 else ""
    return UsageError(f"Nothing can be compared ({'; '.join(causes[:3]) or 'no rows'}{more}).")


@dataclass(frozen=True)
class _Measured:
    rows: list[dict]
    problems: list[Problem]
    shared: Case | None = None  # only the compared methods have scores
    metrics: Metrics = field(default_factory=dict)  # each (1 + its resamples, methods)


@dataclass
class Comparison:
    """Collects the tables of any number of analyses with one measure.

    A predictor takes part in a case if it scores `min_share` of the rows.
    """

    measure: Measure
    min_share: float
    bootstraps: int
    seed: int
    jobs: int | None
    problems: list[Problem] = field(default_factory=list)
    shared: dict[str, list[Case]] = field(default_factory=dict)
    _results: list[dict] = field(default_factory=list)
    _rankings: list[pd.DataFrame] = field(default_factory=list)
    _pairs: list[pd.DataFrame] = field(default_factory=list)

    def __post_init__(self) -> None:
        if not 0 <= self.bootstraps <= MOST_BOOTSTRAPS:
            raise UsageError(
                f"The number of bootstraps must lie between 0 and {MOST_BOOTSTRAPS:,}."
            )
        if not 0 <= self.min_share <= 1:
            raise UsageError("The share of rows that a predictor must score lies between 0 and 1.")

    def add(self, analysis: str, cases: Sequence[Case], methods: Sequence[Method]) -> None:
        """Compare without any predictor's training proteins, and then apart on those proteins."""
        unseen = [replace(case, scores=np.where(case.seen, np.nan, case.scores)) for case in cases]
        self.add_as_given(analysis, unseen, methods)
        seen = [case for case in cases if np.isfinite(case.scores[:, case.seen]).any()]
        self.add_as_given(analysis + SEEN, seen, methods)

    def add_as_given(self, analysis: str, cases: Sequence[Case], methods: Sequence[Method]) -> None:
        groups: dict[str, dict[str, list[Case]]] = defaultdict(lambda: defaultdict(list))
        for case in cases:
            groups[case.group][case.protein].append(case)

        def measure_protein(assays: list[Case]) -> list[_Measured]:
            return [self._measured(analysis, case, methods) for case in assays]

        with ThreadPoolExecutor(core_count(self.jobs)) as threads:
            for group, proteins in groups.items():
                self._rank(
                    analysis, group, threads.map(measure_protein, proteins.values()), methods
                )

    def tables(self) -> dict[str, pd.DataFrame]:
        """Raises if nothing at all could be compared."""
        if not self._rankings:
            raise nothing_to_compare(self.problems)
        return {
            "ranking": pd.concat(self._rankings, ignore_index=True),
            "pairs": pd.concat(self._pairs, ignore_index=True),
            "results": pd.DataFrame(self._results).astype(
                {"shared_rows": "Int64", "seen_in_training": "boolean"}
            ),
            "problems": pd.DataFrame(self.problems, columns=Problem._fields),
        }

    def _rank(
        self,
        analysis: str,
        group: str,
        proteins: Iterable[list[_Measured]],
        methods: Sequence[Method],
    ) -> None:
        names = [method.name for method in methods]
        rankings: dict[str, Ranking] = defaultdict(lambda: Ranking(names))
        cases: list[Case] = []
        for assays in proteins:
            for assay in assays:
                self._results += assay.rows
                self.problems += assay.problems
            if compared := [assay for assay in assays if assay.shared]:
                for metric in compared[0].metrics:
                    rankings[metric].add_protein(np.array([a.metrics[metric] for a in compared]))
                cases += [assay.shared for assay in compared if assay.shared]
        if not cases:
            return
        self.shared.setdefault(analysis, []).extend(cases)
        first_name, second_name = self.measure.names
        first, genes = rankings[first_name], cases[0].genes
        by_genes = genes is not None and has_enough(genes)
        if self.measure.draws_genes and self.bootstraps and len(first) >= FEWEST_UNITS:
            each, by_genes = np.arange(len(first)), True
            first.draw_proteins(Resamples(each, self.bootstraps, self.seed).weights(each))

        table, pairs = first.table(), first.pairs()
        others = rankings[second_name].table().set_index("predictor")
        table.columns = table.columns.str.replace("mean", first_name)
        table.insert(2, "kind", table.predictor.map({m.name: m.kind for m in methods}))
        table[second_name] = table.predictor.map(others["mean"])
        table[f"{second_name}_rank_score"] = table.predictor.map(others.rank_score)
        if BALANCED in rankings:
            means = rankings[BALANCED].table().set_index("predictor").filter(like="mean")
            table = table.join(
                means.rename(columns=lambda c: c.replace("mean", BALANCED)), "predictor"
            )
            leads = rankings[BALANCED].pairs().set_index(["predictor", "other"])
            leads = leads.drop(columns="proteins").add_prefix("gene_balanced_")
            pairs = pairs.join(leads, ["predictor", "other"])
        table["training"] = table.predictor.map({m.name: m.training for m in methods})
        table["resampled"] = ("genes" if by_genes else "variants") if self.bootstraps else ""
        for tables, made in ((self._rankings, table), (self._pairs, pairs)):
            tables.append(made.assign(analysis=analysis, group=group)[["analysis", "group", *made]])

    def _measured(self, analysis: str, case: Case, methods: Sequence[Method]) -> _Measured:
        if cause := self.measure.problem(case.truth):
            return _Measured([], [Problem(analysis, case.group, case.name, "", cause)])
        compared, shared_rows, causes = self._choose(case)
        problems = [
            Problem(
                analysis,
                case.group,
                case.name,
                "" if column is None else methods[column].name,
                cause,
            )
            for column, cause in causes.items()
        ]
        rows = {
            column: self._on_own_rows(analysis, case, column, methods[column])
            for column in np.flatnonzero(np.isfinite(case.scores).any(axis=0)).tolist()
        }
        if not len(compared):
            return _Measured(list(rows.values()), problems)

        shared = case[shared_rows]
        shared.scores[:, np.setdiff1d(range(len(methods)), compared)] = np.nan
        scores, truth = shared.scores[:, compared], shared.truth
        values, resamples = self.measure.values(scores, truth, shared.genes), {}
        if self.bootstraps:
            # Seeded by name, so that a case's resamples do not depend on the other cases.
            random = np.random.default_rng([self.seed, zlib.crc32(case.name.encode())])
            resamples = self.measure.resampled(scores, truth, shared.genes, self.bootstraps, random)
        metrics = {}
        for name, value in values.items():
            stacked = np.vstack([value, resamples[name]]) if name in resamples else value[None]
            # The second metric is ranked without intervals.
            stacked = stacked[:1] if name == self.measure.names[1] else stacked
            metrics[name] = np.full((len(stacked), len(methods)), np.nan)
            metrics[name][:, compared] = stacked
        for name, resampled in resamples.items():
            values[f"{name}_low"], values[f"{name}_high"] = interval(resampled)
        for place, column in enumerate(compared):
            rows[column] |= {"shared_rows": len(truth)} | {n: v[place] for n, v in values.items()}
        return _Measured(list(rows.values()), problems, shared, metrics)

    def _choose(self, case: Case) -> tuple[np.ndarray, np.ndarray, dict[int | None, str]]:
        """The methods to compare, their shared rows, and why a method, or all (None), are not."""
        known, causes = np.isfinite(case.scores), dict[int | None, str]()
        shares = known.mean(axis=0)
        covering = []
        for column in np.flatnonzero(shares).tolist():
            if shares[column] < self.min_share:
                causes[column] = f"scores too few of the rows ({shares[column]:.1%})"
            elif not np.ptp(case.scores[known[:, column], column]):
                causes[column] = "constant scores"
            else:
                covering.append(column)
        rows = np.all(known[:, covering], axis=1)
        if not covering:
            causes[None] = "no predictor covers it"
        elif cause := self.measure.problem(case.truth[rows]):
            causes[None] = f"on the rows that the predictors share, {cause}"
        else:
            varied = np.ptp(case.scores[rows][:, covering], axis=0) > 0
            for column in np.array(covering)[~varied].tolist():
                causes[column] = "constant scores on the shared rows"
            if varied.sum() < 2:
                causes[None] = "not ranked, since fewer than two predictors cover it"
            return np.array(covering)[varied], rows, causes
        return np.empty(0, int), rows, causes

    def _on_own_rows(self, analysis: str, case: Case, column: int, method: Method) -> dict:
        known = np.isfinite(case.scores[:, column])
        scores, truth = case.scores[known, column], case.truth[known]
        unseen = None if method.training == UNKNOWN_TRAINING else False
        measurable = np.ptp(scores) and not self.measure.problem(truth)
        return {
            "analysis": analysis,
            "group": case.group,
            "protein": case.protein,
            "name": case.name,
            "predictor": method.name,
            "kind": method.kind,
            "seen_in_training": bool(case.seen[column]) or unseen,
            "rows": len(known),
            "coverage": known.mean(),
            f"{self.measure.names[0]}_own_rows": (
                self.measure.first(scores, truth) if measurable else np.nan
            ),
            "shared_rows": None,
        }
