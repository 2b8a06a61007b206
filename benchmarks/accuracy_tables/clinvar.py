"""ClinVar 2026, the test set: accuracy out of fold, beside AlphaMissense on the same rows."""

import numpy as np
import pandas as pd

from benchmarks.accuracy_tables.inputs import EVIDENCE, SCORE, TITLES, Inputs
from benchmarks.accuracy_tables.parts import Part, estimate, number
from benchmarks.pages import table
from deogen.benchmark import ClinicalSet, Column, Scorer, TableScores, benchmark_clinical

PEER = "am_pathogenicity"
_TITLES = TITLES | {PEER: "AlphaMissense", "cadd_phred": "CADD 1.7"}
_GENES_SHOWN = 5


def measure(inputs: Inputs) -> Part:
    columns = [Column(PEER, "higher"), Column("cadd_phred", "higher")]
    peers, labelled = TableScores([inputs.clinvar_file], columns), inputs.clinvar
    rows = np.isfinite(peers.on_variants(labelled.variants)[:, 0])
    scored = ClinicalSet("benign", labelled.variants[rows], labelled.pathogenic[rows])
    return compared(scored, [*inputs.scorers(), peers])


def compared(labelled: ClinicalSet, scorers: list[Scorer]) -> Part:
    tables = benchmark_clinical([labelled], scorers, min_share=1).tables
    pooled, by_gene = (
        tables["ranking"][tables["ranking"].analysis == analysis].set_index("predictor")
        for analysis in ("pooled", "by_gene")
    )
    overall = table(
        ["Predictor", "Pooled AUC", "Within-gene AUC", "Gene-balanced AUC"],
        [
            [
                _TITLES[name],
                estimate(row, "roc_auc"),
                estimate(by_gene.loc[name], "roc_auc"),
                estimate(row, "gene_balanced_auc"),
            ]
            for name, row in pooled.iterrows()
        ],
    )
    overall += (
        f"\n\n{len(labelled.variants):,} variants, {labelled.pathogenic.sum():,} of them "
        f"pathogenic; {by_gene.proteins[PEER]} genes have five of each class. The other labels of "
        "a variant's gene, with no predictor, give a pooled AUC of "
        f"{tables['gene_knowledge'].roc_auc.iloc[-1]:.3f}."
    )
    headlines = [
        [f"ClinVar 2026, {title}", TITLES[ours], number(aucs[ours]), f"AlphaMissense {peer}"]
        for title, ours, aucs in (
            ("within-gene AUC", EVIDENCE, by_gene.roc_auc),
            ("gene-balanced AUC", EVIDENCE, pooled.gene_balanced_auc),
            ("pooled AUC", SCORE, pooled.roc_auc),
        )
        for peer in [number(aucs[PEER])]
    ]
    return Part({"clinvar": overall, "clinvar-genes": _genes(tables)}, headlines)


def _genes(tables: dict[str, pd.DataFrame]) -> str:
    results = tables["results"][tables["results"].analysis == "by_gene"]
    aucs = results.pivot(index="name", columns="predictor", values="roc_auc")
    lead = (aucs[EVIDENCE] - aucs[PEER]).dropna().sort_values()
    pairs = tables["pairs"].set_index(["analysis", "predictor", "other"])
    worst = ", ".join(
        f"{gene} ({number(aucs[EVIDENCE][gene])} against {number(aucs[PEER][gene])})"
        for gene in lead.index[:_GENES_SHOWN]
    )
    return (
        f"`evidence_score` is behind AlphaMissense in {(lead < 0).sum()} genes, level in "
        f"{(lead == 0).sum()} and ahead in {(lead > 0).sum()}. The mean difference is "
        f"{estimate(pairs.loc['by_gene', EVIDENCE, PEER], 'difference', '+.3f')}. It loses most in "
        f"{worst}."
    )
