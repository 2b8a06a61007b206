"""What a benchmark shows: a section for each analysis and group, with its verdict and figures."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from deogen.benchmark import figures
from deogen.benchmark.comparison import SEEN, Case
from deogen.benchmark.measures import BALANCED
from deogen.benchmark.scorers import SCAN, UNKNOWN_TRAINING
from deogen.benchmark.subsets import CONFIDENT_PLDDT
from deogen.drawing import Figure

MOST_GENES, MOST_CURVES = 40, 6
MOST_CLOSE_UPS = 4  # predictors that are drawn against one scan
Tables = Mapping[str, pd.DataFrame]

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
    "pooled_all": "all genes pooled, without the predictors that were trained on some",
    "pooled": "all genes pooled",
    "by_gene": "gene by gene",
    "with_scans": "beside a scan, on the variants that it measured",
}
MAIN = ("well_covered", "all", "pooled_all", "pooled", "by_gene", "with_scans")


class Drawn(NamedTuple):
    name: str  # of its file
    caption: str
    figure: Figure


@dataclass(frozen=True)
class Section:
    analysis: str
    group: str
    metric: str
    tables: Tables

    def rows(self, table: str) -> pd.DataFrame:
        rows = self.tables[table]
        return rows[(rows.analysis == self.analysis) & (rows.group == self.group)]

    @property
    def ranking(self) -> pd.DataFrame:
        return self.rows("ranking")

    @property
    def compared(self) -> pd.DataFrame:
        return self.rows("results").dropna(subset="shared_rows")

    @property
    def seen(self) -> bool:
        return self.analysis.endswith(SEEN)

    @property
    def pooled(self) -> bool:
        return self.analysis.startswith("pooled")

    @property
    def main(self) -> bool:
        return self.analysis.removesuffix(SEEN) in MAIN

    @property
    def title(self) -> str:
        analysis = _ANALYSES[self.analysis.removesuffix(SEEN)]
        if self.analysis == f"pooled{SEEN}":
            analysis = "the genes that some predictor was trained on, pooled"
        elif self.analysis == "pooled" and f"pooled{SEEN}" in set(self.tables["results"].analysis):
            analysis = "only the genes that no predictor was trained on, pooled"
        return f"{_GROUPS[self.group]}: {analysis}{' (seen in training)' * self.seen}"

    def pair(self, predictor: str, other: str) -> dict | None:
        pairs = self.rows("pairs")
        found = pairs[(pairs.predictor == predictor) & (pairs.other == other)]
        return found.to_dict("records")[0] if len(found) else None

    @property
    def verdict(self) -> str:
        """Who won, by how much and how surely."""
        ranking = self.ranking.dropna(subset="rank")
        if len(ranking) < 2:
            return "No two predictors could be compared."
        # A rank from a few proteins is no rival to one from all of them.
        few = ranking.proteins < ranking.proteins.nlargest(2).min() / 2
        ahead, ranking = ranking[few.cummin()], ranking[~few]
        metric = figures.METRIC_TITLES[self.metric]
        metric = f"mean {metric}" if ranking.proteins.iloc[0] > 1 else metric
        sentences = [self._lead(ranking, self.metric, metric, "difference")]
        for row in ahead.itertuples():
            sentences.append(
                f"{row.predictor} ranks higher, but on only {row.proteins} of the proteins."
            )
        if self.pooled and len(balanced := ranking.dropna(subset=BALANCED)) > 1:
            balanced = balanced.sort_values(BALANCED, ascending=False, kind="stable")
            sentences.append(
                self._lead(balanced, BALANCED, "gene-balanced AUC", "gene_balanced_difference")
            )
        if self.seen:
            sentences.append("This includes proteins seen in training, so do not quote it.")
        if len(unknown := ranking.predictor[ranking.training == UNKNOWN_TRAINING]):
            names = ", ".join(unknown[:3]) + f" and {len(unknown) - 3} more" * (len(unknown) > 3)
            sentences.append(
                f"The training data is unknown for {names}, whose figures may be optimistic."
            )
        return " ".join(sentences)

    def _lead(self, ranking: pd.DataFrame, metric: str, title: str, column: str) -> str:
        first, second = ranking.head(2).to_dict("records")
        name, other = first["predictor"], second["predictor"]
        opening = f"{name} comes first: its {title} is {first[metric]:.3f}"
        if not (pair := self.pair(name, other)):
            return f"{opening}, but shares no protein with {other}, the next."
        lead, low, high = (pair[column + end] for end in ("", "_low", "_high"))
        distance = f"{abs(lead):.3f} {'above' if lead >= 0 else 'below'} {other}"
        if pair["proteins"] < first["proteins"]:
            distance += f" on the {pair['proteins']} of its proteins that both have"
        if pd.isna(low):
            return f"{opening}, {distance}. There is no interval to say how sure that is."
        one_set = first["resampled"] == "variants" and pair["proteins"] == 1
        over = "variants" if one_set else "proteins" if self.metric == "spearman" else "genes"
        sureness = "a clear lead" if low > 0 else "no clear lead"
        interval = f"95% interval over {over}, {low:+.3f} to {high:+.3f}"
        return f"{opening}, {distance} ({interval}), which is {sureness}."

    def draw(self, shared: Sequence[Case]) -> Iterator[Drawn]:
        results, stem, metric = self.compared, f"{self.group}_{self.analysis}", self.metric
        cases = sorted((c for c in shared if c.group == self.group), key=lambda c: -len(c.truth))
        clinical = metric == "roc_auc"
        if not self.pooled:
            caption = "Ranking, with 95% intervals. The number of proteins is in brackets."
            yield Drawn(
                f"{stem}_ranking", caption, figures.ranking(self.ranking, metric, self.title)
            )
        if not self.pooled and not self.analysis.startswith("well_covered"):
            shown = cases[:MOST_GENES] if clinical else cases
            caption = "AUC by gene" if clinical else "Correlations by assay"
            if len(shown) < len(cases):
                caption += f", for the {len(shown)} of {len(cases):,} with most variants"
            rows = results[results.name.isin([case.name for case in shown])]
            figure = figures.by_case(rows, metric, self._leaders(self.ranking), self.title)
            yield Drawn(f"{stem}_{metric}", f"{caption}. The best is named at the right.", figure)
        if clinical and (self.pooled or self.group == "gnomad" or len(cases) <= MOST_CURVES):
            names = [*self.tables["predictors"].predictor, SCAN.name]
            for case in cases[:MOST_CURVES]:
                own = results[results.name == case.name].sort_values(metric, ascending=False)
                scores = {name: case.scores[:, names.index(name)] for name in self._leaders(own)}
                others, harmful = np.bincount(case.truth, minlength=2)
                title = f"{case.name}: {harmful:,} pathogenic variants against {others:,}"
                yield Drawn(
                    f"{stem}_curves_{_file_name(case.name)}",
                    f"ROC and precision-recall curves for {title}.",
                    figures.curves(case.truth, scores, title),
                )

    def _leaders(self, ranked: pd.DataFrame) -> list[str]:
        """The best few. A scan is always among them, and a baseline only if there is room."""
        baselines = set(self.tables["predictors"].query("baseline").predictor)
        by_claim = sorted(ranked.predictor, key=lambda name: (name != SCAN.name, name in baselines))
        return [name for name in ranked.predictor if name in by_claim[: figures.HIGHLIGHTED]]


def sections(tables: Tables, metric: str) -> list[Section]:
    """The headline first, then its subsets, then whatever includes training proteins."""
    keys = tables["ranking"][["analysis", "group"]].drop_duplicates().to_numpy().tolist()
    found = [Section(analysis, group, metric, tables) for analysis, group in keys]
    return sorted(found, key=lambda s: (s.seen, not s.main, list(_GROUPS).index(s.group)))


def close_ups(tables: Tables) -> dict[str, list[Drawn]]:
    """For a benchmark of one scan, the figures of its best predictors, by their names."""
    if "by_variant" not in tables:
        return {}
    described = tables["predictors"].set_index("predictor")
    by_variant, outliers = tables["by_variant"], tables["outliers"]
    drawn: dict[str, list[Drawn]] = {}
    for name in by_variant.predictor.unique()[:MOST_CLOSE_UPS]:
        rows = by_variant[by_variant.predictor == name].reset_index(drop=True)
        furthest = outliers[outliers.predictor == name]
        stem, title = _file_name(name), f"{rows.name[0]} and {name}"
        if any(_file_name(other).lower() == stem.lower() for other in drawn):
            stem += f"_{len(drawn)}"
        scatter = figures.scatter(
            rows.predicted,
            rows.measured,
            title,
            f"Predicted ({described.damaging[name]} is more damaging)",
            "Measured (higher is fitter)",
            dict(
                zip(
                    pd.Index(rows.mutant).get_indexer(furthest.mutant), furthest.mutant, strict=True
                )
            ),
        )
        drawn[name] = [
            Drawn(
                f"{stem}_scatter",
                "Measured against predicted, as given; some outliers are named.",
                scatter,
            ),
            Drawn(
                f"{stem}_outliers",
                "Outliers: first those far worse than predicted, then those far milder.",
                figures.outliers(furthest, title),
            ),
            Drawn(
                f"{stem}_heat_maps",
                "Damage as a percentile of the scan, at each position that was measured.",
                figures.heat_maps(rows, title),
            ),
        ]
    return drawn


def _file_name(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]+", "_", name)[:80]
