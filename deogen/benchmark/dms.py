"""Predictors against deep mutational scans, after Livesey and Marsh (2020)."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd

from deogen.benchmark.comparison import Case, Comparison, Problem, nothing_to_compare
from deogen.benchmark.leaderboard import Leaderboard
from deogen.benchmark.measures import Correlation
from deogen.benchmark.result import Result
from deogen.benchmark.scorers import DIRECTIONS, Method, Panel, Scorer
from deogen.benchmark.subsets import CONFIDENT_PLDDT, ONE_NUCLEOTIDE, confidence, find_structure
from deogen.benchmark.supervised import read_splits, supervised_tables
from deogen.errors import UnusableFileError, UsageError
from deogen.imputation.scan_table import read_scan
from deogen.sources.assay import GROUPS, UNMAPPED, Assay, canonical_positions
from deogen.stats import ranks
from deogen.variants.readers.records import Reading
from deogen.variants.residues import UNKNOWN

MIN_COVERAGE = 0.05
OUTLIERS = 10  # on each side


def read_assay(
    source: Path | str | pd.DataFrame,
    protein: str | None = None,
    *,
    score_column: str | None = None,
    damaging: str = "lower",
    offset: int = 0,
    average_repeats: bool = False,
    reading: Reading | None = None,
) -> Assay:
    """A scan of one human protein, from any table of variants that `predict` reads.

    Parameters
    ----------
    source : a file or DataFrame, such as one with the columns `variant` and `fitness`
    protein : needed unless the rows name it
    score_column : needed unless it has a usual name, or is the only other column
    damaging : the harmful end of the scores, "lower" or "higher"; higher ones are negated
    offset : added to the table's positions
    average_repeats : take repeated variants as replicates, rather than refuse them
    reading : the sheet and the columns that hold the variants, if they are not obvious

    Examples
    --------
    >>> table = pd.DataFrame({"variant": ["R175H", "R248Q"], "fitness": [0.1, 0.2]})
    >>> read_assay(table, "TP53").changes
    ['R175H', 'R248Q']
    """
    if damaging not in DIRECTIONS:
        raise UsageError(f"The damaging end of a scan is 'lower' or 'higher', not {damaging!r}.")
    assay = read_scan(
        source,
        protein,
        score_column=score_column,
        error_column="",
        reading=reading,
        average_repeats=average_repeats,
        offset=offset,
    ).assay
    return replace(assay, measured=-DIRECTIONS[damaging] * assay.measured)


def benchmark_dms(
    assays: Sequence[Assay],
    scorers: Sequence[Scorer],
    *,
    structures: Path | None = None,
    leaderboard: Path | None = None,
    supervised: bool = False,
    supervised_leaderboard: Path | None = None,
    min_coverage: float | None = None,
    min_share: float = 0.2,
    bootstraps: int = 1000,
    seed: int = 0,
    jobs: int | None = None,
) -> Result:
    """Correlate every predictor with every assay, and rank the predictors in each group.

    Parameters
    ----------
    assays : from `read_assay`, `read_scans` or `read_score_set`; one alone is also drawn in detail
    scorers : the predictors, such as `ModelScores`, `TableScores` and `Matrices`
    structures : a folder of predicted structures, to compare residues with and without one
    leaderboard : ProteinGym's published zero-shot Spearman correlation by assay
    supervised : also train `impute` on four fifths of each human assay, in three kinds of fold
    supervised_leaderboard : a folder of ProteinGym's values for those folds; implies `supervised`
    min_coverage : the share of its target's substitutions that an assay must measure; by default
        5%, or none for a single assay
    min_share : the share of an assay's rows that a predictor must score to be compared on it

    Examples
    --------
    >>> from deogen import Matrices
    >>> table = pd.DataFrame({"variant": [f"R{n}{m}" for n in (175, 248) for m in "KHQESTALGCFWD"]})
    >>> assay = read_assay(table.assign(fitness=[*range(13, 0, -1)] * 2), "TP53")
    >>> benchmark_dms([assay], [Matrices()]).tables["ranking"].predictor[0]
    'BLOSUM62'
    """
    panel = Panel(scorers)
    comparison = Comparison(Correlation(), min_share, bootstraps, seed, jobs)
    published = Leaderboard(Path(leaderboard)) if leaderboard else None
    min_coverage = required_coverage(assays, min_coverage)
    splits = read_splits(Path(supervised_leaderboard)) if supervised_leaderboard else None
    used, left_out = usable_assays(assays, min_coverage)
    comparison.problems += left_out
    cases = [
        Case(a.name, a.protein_name, a.group, -a.measured, panel.on_assay(a), panel.saw_assay(a))
        for a in used
    ]
    pairs = list(zip(used, cases, strict=True))
    analyses = {
        "well_covered": _well_covered(cases, min_share),
        "all": cases,
        "one_nucleotide": [case[ONE_NUCLEOTIDE[a.wild_type, a.mutant]] for a, case in pairs],
        **(_by_structure(pairs, Path(structures), comparison.problems) if structures else {}),
    }
    for analysis, chosen in analyses.items():
        comparison.add(analysis, chosen, panel.methods)
    agreement = _agreement(used, comparison.problems)
    imputed: dict[str, pd.DataFrame] = {}
    if supervised or supervised_leaderboard:
        imputed, left_out = supervised_tables(used, splits, seed, jobs)
        comparison.problems += left_out

    tables = comparison.tables() | imputed
    results = tables["results"]
    directions = results.predictor.map({m.name: m.direction for m in panel.methods})
    results["raw_spearman_own_rows"] = -directions * results.spearman_own_rows
    tables |= {"predictors": panel.table(), "assays": _described(assays), "agreement": agreement}
    if len(used) == 1:
        by_variant = _by_variant(used[0], cases[0], panel.methods, results)
        tables |= (
            {"by_variant": by_variant, "outliers": _outliers(by_variant)} if len(by_variant) else {}
        )
    if published:
        tables["leaderboard"] = published.beside(used, results[results.analysis == "all"])
    settings = {"min_coverage": min_coverage, "min_share": min_share, "bootstraps": bootstraps}
    notes = panel.notes() + _reversed(results[results.analysis == "all"])
    if len(used) == 1 and (causes := tables["assays"].set_index("name").left_out[used[0].name]):
        notes.append(f"Rows of {used[0].name} that do not count on their own: {causes}.")
    return Result("dms", tables, comparison.shared, notes, settings | {"seed": seed})


def list_assay_variants(assays: Sequence[Assay], min_coverage: float | None = None) -> pd.DataFrame:
    """The rows that a predictor has to score, without their measurements.

    `mutant` counts along the assay's target, and `variant` along the human protein, if any.

    Examples
    --------
    >>> changes = [f"R{n}{mutant}" for n in (175, 248) for mutant in "KHQESTALGC"]
    >>> assay = read_assay(pd.DataFrame({"variant": changes, "fitness": range(20)}), "TP53")
    >>> list_assay_variants([assay]).iloc[0].tolist()
    ['TP53', 'R175A', 'P04637', 'TP53', 'R175A']
    """
    used, _ = usable_assays(assays, min_coverage)
    tables = [
        pd.DataFrame({"assay": assay.name, "mutant": assay.changes}).join(
            pd.DataFrame(assay.variants.names(), dtype=str).set_index(np.flatnonzero(assay.mapped))
        )
        for assay in used
    ]
    return pd.concat(tables, ignore_index=True).fillna("")


def usable_assays(
    assays: Sequence[Assay], min_coverage: float | None
) -> tuple[list[Assay], list[Problem]]:
    """The assays that can be measured, by group, and why the others cannot. Raises if none can."""
    if repeated := [name for name, count in Counter(a.name for a in assays).items() if count > 1]:
        raise UsageError(f"Two assays are called {repeated[0]!r}; give each once.")
    used, problems, min_coverage = [], [], required_coverage(assays, min_coverage)
    for assay in sorted(assays, key=lambda assay: GROUPS.index(assay.group)):
        if cause := assay.problem or Correlation().problem(assay.measured):
            problems.append(Problem("all", assay.group, assay.name, "", cause))
        elif assay.coverage < min_coverage:
            cause = f"measures under {min_coverage * 100:g}% of its target's substitutions"
            problems.append(
                Problem("all", assay.group, assay.name, "", f"{cause} ({assay.coverage:.1%})")
            )
        else:
            used.append(assay)
            if assay.group == "human" and not assay.protein:
                cause = "its target fits no canonical protein, so only its own numbering is used"
                problems.append(
                    Problem("all", assay.group, assay.name, "those keyed by protein", cause)
                )
    if not used:
        raise nothing_to_compare(problems)
    return used, problems


def required_coverage(assays: Sequence[Assay], given: float | None) -> float:
    """The rule keeps sparse assays out of a mean over assays, so one alone need not pass it."""
    return MIN_COVERAGE * (len(assays) > 1) if given is None else given


def _well_covered(cases: list[Case], min_share: float) -> list[Case]:
    """In each group where some assays have few predictors, the other assays.

    A rank is easily won against few rivals: against Grantham alone, BLOSUM62 is the best.
    """
    chosen = []
    for group in GROUPS:
        members = [case for case in cases if case.group == group]
        shares = [np.isfinite(case.scores).mean(axis=0) for case in members]
        rivals = [np.count_nonzero((share > 0) & (share >= min_share)) - 1 for share in shares]
        kept = [case for case, n in zip(members, rivals, strict=True) if 2 * n > max(rivals)]
        chosen += kept if len(kept) < len(members) else []
    return chosen


def _by_structure(
    pairs: list[tuple[Assay, Case]], folder: Path, problems: list[Problem]
) -> dict[str, list[Case]]:
    """Both parts of each assay that has both, so that the two analyses hold the same proteins."""
    parts: dict[str, list[Case]] = {"structured": [], "unstructured": []}
    for assay, case in pairs:
        path, cause = find_structure(folder, assay), "no structure was given"
        if path:
            try:
                plddt = confidence(path, assay)
            except UnusableFileError as error:
                cause = f"{path.name} {error.problem.rstrip('.')}"
            else:
                halves = case[plddt >= CONFIDENT_PLDDT], case[plddt < CONFIDENT_PLDDT]
                causes = [Correlation().problem(half.truth) for half in halves]
                if not any(causes):
                    parts["structured"].append(halves[0])
                    parts["unstructured"].append(halves[1])
                    continue
                side = "with" if causes[0] else "without"
                cause = f"{side} a confident structure, {causes[0] or causes[1]}"
        problems.append(Problem("structured", assay.group, assay.name, "", cause))
    return parts


def _agreement(assays: list[Assay], problems: list[Problem]) -> pd.DataFrame:
    """The correlation of each two assays of one protein."""
    measure, rows = Correlation(), []
    for one, other in combinations(assays, 2):
        if one.protein_name == other.protein_name:
            first, second = _measured_in_both(one, other)
            if cause := measure.problem(first) or measure.problem(second):
                problems.append(
                    Problem("agreement", one.group, f"{one.name} and {other.name}", "", cause)
                )
            else:
                values = measure.first(first, second), measure.second(first, second)
                rows.append(
                    (one.group, one.protein_name, one.name, other.name, len(first), *values)
                )
    return pd.DataFrame(rows, columns=["group", "protein", "name", "other", "rows", *measure.names])


def _measured_in_both(one: Assay, other: Assay) -> tuple[np.ndarray, np.ndarray]:
    shorter, longer = sorted((one, other), key=lambda assay: len(assay.target))
    positions = canonical_positions(shorter.target, longer.target)
    moved = (
        np.full(len(shorter), UNMAPPED) if positions is None else positions[shorter.position - 1]
    )
    _, here, there = np.intersect1d(
        moved * UNKNOWN + shorter.mutant, longer.key, return_indices=True
    )
    return shorter.measured[here], longer.measured[there]


def _reversed(results: pd.DataFrame) -> list[str]:
    """An assay is never turned to agree, but one that looks upside down is pointed out."""
    correlations = results.groupby("name", sort=False).spearman_own_rows
    opposed = (correlations.max() < 0) & (correlations.min() < -0.1)
    return [
        f"Every predictor disagrees with {name}, whose higher values were taken as fitter; if they "
        "mean more damage, give --score-column COLUMN:higher."
        for name in opposed.index[opposed]
    ]


def _by_variant(
    assay: Assay, case: Case, methods: Sequence[Method], results: pd.DataFrame
) -> pd.DataFrame:
    """Each measurement beside the scores of the predictors that did not see it, best first.

    A matrix or a single feature stands in only if there is no other.
    """
    compared = results[(results.analysis == "all") & results.shared_rows.notna()]
    ranked = compared.sort_values("spearman", ascending=False, kind="stable").predictor
    columns, tables = [[method.name for method in methods].index(name) for name in ranked], []
    for column in [n for n in columns if not methods[n].baseline] or columns[:1]:
        scores = case.scores[:, column]
        known = np.isfinite(scores)
        table = {
            "name": assay.name,
            "predictor": methods[column].name,
            "mutant": np.array(assay.changes)[known],
            "measured": assay.measured[known],
            "predicted": scores[known] * methods[column].direction,
            "measured_percentile": _percentiles(case.truth[known]),
            "predicted_percentile": _percentiles(scores[known]),
        }
        tables.append(pd.DataFrame(table))
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()


def _percentiles(values: np.ndarray) -> np.ndarray:
    order = ranks(values)
    return 100 * (order - 0.5) / len(order)


def _outliers(by_variant: pd.DataFrame) -> pd.DataFrame:
    """Of each predictor, the rows that are furthest from it in rank, to either side."""
    table = by_variant.assign(
        difference=by_variant.measured_percentile - by_variant.predicted_percentile
    )
    sides = [
        side
        for _, rows in table.groupby("predictor", sort=False)
        for side in (
            rows[rows.difference > 0].nlargest(OUTLIERS, "difference"),
            rows[rows.difference < 0].nsmallest(OUTLIERS, "difference"),
        )
    ]
    return pd.concat(sides, ignore_index=True)


def _described(assays: Sequence[Assay]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "name": assay.name,
            "group": assay.group,
            "protein": assay.protein_name,
            "accession": assay.protein.accession if assay.protein else "",
            "target_length": len(assay.target),
            "rows": len(assay),
            "canonical_rows": int(assay.mapped.sum()),
            "coverage": assay.coverage if len(assay) else np.nan,
            "left_out": "; ".join(f"{cause}: {n}" for cause, n in assay.left_out.items()),
        }
        for assay in assays
    )
