"""Human mutational scans: our models out of fold, beside peers and the published leaderboard."""

import numpy as np
import pandas as pd

from benchmarks.accuracy_tables.inputs import EFFECT, SCORE, TITLES, Inputs
from benchmarks.accuracy_tables.parts import ABSENT, Part, Target, estimate, number
from benchmarks.pages import table
from deogen.benchmark import Assay, Column, Matrices, Scorer, TableScores, benchmark_dms
from deogen.benchmark.leaderboard import Leaderboard
from deogen.variants.substitution import Variants

PUBLISHED = "DEOGEN2"
_DBNSFP = {
    "higher": "DEOGEN2 REVEL MetaRNN Polyphen2_HDIV Polyphen2_HVAR MutationAssessor VEST4 MetaSVM "
    "MetaLR M-CAP MutPred MVP MPC PrimateAI BayesDel_addAF BayesDel_noAF ClinPred LIST-S2 DANN "
    "CADD_raw Eigen_raw GERP_RS phyloP100way",
    "lower": "PROVEAN SIFT SIFT4G FATHMM",
}
PEERS = {
    "dbnsfp42a": [Column(name, end) for end, names in _DBNSFP.items() for name in names.split()],
    "eve_esm1v": [Column("EVE", "higher"), Column("ESM1v", "lower")],
    "alphamissense": [Column("AlphaMissense", "higher")],
}
_NAMED_MODELS = ("VespaG", "GEMME", "ESM2 (150M)")
_PROTEINS_SHOWN = 5


class _Remembered(Scorer):
    """Some columns of a scorer, which scores each assay only once."""

    def __init__(self, scorer: Scorer, names: list[str] | None = None) -> None:
        self._scorer, self._scores = scorer, dict[str, np.ndarray]()
        self._columns = [i for i, m in enumerate(scorer.methods) if not names or m.name in names]
        self.methods = [scorer.methods[column] for column in self._columns]

    def on_variants(self, variants: Variants) -> np.ndarray:
        return self._scorer.on_variants(variants)[:, self._columns]

    def on_assay(self, assay: Assay) -> np.ndarray:
        if assay.name not in self._scores:
            self._scores[assay.name] = super().on_assay(assay)
        return self._scores[assay.name]


def measure(inputs: Inputs) -> Part:
    folder = inputs.data / "dms"
    ours = [_Remembered(scorer) for scorer in inputs.scorers()]
    peers = {
        name: TableScores([folder / "peers" / f"{name}.tsv.gz"], PEERS[name]) for name in PEERS
    }

    def beside(peer: Scorer) -> dict[str, pd.DataFrame]:
        covered = [a for a in inputs.assays if np.isfinite(peer.on_assay(a)).any()]
        return _all_rows(benchmark_dms(covered, [*ours, peer], bootstraps=0).tables)

    original = beside(_Remembered(peers["dbnsfp42a"], [PUBLISHED]))
    means = original["ranking"].set_index("predictor")
    targets = [
        _target(
            "Scans on the rows of the published DEOGEN2, Spearman by protein",
            f"{original['results'].name.nunique()} assays of {means.proteins[SCORE]} proteins",
            means.spearman,
            (0.45, 0.50),
            f"published DEOGEN2 {means.spearman[PUBLISHED]:.3f}",
        )
    ]
    against_peers = [
        row for peer in [*peers.values(), Matrices()] for row in _against(beside(peer))
    ]

    singles = [assay for assay in inputs.assays if assay.whole]
    tables = _all_rows(benchmark_dms(singles, ours, min_coverage=0, bootstraps=0).tables)
    means = tables["ranking"].set_index("predictor")
    reached = sum(assay.mapped.sum() for assay in singles) / sum(map(len, singles))
    targets.append(
        _target(
            f"The {len(singles)} human single-mutant assays, Spearman by protein",
            f"{means.proteins[SCORE]} proteins; the {reached:.1%} of rows on canonical sequences",
            means.spearman,
            (0.44, 0.48),
            "see the next row",
        )
    )
    board = Leaderboard(folder / "leaderboards" / "dms_zero_shot_spearman_per_assay.csv.gz")
    same = [a.name for a in singles if a.mapped.all() and board.has_same_rows(a)]
    published, target = _leaderboard(board, tables["results"][tables["results"].name.isin(same)])
    header = ["Peer", "Proteins", "Its Spearman", "`score` less the peer", "`effect` less the peer"]
    return Part({"scan-peers": table(header, against_peers), **published}, [*targets, target])


def _all_rows(tables: dict[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    return {n: tables[n][tables[n].analysis == "all"] for n in ("ranking", "pairs", "results")}


def _target(
    title: str, rows: str, means: pd.Series, goals: tuple[float | None, float | None], peers: str
) -> Target:
    return Target(title, rows, means[SCORE], means.get(EFFECT), *goals, peers)


def _against(tables: dict[str, pd.DataFrame]) -> list[list[str]]:
    pairs = tables["pairs"].set_index(["predictor", "other"]).sort_index()
    peers = tables["ranking"][~tables["ranking"].predictor.isin(TITLES)]

    def lead(ours: str, peer: str) -> str:
        if (ours, peer) not in pairs.index:
            return ABSENT
        pair = pairs.loc[ours, peer]
        text = estimate(pair, "difference", "+.3f")
        return f"**{text}**" if pair.difference < 0 else text

    return [
        [
            "published DEOGEN2" if row.predictor == PUBLISHED else row.predictor,
            str(row.proteins),
            number(row.spearman),
            lead(SCORE, row.predictor),
            lead(EFFECT, row.predictor),
        ]
        for row in peers.sort_values("spearman", ascending=False).itertuples()
    ]


def _leaderboard(board: Leaderboard, results: pd.DataFrame) -> tuple[dict[str, str], Target]:
    ours = results.pivot(index="name", columns="predictor", values="spearman")
    by_protein = (
        board.spearman.loc[ours.index]
        .join(ours)
        .groupby(results.groupby("name").protein.first())
        .mean()
    )
    means = by_protein.mean().sort_values(ascending=False)
    others = means.drop(ours.columns)
    shown = {*ours, *others.index[:3], *_NAMED_MODELS}
    ranking = table(
        ["Model", "Spearman by protein", f"Published models ahead, of {len(others)}"],
        (
            [TITLES.get(name, name), number(mean), str((others > mean).sum())]
            for name, mean in means.items()
            if name in shown
        ),
    )
    best = others.index[0]
    lead = (by_protein[SCORE] - by_protein[best]).sort_values()
    columns = [name for name in (SCORE, EFFECT, best) if name in by_protein]
    extremes = table(
        ["Protein", *(TITLES.get(name, name) for name in columns)],
        (
            [protein, *map(number, by_protein.loc[protein, columns])]
            for protein in [*lead.index[:_PROTEINS_SHOWN], *lead.index[-_PROTEINS_SHOWN:]]
        ),
    )
    target = _target(
        "Those of them where we score every row",
        f"{len(ours)} assays of {len(by_protein)} proteins",
        means,
        (None, None),
        f"VespaG {means['VespaG']:.3f}, GEMME {means['GEMME']:.3f}, "
        f"best ({best}) {means[best]:.3f}",
    )
    losses = (
        f"`score` is behind {best} on {(lead < 0).sum()} of {len(lead)} proteins. "
        f"Its worst and best:\n\n{extremes}"
    )
    return {"leaderboard": ranking, "scan-proteins": losses}, target
