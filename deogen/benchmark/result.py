"""The outcome of a benchmark: tables, figures and one page."""

import json
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

import pandas as pd
import pyarrow as pa

from deogen import __version__
from deogen.benchmark.comparison import Case
from deogen.benchmark.measures import BALANCED
from deogen.benchmark.scorers import UNKNOWN_TRAINING
from deogen.benchmark.sections import MAIN, Drawn, Section, close_ups, sections
from deogen.drawing import Figure
from deogen.errors import UnusableFileError
from deogen.io.files import written_whole
from deogen.io.output import Destination
from deogen.prediction.writers import write
from deogen.report.pages import TEMPLATES, style
from deogen.sources.assay import Assay
from deogen.templating import environment
from deogen.variants.errors import listed

FORMAT_VERSION = 1
RECORD, PAGE, FIGURES = "benchmark.json", "index.html", "figures"
_TABLES = (
    "ranking pairs results problems predictors assays agreement leaderboard gene_knowledge "
    "by_variant outliers supervised supervised_by_assay"
)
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
        """By name. Each shows in a notebook, and its `save` writes SVG or PNG."""
        groups = [*(drawn for _, drawn in self._drawn), *self._close_ups.values()]
        return {one.name: one.figure for drawn in groups for one in drawn}

    @cached_property
    def _drawn(self) -> list[tuple[Section, list[Drawn]]]:
        return [
            (section, list(section.draw(self.shared[section.analysis])) if section.main else [])
            for section in sections(self.tables, self.metric)
        ]

    @cached_property
    def _close_ups(self) -> dict[str, list[Drawn]]:
        return close_ups(self.tables)

    def summary(self) -> str:
        """The top of each main ranking and its verdict, as text."""
        parts = []
        for section in sections(self.tables, self.metric):
            if section.main:
                columns = ["rank", "predictor", "kind", "proteins", "rank_score", self.metric]
                table = section.ranking[columns + [BALANCED] * section.pooled]
                verdict = textwrap.fill(section.verdict, 100)
                parts.append(
                    f"{section.title}\n{_as_text(table.astype({'rank': 'string'}))}\n{verdict}"
                )
        if len(supervised := self.tables.get("supervised", pd.DataFrame())):
            parts.append(f"Trained on four fifths of each scan: Spearman\n{_as_text(supervised)}")
        return "\n\n".join(parts)

    def omissions(self) -> list[str]:
        """A line for each cause that leaves something out of a main analysis."""
        problems = self.tables["problems"]
        main = problems[problems.analysis.isin([*MAIN, "supervised"])]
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
            close_ups=self._close_ups,
            parts=TEMPLATES.get_template("parts.html").module,
            unknown=UNKNOWN_TRAINING,
            style=style(),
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
            for figure_name, figure in self.figures.items():
                (scratch / FIGURES / f"{figure_name}.svg").write_text(figure.svg, "utf-8")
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


def _as_text(table: pd.DataFrame) -> str:
    shown = table.head(_SHOWN_IN_TERMINAL).fillna({"rank": "-"})
    text = shown.to_string(index=False, na_rep="-", float_format="{:.3f}".format)
    return text + f"\n and {len(table) - len(shown)} more" * (len(table) > len(shown))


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
