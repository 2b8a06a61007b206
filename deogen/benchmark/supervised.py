"""Imputation on ProteinGym's three supervised splits, beside its published models."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from deogen.benchmark.comparison import Problem
from deogen.benchmark.leaderboard import read_published
from deogen.errors import UnusableFileError, UsageError
from deogen.imputation.validation import SPLITS, held_out
from deogen.parallel import core_count
from deogen.prediction.predictor import load_predictor
from deogen.sources.assay import Assay
from deogen.stats import spearman

IMPUTATION = "deogen impute"
# Published values hold for a whole assay, and ours only for its rows on the canonical protein.
_FEWEST_MAPPED = 0.9
_MOST_AT_ONCE = 4  # for the sake of memory
_KEYS = ["protein", "name", "predictor", "published"]


def read_splits(folder: Path) -> pd.DataFrame:
    """The published Spearman of each assay and model, with a column for each split."""
    files, splits = sorted(path for path in folder.iterdir() if path.is_file()), {}
    for split in SPLITS:
        found = [p for p in files if "spearman" in p.name.lower() and split in p.name.lower()]
        if len(found) != 1:
            raise UnusableFileError(
                folder,
                f"needs one file with 'spearman' and '{split}' in its name, not {len(found)}.",
            )
        splits[split] = read_published(found[0])[0].stack().dropna()
    return pd.DataFrame(splits).rename_axis(["name", "predictor"]).reset_index()


def supervised_tables(
    assays: Sequence[Assay], published: pd.DataFrame | None, seed: int, jobs: int | None
) -> tuple[dict[str, pd.DataFrame], list[Problem]]:
    """By assay, and the means. Where any assay is published, the means are over those that are."""
    predictor = load_predictor()

    def measured(assay: Assay) -> tuple | Problem:
        try:
            estimates = held_out(predictor, assay, seed=seed)
        except UsageError as error:
            cause = str(error).removeprefix(f"{assay.name} ").rstrip(".")
            return Problem("supervised", assay.group, assay.name, IMPUTATION, cause)
        rows = assay.mapped
        values = [spearman(estimates[split].mean[rows], assay.measured[rows]) for split in SPLITS]
        return assay.protein_name, assay.name, IMPUTATION, False, *values

    with threadpool_limits(1), ThreadPoolExecutor(min(core_count(jobs), _MOST_AT_ONCE)) as threads:
        outcomes = list(tqdm(threads.map(measured, assays), "Imputing", len(assays), unit="assay"))
    problems = [outcome for outcome in outcomes if isinstance(outcome, Problem)]
    rows = [outcome for outcome in outcomes if not isinstance(outcome, Problem)]
    by_assay = compared = pd.DataFrame(rows, columns=[*_KEYS, *SPLITS])
    if published is not None:
        whole = {assay.name for assay in assays if assay.mapped.mean() >= _FEWEST_MAPPED}
        theirs = by_assay[["protein", "name"]].merge(published[published.name.isin(whole)])
        for assay in assays:
            if assay.name in set(by_assay.name) - set(theirs.name):
                cause = "no assay of that name is published"
                if assay.name not in whole:
                    cause = "too few of its rows lie on the canonical protein to compare"
                problems.append(
                    Problem("supervised", assay.group, assay.name, "the published models", cause)
                )
        if len(theirs):
            by_assay = pd.concat([by_assay, theirs.assign(published=True)], ignore_index=True)
            compared = by_assay[by_assay.name.isin(theirs.name)]
    return {"supervised": _means(compared), "supervised_by_assay": by_assay}, problems


def _means(by_assay: pd.DataFrame) -> pd.DataFrame:
    """Within each protein, and then over proteins; best first."""
    keys = ["predictor", "published"]
    means = by_assay.groupby([*keys, "protein"])[list(SPLITS)].mean().groupby(keys).mean()
    means = means.loc[means.mean(axis=1).sort_values(ascending=False).index]
    return means.assign(assays=by_assay.groupby(keys).size()).reset_index()
