"""Livesey and Marsh's claim that DEOGEN2's weighting of domains hurts it on BRCA1."""

from pathlib import Path

import numpy as np

from benchmarks.accuracy_tables.inputs import Inputs
from benchmarks.accuracy_tables.parts import Part, estimate, number
from benchmarks.pages import table
from deogen.benchmark import ClinicalSet, Method, Scorer, benchmark_clinical, read_clinical
from deogen.prediction.predictor import Predictor
from deogen.variants.proteome import human_proteome
from deogen.variants.substitution import Variants

BRCA1 = human_proteome()["P38398"]
_FORMS = AS_IT_IS, WITHOUT, NEUTRAL = "As it is", "Less PF's contribution", "PF set to 0"
_SIGNIFICANT = 0.05


class _WithoutDomains(Scorer):
    """One model's score as it is, and with the domain feature taken out in two ways."""

    methods = tuple(Method(name, "supervised", 1) for name in _FORMS)

    def __init__(self, predictor: Predictor) -> None:
        self._predictor = predictor
        self._codes = [feature.code for feature in predictor.model.features]
        self._column = self._codes.index("PF")

    def feature(self, code: str, variants: Variants) -> np.ndarray:
        return self._predictor.score(variants).inputs[:, self._codes.index(code)]

    def on_variants(self, variants: Variants) -> np.ndarray:
        model, scores = self._predictor.model, self._predictor.score(variants, explain=True)
        contribution = scores.contributions[:, model.group_of_feature[self._column]]
        neutral = scores.inputs.copy()
        neutral[:, self._column] = 0
        return np.column_stack(
            [scores.score, scores.score - contribution, model.scorer.forest.predict(neutral)]
        )


def _sets(folder: Path) -> list[ClinicalSet]:
    """EVE's ClinVar labels, and the ClinVar classes that the gnomAD export carries."""
    gnomad = folder / "formats" / "gnomad_v4.1_browser_BRCA1.csv.gz"
    sets = read_clinical([folder / "clinvar_eve_labels.csv.gz", gnomad], [gnomad])
    return [
        ClinicalSet(one.against, one.variants[rows], one.pathogenic[rows])
        for one in sets
        for rows in [one.variants.protein == BRCA1.index]
    ]


def measure(inputs: Inputs) -> Part:
    final, sets = inputs.predictors["deogen2"], _sets(inputs.data / "labels")
    scorers = {
        "out of fold": _WithoutDomains(final.held_out(int(final.model.fold_of(BRCA1.index)))),
        "final (**not out of fold**)": _WithoutDomains(final),
    }
    scans = [assay for assay in inputs.assays if assay.protein == BRCA1]
    rows, verdicts = [], []
    for title, scorer in scorers.items():
        tables = benchmark_clinical(sets, [scorer], scans=scans).tables
        pairs = tables["pairs"].set_index(["analysis", "group", "predictor", "other"]).sort_index()
        results = tables["results"][tables["results"].analysis != "pooled"]
        for (analysis, group), aucs in results.groupby(["analysis", "group"]):
            aucs = aucs.set_index("predictor")
            part = "whole protein" if analysis == "by_gene" else "scanned variants"
            p_values = [
                pairs.p_value[analysis, group, form, AS_IT_IS] for form in (WITHOUT, NEUTRAL)
            ]
            rows.append(
                [
                    title,
                    f"{'gnomAD' if group == 'gnomad' else 'benign'}, {part}",
                    str(aucs.shared_rows.iloc[0]),
                    *(estimate(aucs.loc[form], "roc_auc") for form in _FORMS),
                    " and ".join(number(p, ".3f") if p >= 0.001 else "< 0.001" for p in p_values),
                ]
            )
            if (analysis, group) == ("by_gene", "gnomad"):
                gain = aucs.roc_auc[NEUTRAL] - aucs.roc_auc[AS_IT_IS]
                holds = "supports" if p_values[1] < _SIGNIFICANT else "does not support"
                verdicts.append(f"{title}, {gain:+.3f}, which {holds} the claim")
    header = ["Model", "Pathogenic against", "Variants", *_FORMS, "P that PF does no harm"]
    verdict = (
        "In the paper's test, the whole protein against gnomAD, the change in AUC from setting PF "
        f"to 0 is: {'; '.join(verdicts)}."
    )
    domains = _domains(final, scorers, sets[-1])
    return Part({"brca1": f"{table(header, rows)}\n\n{verdict}", "brca1-domains": domains})


def _domains(final: Predictor, scorers: dict[str, _WithoutDomains], labelled: ClinicalSet) -> str:
    position, rows = labelled.variants.position, []
    regions = {
        f"{d.name or d.family}, {d.start} to {d.end}": (d.start <= position) & (position <= d.end)
        for d in final.domains(BRCA1)
    }
    regions["Outside any domain"] = ~np.any([*regions.values()], axis=0)
    held_out, fitted = scorers.values()
    columns = {
        "PF, out of fold": held_out.feature("PF", labelled.variants),
        "PF, final": fitted.feature("PF", labelled.variants),
        "Median PR": fitted.feature("PR", labelled.variants),
        "Median score, out of fold": held_out.on_variants(labelled.variants)[:, 0],
    }
    for name, inside in regions.items():
        if inside.any():
            counts = [str((inside & (labelled.pathogenic == x)).sum()) for x in (True, False)]
            medians = [number(np.median(values[inside]), ".2f") for values in columns.values()]
            rows.append([name, *counts, *medians])
    return table(["Region", "Pathogenic", "gnomAD", *columns], rows)
