"""What a benchmark shows: one section for each analysis and group, with its figures."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from deogen.benchmark import figures
from deogen.benchmark.comparison import SEEN, Case
from deogen.benchmark.scorers import SCAN
from deogen.benchmark.subsets import CONFIDENT_PLDDT

MOST_GENES, MOST_CURVES = 40, 6

_GROUPS = {
    "human": "Human proteins",
    "yeast": "Yeast proteins",
    "bacterial": "Bacterial proteins",
    "viral": "Viral proteins",
    "other": "Other proteins",
    "benign": "Pathogenic against benign",
    "gnomad": "Pathogenic against gnomAD",
}
_ANALYSES = {
    "well_covered": "the assays that most predictors cover",
    "all": "every assay",
    "one_nucleotide": "substitutions that one nucleotide change can reach",
    "structured": f"residues with a confident structure (pLDDT of {CONFIDENT_PLDDT} or more)",
    "unstructured": "residues of the same assays without a confident structure",
    "pooled": "all genes pooled",
    "by_gene": "gene by gene",
    "with_scans": "beside a scan, on the variants that it measured",
}
MAIN = ("well_covered", "all", "pooled", "by_gene", "with_scans")


@dataclass(frozen=True)
class Section:
    analysis: str
    group: str
    ranking: pd.DataFrame

    @property
    def seen(self) -> bool:
        return self.analysis.endswith(SEEN)

    @property
    def main(self) -> bool:
        return self.analysis.removesuffix(SEEN) in MAIN

    @property
    def title(self) -> str:
        apart = " (seen in training)" if self.seen else ""
        analysis = _ANALYSES[self.analysis.removesuffix(SEEN)]
        return f"{_GROUPS[self.group]}: {analysis}{apart}"


def sections(tables: Mapping[str, pd.DataFrame]) -> list[Section]:
    """The headline first, then its subsets, then whatever includes training proteins."""
    groups = tables["ranking"].groupby(["analysis", "group"], sort=False)
    found = [Section(analysis, group, table) for (analysis, group), table in groups]
    return sorted(found, key=lambda s: (s.seen, not s.main, list(_GROUPS).index(s.group)))


def draw(
    section: Section, metric: str, tables: Mapping[str, pd.DataFrame], shared: Sequence[Case]
) -> dict[str, tuple[str, Figure]]:
    """A section's figures by file name, each with its caption."""
    results, stem = tables["results"], f"{section.group}_{section.analysis}"
    results = results[(results.analysis == section.analysis) & (results.group == section.group)]
    results = results[results.shared_rows.notna()]
    cases = sorted((c for c in shared if c.group == section.group), key=lambda c: -len(c.truth))
    baselines = set(tables["predictors"].query("baseline").predictor)
    leaders = _leaders(list(section.ranking.predictor), baselines)
    pooled, clinical = section.analysis.startswith("pooled"), metric == "roc_auc"
    drawn = {}
    if not pooled:
        caption = "Ranking, with 95% intervals. The number of proteins is in brackets."
        drawn[f"{stem}_ranking"] = caption, figures.ranking(section.ranking, metric)
    if not pooled and not section.analysis.startswith("well_covered"):
        shown = cases[:MOST_GENES] if clinical else cases
        caption = "AUC by gene" if clinical else "Correlations by assay"
        if len(shown) < len(cases):
            caption += f", for the {len(shown)} of {len(cases):,} with most variants"
        rows = results[results.name.isin([case.name for case in shown])]
        drawn[f"{stem}_{metric}"] = f"{caption}.", figures.by_case(rows, metric, leaders)
    if clinical and (pooled or section.group == "gnomad" or len(cases) <= MOST_CURVES):
        column_of = {name: i for i, name in enumerate([*tables["predictors"].predictor, SCAN.name])}
        for case in cases[:MOST_CURVES]:
            own = results[results.name == case.name].sort_values(metric, ascending=False)
            columns = {name: column_of[name] for name in _leaders(list(own.predictor), baselines)}
            harmful = int(np.sum(case.truth))
            caption = (
                f"ROC and precision-recall curves for {case.name}: {harmful:,} pathogenic variants "
                f"against {len(case.truth) - harmful:,}."
            )
            name = re.sub(r"[^A-Za-z0-9_-]+", "_", case.name)[:80]
            drawn[f"{stem}_curves_{name}"] = caption, figures.curves(case, columns)
    return drawn


def _leaders(ranked: list[str], baselines: set[str]) -> list[str]:
    """The best few. A scan is always among them, and a baseline only if there is room."""
    by_claim = sorted(ranked, key=lambda name: (name != SCAN.name, name in baselines))
    chosen = by_claim[: figures.HIGHLIGHTED]
    return [name for name in ranked if name in chosen]
