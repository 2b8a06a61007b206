"""ClinVar 2026, the test set: accuracy out of fold, and the evidence levels of the final model."""

import numpy as np
import pandas as pd

from benchmarks.accuracy_tables.inputs import EFFECT, SCORE, TITLES, Inputs
from benchmarks.accuracy_tables.parts import Part, Target, estimate, number
from benchmarks.pages import table
from deogen.benchmark import ClinicalSet, Column, TableScores, benchmark_clinical, read_clinical
from deogen.model.calibration import observed_ratios
from deogen.model.card import ratio_text

PEER = "am_pathogenicity"
_TITLES = TITLES | {PEER: "AlphaMissense", "cadd_phred": "CADD 1.7"}
_GENES_SHOWN = 5


def measure(inputs: Inputs) -> Part:
    path = inputs.data / "labels" / "clinvar_2026_test.parquet"
    (labelled,) = read_clinical([path], min_stars=1, exclude=[inputs.humsavar])
    peers = TableScores([path], [Column(PEER, "higher"), Column("cadd_phred", "higher")])
    rows = np.isfinite(peers.on_variants(labelled.variants)[:, 0])
    scored = ClinicalSet("benign", labelled.variants[rows], labelled.pathogenic[rows])
    tables = benchmark_clinical([scored], [*inputs.scorers(), peers], min_share=1).tables

    pooled, by_gene = (
        tables["ranking"][tables["ranking"].analysis == analysis].set_index("predictor")
        for analysis in ("pooled", "by_gene")
    )
    knowledge = tables["gene_knowledge"].set_index("predictor")
    overall = table(
        [
            "Predictor",
            "AUC",
            "Average precision",
            "Within-gene AUC",
            "AUC of the gene's mean score",
        ],
        [
            [
                _TITLES[name],
                estimate(row, "roc_auc"),
                number(row.pr_auc),
                estimate(by_gene.loc[name], "roc_auc"),
                number(knowledge.gene_mean_auc[name]),
            ]
            for name, row in pooled.iterrows()
        ],
    )
    size, genes = f"{rows.sum():,} variants", f"{by_gene.proteins[PEER]} genes"
    overall += (
        f"\n\n{size}, {scored.pathogenic.sum():,} of them pathogenic; {genes} have five of each "
        "class. The other labels of a variant's gene, with no predictor, give an AUC of "
        f"{knowledge.roc_auc.iloc[-1]:.3f}."
    )
    targets = [
        Target(
            title,
            count,
            aucs[SCORE],
            aucs.get(EFFECT),
            must,
            aucs[PEER],
            f"AlphaMissense {aucs[PEER]:.3f}",
        )
        for title, count, aucs, must in (
            ("ClinVar 2026, AUC", size, pooled.roc_auc, 0.965),
            ("ClinVar 2026, mean within-gene AUC", genes, by_gene.roc_auc, 0.940),
        )
    ]
    made = {
        "clinvar": overall,
        "clinvar-genes": _genes(tables),
        "evidence": _evidence(inputs, labelled),
    }
    return Part(made, targets)


def _genes(tables: dict[str, pd.DataFrame]) -> str:
    results = tables["results"][tables["results"].analysis == "by_gene"]
    aucs = results.pivot(index="name", columns="predictor", values="roc_auc")
    sizes = results.groupby("name").rows.first()
    lead = (aucs[SCORE] - aucs[PEER]).dropna().sort_values()
    pair = tables["pairs"].set_index(["analysis", "predictor", "other"]).loc["by_gene", SCORE, PEER]
    extremes = table(
        ["Gene", "Variants", "`default`", "AlphaMissense"],
        (
            [gene, str(sizes[gene]), number(aucs[SCORE][gene]), number(aucs[PEER][gene])]
            for gene in [*lead.index[:_GENES_SHOWN], *lead.index[-_GENES_SHOWN:]]
        ),
    )
    return (
        f"`default` is behind AlphaMissense in {(lead < 0).sum()} genes, level in "
        f"{(lead == 0).sum()} and ahead in {(lead > 0).sum()}. The mean difference in AUC is "
        f"{estimate(pair, 'difference', '+.3f')}. Its worst and best genes:\n\n{extremes}"
    )


def _evidence(inputs: Inputs, labelled: ClinicalSet) -> str:
    predictor, variants = inputs.predictors["default"], labelled.variants
    scores = predictor.score(variants)
    if scores.evidence is None:
        return "The model awards no evidence level."
    trained = np.isin(variants.protein, predictor.model.trained_proteins)
    rows = []
    for title, genes in (("trained on", trained), ("not trained on", ~trained)):
        chosen = genes & ~scores.in_training
        arrays = scores.evidence[chosen], labelled.pathogenic[chosen], variants.protein[chosen]
        for entry in observed_ratios(*arrays, seed=0):
            ratio, low, high = (ratio_text(entry[key]) for key in ("ratio", "low", "high"))
            side = "at least" if entry["level"] > 0 else "at most"
            rows.append(
                [
                    title,
                    entry["evidence"],
                    f"{entry['pathogenic']:,}",
                    f"{entry['benign']:,}",
                    f"{ratio} ({low} to {high})",
                    f"{side} {ratio_text(entry['required'])}" if entry["level"] else "",
                    {None: "", True: "yes", False: "**no**"}[entry["holds"]],
                ]
            )
    header = ["Genes", "Level", "Pathogenic", "Benign", "Likelihood ratio", "Required", "Holds"]
    leaked = (
        f"{scores.in_training.sum():,} of these {len(variants):,} variants were training labels"
    )
    return (
        f"{table(header, rows)}\n\n{leaked}{', and are left out' * bool(scores.in_training.any())}."
    )
