"""Our `deogen2` beside values that the published DEOGEN2 gave: SMPD1, and TGFBR1 N45S."""

import numpy as np

from benchmarks.accuracy_tables.inputs import Inputs
from benchmarks.accuracy_tables.parts import Part, number
from benchmarks.pages import table
from deogen.benchmark import Column, TableScores
from deogen.stats import spearman
from deogen.variants.proteome import human_proteome
from deogen.variants.substitution import Substitution, Variants

_SMPD1_COLUMNS = {"PR": "provean", "CI": "ci", "LO": "lor", "score": "deogen2"}
# Raimondi et al. 2017 give these in words; only the score and PF have a number.
_PAPER_ON_N45S = {
    "PR": "towards deleterious",
    "CI": "slightly towards neutral",
    "LO": "slightly towards neutral",
    "PF": "strongly towards deleterious; PF01064 at 1.79",
    "RE": "the only noticeable one among the gene's features",
}


def measure(inputs: Inputs) -> Part:
    return Part({"smpd1": _smpd1(inputs), "n45s": _n45s(inputs)})


def _smpd1(inputs: Inputs) -> str:
    columns = [Column(name, "higher") for name in _SMPD1_COLUMNS.values()]
    variants = Variants.all_of(human_proteome()["P17405"])
    path = inputs.data / "reference" / "smpd1_deogen2.csv.gz"
    values = TableScores([path], columns).on_variants(variants)
    given = np.isfinite(values).all(axis=1)
    variants, published = variants[given], dict(zip(_SMPD1_COLUMNS, values[given].T, strict=True))

    predictor = inputs.predictors["deogen2"]
    scores = predictor.score(variants)
    rows = [
        (f"{feature.code}, {feature.name}", column, feature.code)
        for feature, column in zip(predictor.model.features, scores.inputs.T, strict=True)
        if feature.code in published
    ]
    rows += [
        ("`deogen2` score", scores.score, "score"),
        ("`deogen2` score, out of fold", predictor.score_held_out(variants), "score"),
        ("`default` score", inputs.predictors["default"].score(variants).score, "score"),
    ]
    return table(
        ["Ours", f"Spearman with the published value, over {len(variants):,} substitutions"],
        ([title, number(spearman(ours, published[code]))] for title, ours, code in rows),
    )


def _n45s(inputs: Inputs) -> str:
    predictor, protein = inputs.predictors["deogen2"], human_proteome()["P36897"]
    variants = Variants.of([(protein.index, Substitution("N", 45, "S"))])
    model, scores = predictor.model, predictor.score(variants, explain=True)
    held_out = predictor.held_out(int(model.fold_of(variants.protein)[0])).score(
        variants, explain=True
    )
    rows = [
        [
            f"{feature.code}, {feature.name}",
            number(scores.inputs[0, column], ".2f"),
            *(number(one.contributions[0, group], "+.3f") for one in (scores, held_out)),
            _PAPER_ON_N45S.get(feature.code, ""),
        ]
        for group, (feature, column) in enumerate(
            zip(model.groups, model.group_columns, strict=True)
        )
    ]
    baselines = [number(one.score[0] - one.contributions.sum()) for one in (scores, held_out)]
    rows += [
        ["Baseline", "", *baselines, ""],
        ["**Score**", "", number(scores.score[0]), number(held_out.score[0]), "0.927"],
    ]
    families = [d.family for d in predictor.domains(protein) if d.start <= 45 <= d.end]
    return (
        table(["Feature", "Value", "Contribution", "Out of fold", "The paper"], rows)
        + f"\n\nResidue 45 lies in {', '.join(families) or 'no Pfam family'}. N45S is "
        f"{'one' if scores.in_training[0] else 'not one'} of our training labels."
    )
