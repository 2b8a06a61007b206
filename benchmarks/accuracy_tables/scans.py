"""Human mutational scans: our models out of fold, beside peers and the published leaderboard."""

import numpy as np
import pandas as pd

from benchmarks.accuracy_tables.inputs import EFFECT, SCORE, TITLES, Inputs
from benchmarks.accuracy_tables.parts import ABSENT, Part, estimate, number
from benchmarks.pages import table
from deogen import predict_many
from deogen.benchmark import Assay, Column, Matrices, Scorer, TableScores, benchmark_dms
from deogen.benchmark.leaderboard import Leaderboard
from deogen.stats import spearman
from deogen.variants.identifiers import protein_named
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
    """A scorer that scores each assay only once."""

    def __init__(self, scorer: Scorer) -> None:
        self._scorer, self._scores, self.methods = scorer, dict[str, np.ndarray](), scorer.methods

    def on_variants(self, variants: Variants) -> np.ndarray:
        return self._scorer.on_variants(variants)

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

    against_peers = [
        row for peer in [*peers.values(), Matrices()] for row in _against(beside(peer))
    ]

    singles = [assay for assay in inputs.assays if assay.whole]
    tables = _all_rows(benchmark_dms(singles, ours, min_coverage=0, bootstraps=0).tables)
    board = Leaderboard(folder / "leaderboards" / "dms_zero_shot_spearman_per_assay.csv.gz")
    same = [a.name for a in singles if a.mapped.all() and board.has_same_rows(a)]
    published, headline = _leaderboard(board, tables["results"][tables["results"].name.isin(same)])
    header = ["Peer", "Proteins", "Its Spearman", "`score` less the peer", "`effect` less the peer"]
    return Part({"scan-peers": table(header, against_peers), **published}, [headline])


def measure_test_scans(inputs: Inputs) -> Part:
    """Scans that no model trains on, and by which nothing is chosen. CRX's has no direction."""
    folder = inputs.data / "dms" / "more"
    index = pd.read_csv(folder / "scans_index.tsv.xz", sep="\t").set_index("assay")
    rows = pd.read_csv(folder / "scans_human.tsv.xz", sep="\t")
    rows = rows.join(index[["accession", "offset"]], on="assay")
    rows = rows[rows.accession != protein_named("CRX").accession]
    position = rows.mutant.str[1:-1].astype(int) + rows.offset.astype(int)
    changes = rows.mutant.str[0] + position.astype(str) + rows.mutant.str[-1]
    results = predict_many(
        zip(rows.accession, changes, strict=True), model=inputs.models / "default"
    )
    rows = rows.assign(effect=results.effect.to_numpy()).dropna(subset="effect")
    means = spearman_by_protein(rows)
    title = f"Test scans of {len(means)} proteins, Spearman"
    return Part({}, [[title, TITLES[EFFECT], number(means.mean()), ""]])


def spearman_by_protein(rows: pd.DataFrame) -> pd.Series:
    """Of `effect` against the fitness in `score`: the mean over each protein's assays."""
    assays = rows.groupby(["accession", "assay"])[["effect", "score"]]
    return assays.apply(lambda one: spearman(one.effect, -one.score)).groupby(level=0).mean()


def _all_rows(tables: dict[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    return {n: tables[n][tables[n].analysis == "all"] for n in ("ranking", "pairs", "results")}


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


def _leaderboard(board: Leaderboard, results: pd.DataFrame) -> tuple[dict[str, str], list[str]]:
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
    lead = (by_protein[EFFECT] - by_protein[best]).sort_values()
    columns = [name for name in (SCORE, EFFECT, best) if name in by_protein]
    extremes = table(
        ["Protein", *(TITLES.get(name, name) for name in columns)],
        (
            [protein, *map(number, by_protein.loc[protein, columns])]
            for protein in [*lead.index[:_PROTEINS_SHOWN], *lead.index[-_PROTEINS_SHOWN:]]
        ),
    )
    title = f"{len(ours)} ProteinGym scans of {len(by_protein)} proteins, Spearman"
    headline = [
        title,
        TITLES[EFFECT],
        number(means[EFFECT]),
        f"ProteinGym's best {means[best]:.3f}",
    ]
    losses = (
        f"`effect` is behind {best} on {(lead < 0).sum()} of {len(lead)} proteins. "
        f"Its worst and best:\n\n{extremes}"
    )
    return {"leaderboard": ranking, "scan-proteins": losses}, headline
