"""The figures of a benchmark. Shape as well as colour tells predictors apart."""

import io
from collections.abc import Sequence

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from sklearn.metrics import precision_recall_curve, roc_curve

from deogen.benchmark.comparison import Case
from deogen.drawing import INK, MUTED, RULE, WASH

# Okabe and Ito's colours, which stay distinct in each common kind of colour blindness.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
_MARKERS = "osD^vP"
_DASHES = ("-", "--", "-.", ":", (0, (5, 1)), (0, (3, 1, 1, 1, 1, 1)))
_KINDS = ("unsupervised", "supervised", "empirical", "meta", "experiment", "undeclared")
HIGHLIGHTED = len(_COLOURS)
METRIC_TITLES = {"spearman": "Spearman's correlation", "roc_auc": "ROC AUC"}
_ROW_INCHES, _WIDTH_INCHES, _LONGEST_NAME = 0.2, 10, 46

STYLE: dict = {
    "font.size": 9,
    "text.parse_math": False,  # Names come from users' files.
    "svg.fonttype": "none",
    "svg.hashsalt": "deogen",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": RULE,
    "axes.axisbelow": True,
    "grid.color": WASH,
    "legend.frameon": False,
    "text.color": INK,
    "axes.labelcolor": INK,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "ytick.labelcolor": INK,
}


def as_svg(figure: Figure) -> str:
    text = io.StringIO()
    with mpl.rc_context(STYLE):
        figure.savefig(text, format="svg", metadata={"Date": None})
    return text.getvalue()


@mpl.rc_context(STYLE)
def by_case(results: pd.DataFrame, metric: str, leaders: Sequence[str]) -> Figure:
    """One row an assay or gene, one mark a predictor, and the best one's name at the right."""
    best = results.loc[results.groupby("name")[metric].idxmax()].sort_values(
        metric, ascending=False
    )
    place = {name: row for row, name in enumerate(best.name)}
    figure = _figure(len(best) * _ROW_INCHES + 1.3)
    axes = figure.subplots()
    _rows(axes, best.name)
    others = results[~results.predictor.isin(leaders)]
    marks = [
        axes.plot(
            rows[metric], rows.name.map(place), marker, color=colour, ms=5, mec="white", mew=0.4
        )[0]
        for name, colour, marker in zip(leaders, _COLOURS, _MARKERS, strict=False)
        for rows in [results[results.predictor == name]]
    ]
    names = list(map(_short, leaders))
    if len(others):
        marks += axes.plot(
            others[metric], others.name.map(place), ".", color="#aab5c0", ms=4, zorder=1.9
        )
        names.append("others")
    winners = axes.secondary_yaxis("right")
    winners.set_yticks(range(len(best)), list(map(_short, best.predictor)), fontsize=8, color=MUTED)
    winners.tick_params(length=0)
    axes.set_xlabel(f"{METRIC_TITLES[metric]} on shared rows; the best is named at the right")
    figure.legend(marks, names, loc="outside upper center", ncols=4)
    return figure


@mpl.rc_context(STYLE)
def ranking(table: pd.DataFrame, metric: str) -> Figure:
    """The rank score and the plain mean of each predictor, with their 95% intervals."""
    table = table.reset_index(drop=True)
    figure = _figure(len(table) * _ROW_INCHES + 1.1)
    panels = figure.subplots(1, 2, sharey=True)
    columns = [
        ("rank_score", "rank", "Rank score"),
        (metric, metric, f"Mean {METRIC_TITLES[metric]}"),
    ]
    _rows(panels[0], table.predictor.map(_short) + table.proteins.map(" [{}]".format))
    marks = {}
    for axes, (column, stem, title) in zip(panels, columns, strict=True):
        for kind, colour, marker in zip(_KINDS, _COLOURS, _MARKERS, strict=True):
            if len(rows := table[table.kind == kind]):
                axes.hlines(rows.index, rows[f"{stem}_low"], rows[f"{stem}_high"], colour, lw=1.5)
                (marks[kind],) = axes.plot(rows[column], rows.index, marker, color=colour, ms=4)
        axes.grid(True)
        axes.tick_params(axis="y", length=0)
        axes.set_xlabel(title)
    panels[0].set_xlim(-0.03, 1.03)
    figure.legend(marks.values(), marks, loc="outside upper center", ncols=len(marks))
    return figure


@mpl.rc_context(STYLE)
def curves(case: Case, columns: dict[str, int]) -> Figure:
    """ROC and precision-recall curves of some methods, on the same rows."""
    figure = _figure(4.4)
    roc, precision = figure.subplots(1, 2)
    lines = []
    for column, colour, dashes in zip(columns.values(), _COLOURS, _DASHES, strict=False):
        false, true, _ = roc_curve(case.truth, case.scores[:, column])
        lines += roc.plot(false, true, color=colour, ls=dashes, lw=1.4)
        right, found, _ = precision_recall_curve(case.truth, case.scores[:, column])
        precision.step(found, right, where="post", color=colour, ls=dashes, lw=1.4)
    roc.plot([0, 1], [0, 1], color=RULE, lw=1, zorder=1)
    precision.axhline(np.mean(case.truth), color=RULE, lw=1, zorder=1)
    limits = {"xlim": (-0.02, 1.02), "ylim": (-0.02, 1.02)}
    roc.set(xlabel="False positive rate", ylabel="True positive rate", **limits)
    precision.set(xlabel="Recall", ylabel="Precision", **limits)
    figure.legend(lines, map(_short, columns), loc="outside upper center", ncols=3)
    return figure


def _figure(height: float) -> Figure:
    return Figure((_WIDTH_INCHES, height), layout="constrained")


def _rows(axes: Axes, names: pd.Series) -> None:
    axes.set_yticks(range(len(names)), list(map(_short, names)), fontsize=8)
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)
    axes.grid(True)


def _short(name: str) -> str:
    half = _LONGEST_NAME // 2
    return name if len(name) <= _LONGEST_NAME else f"{name[: half - 1]}…{name[-half:]}"
