"""The outcome of a benchmark: its tables, its sections with their figures, and one page."""

import json
import re
from base64 import b64encode
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa
from matplotlib.figure import Figure

from deogen import __version__
from deogen.benchmark import figures
from deogen.benchmark.comparison import SEEN, Case
from deogen.benchmark.figures import as_svg
from deogen.benchmark.measures import BALANCED
from deogen.benchmark.scorers import SCAN
from deogen.benchmark.subsets import CONFIDENT_PLDDT
from deogen.errors import UnusableFileError
from deogen.io.files import written_whole
from deogen.io.output import Destination
from deogen.prediction.writers import write
from deogen.report.pages import STATIC
from deogen.sources.assay import Assay
from deogen.templating import environment
from deogen.variants.errors import listed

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


FORMAT_VERSION = 1
RECORD, PAGE, FIGURES = "benchmark.json", "index.html", "figures"
_TABLES = "ranking pairs results problems predictors assays agreement leaderboard gene_knowledge"
OWN_FILES = [RECORD, PAGE, *(f"{name}.tsv" for name in _TABLES.split())]
_SHOWN_IN_TERMINAL = 15


@dataclass(frozen=True)
class Result:
    """`tables` holds tidy DataFrames by name; docs/benchmark.md describes them."""

    kind: Literal["dms", "clinical"]
    tables: dict[str, pd.DataFrame] = field(repr=False)
    shared: dict[str, list[Case]] = field(repr=False)
    notes: list[str]
    settings: dict[str, Any]

    @property
    def metric(self) -> str:
        return "spearman" if self.kind == "dms" else "roc_auc"

    @property
    def figures(self) -> dict[str, Figure]:
        return {name: figure for _, drawn in self._drawn for name, (_, figure) in drawn.items()}

    @cached_property
    def _drawn(self) -> list[tuple[Section, dict[str, tuple[str, Figure]]]]:
        return [
            (s, draw(s, self.metric, self.tables, self.shared[s.analysis]) if s.main else {})
            for s in sections(self.tables)
        ]

    @cached_property
    def _svgs(self) -> dict[str, str]:
        return {name: as_svg(figure) for name, figure in self.figures.items()}

    def summary(self) -> str:
        """The top of each main ranking, as text."""
        parts = []
        for section in sections(self.tables):
            if section.main:
                columns = ["rank", "predictor", "kind", "proteins", "rank_score", self.metric]
                columns += [BALANCED] * section.analysis.startswith("pooled")
                shown = section.ranking[columns].head(_SHOWN_IN_TERMINAL).astype({"rank": "string"})
                text = shown.fillna({"rank": "-"}).to_string(
                    index=False, na_rep="-", float_format="{:.3f}".format
                )
                more = len(section.ranking) - len(shown)
                parts.append(f"{section.title}\n{text}" + f"\n and {more} more" * bool(more))
        return "\n\n".join(parts)

    def omissions(self) -> list[str]:
        """A line for each cause that leaves something out of a main analysis."""
        problems = self.tables["problems"]
        main = problems[problems.analysis.isin(MAIN)]
        causes = main.cause.str.replace(r" \([^()]*\)$", "", regex=True)
        names = self.tables["predictors"].query("not baseline").predictor
        absent = names[~names.isin(self.tables["ranking"].predictor)]
        lines = [f"Compared nowhere: {listed(absent)}."] * bool(len(absent))
        for (cause, whole), rows in main.groupby([causes, main.predictor == ""], sort=False):
            whose = "" if whole else f" for {listed(rows.predictor.unique())}"
            lines.append(f"Left out{whose}: {listed(rows.name.unique())}: {cause}.")
        return lines + [f"Omissions in problems.tsv: {len(problems):,}."] * bool(len(problems))

    def page(self) -> str:
        """One HTML page that needs no other file."""
        templates = environment("deogen.benchmark", html=True)
        templates.tests["known"] = pd.notna
        return templates.get_template("page.html.jinja").render(
            result=self,
            tables=self.tables,
            drawn=self._drawn,
            images={name: b64encode(svg.encode()).decode() for name, svg in self._svgs.items()},
            style=(STATIC / "page.css").read_text("utf-8"),
            version=__version__,
        )

    def save(self, folder: Path | str) -> None:
        """Write the page, the tables and the figures, in place of an earlier benchmark's."""
        folder = Path(folder)
        earlier = prepare_folder(folder)
        with TemporaryDirectory(dir=folder, prefix=".") as name:
            scratch = Path(name)
            for table_name, table in self.tables.items():
                write_table(table, scratch / f"{table_name}.tsv")
            (scratch / FIGURES).mkdir()
            for figure, svg in self._svgs.items():
                (scratch / FIGURES / f"{figure}.svg").write_text(svg, "utf-8")
            (scratch / PAGE).write_text(self.page(), "utf-8")
            files = sorted(p.relative_to(scratch).as_posix() for p in scratch.rglob("*.*"))
            record = {"format_version": FORMAT_VERSION, "deogen": __version__, "kind": self.kind}
            record |= {"settings": self.settings, "notes": self.notes, "files": files}
            (scratch / RECORD).write_text(json.dumps(record, indent=1) + "\n", "utf-8")
            (folder / FIGURES).mkdir(exist_ok=True)
            for path in earlier:
                path.unlink()
            for file in (RECORD, *files):
                (scratch / file).replace(folder / file)


def prepare_folder(folder: Path) -> list[Path]:
    """Fail now if results would replace other files. Gives the files of an earlier benchmark."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        recorded = {RECORD, *json.loads((folder / RECORD).read_bytes())["files"]}
    except (FileNotFoundError, KeyError, TypeError, ValueError):
        recorded = set()
    tables = [folder / name for name in OWN_FILES if (folder / name).exists()]
    if foreign := [path for path in tables if path.name not in recorded]:
        raise UnusableFileError(
            foreign[0], "is not a benchmark's and would be lost: name another folder."
        )
    TemporaryDirectory(dir=folder).cleanup()
    figures = (folder / FIGURES).glob("*.svg")
    return tables + [path for path in figures if f"{FIGURES}/{path.name}" in recorded]


def save_listing(variants: pd.DataFrame, folder: Path, assays: Sequence[Assay] = ()) -> Path:
    """Write the table, and the targets of its assays. An earlier one may hold scores by now."""
    table, targets = folder / "variants.tsv", folder / "targets.fasta"
    for path in (table, targets) if assays else (table,):
        if path.exists():
            raise UnusableFileError(path, "is already there: remove it, or name another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    write_table(variants, table)
    if assays:
        names = set(variants.assay)
        fasta = "".join(f">{a.name}\n{a.target}\n" for a in assays if a.name in names)
        with written_whole(targets) as scratch:
            scratch.write_text(fasta, "utf-8")
    return table


def write_table(table: pd.DataFrame, destination: Destination) -> None:
    arrow = pa.Table.from_pandas(table.round(6), preserve_index=False)
    fields = [f.with_type(pa.string()) if f.type == pa.large_string() else f for f in arrow.schema]
    write([arrow.cast(pa.schema(fields))], destination)
