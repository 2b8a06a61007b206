"""One scored variant, with the reasons for its score."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from deogen.model.calibration import EVIDENCE_NAMES, Withheld
from deogen.model.model import Model
from deogen.prediction.predictor import Predictor, Scores
from deogen.prediction.summary import summarise
from deogen.variants.errors import OK, joined
from deogen.variants.humsavar import humsavar
from deogen.variants.numbering import mane_note
from deogen.variants.proteome import Protein
from deogen.variants.resolution import Outcome
from deogen.variants.substitution import Substitution, Variants

KEYS = (
    *("input", "accession", "gene", "variant", "status", "reason", "score", "prediction"),
    *("evidence", "transcript", "note", "in_training", "model", "alignment_depth", "effect"),
    *("evidence_score", "evidence_points", "known"),
)
EXPLANATION_KEYS = ("baseline", "contributions", "features")
VERDICTS = ("benign", "deleterious")


@dataclass(frozen=True)
class Prediction:
    """The result for one variant. `baseline` plus the `contributions` equals `score`.

    `contributions` and `features` are keyed by the codes of the model's feature groups, and
    `inputs` by the codes of all its features. A missing value is None.
    """

    input: str = field(repr=False)
    accession: str
    gene: str | None
    variant: str
    score: float
    prediction: str
    evidence: str | None
    transcript: str | None = field(repr=False)
    note: str | None = field(repr=False)
    in_training: bool = field(repr=False)
    model: str = field(repr=False)
    alignment_depth: int = field(repr=False)
    effect: float | None = field(repr=False)
    evidence_score: float | None = field(repr=False)
    evidence_points: int | None = field(repr=False)
    known: str | None = field(repr=False)
    withheld: Withheld = field(repr=False)
    baseline: float = field(repr=False)
    contributions: dict[str, float] = field(repr=False)
    features: dict[str, float | None] = field(repr=False)
    inputs: dict[str, float | None] = field(repr=False)
    protein: Protein = field(repr=False)
    substitution: Substitution = field(repr=False)
    summary: str = field(repr=False)
    status: str = field(default=OK, repr=False)
    reason: None = field(default=None, repr=False)

    def as_dict(self, explain: bool = False) -> dict[str, Any]:
        """The keys of a row of JSON output."""
        return {key: getattr(self, key) for key in KEYS + EXPLANATION_KEYS * explain}


def predictions(
    predictor: Predictor, inputs: Sequence[str], outcomes: Sequence[Outcome], jobs: int = 1
) -> list[Prediction]:
    """Score and explain outcomes that are free of errors, in one call of the model."""
    pairs = [(o.protein, o.substitution) for o in outcomes if o.protein and o.substitution]
    variants = Variants.of((protein.index, change) for protein, change in pairs)
    scores = predictor.score(variants, explain=True, jobs=jobs)
    return [
        _prediction(predictor.model, scores, row, text, *pair, outcome, predictor.note)
        for row, (text, pair, outcome) in enumerate(zip(inputs, pairs, outcomes, strict=True))
    ]


def predictions_of(
    predictor: Predictor, changes: Iterable[tuple[Protein, Substitution]]
) -> list[Prediction]:
    """For changes that are already checked against their proteins."""
    outcomes = [Outcome(p, change, note=mane_note(p, change)) for p, change in changes]
    inputs = [f"{o.protein.accession} {o.substitution}" for o in outcomes if o.protein]
    return predictions(predictor, inputs, outcomes)


def _prediction(
    model: Model,
    scores: Scores,
    row: int,
    text: str,
    protein: Protein,
    change: Substitution,
    outcome: Outcome,
    note: str,
) -> Prediction:
    assert scores.contributions is not None
    codes = [group.code for group in model.groups]
    inputs = {f.code: _number(x) for f, x in zip(model.features, scores.inputs[row], strict=True)}
    contributions = dict(zip(codes, scores.contributions[row].tolist(), strict=True))
    features = {one.group: inputs[one.code] for one in model.features if one.heads_group}
    score, verdict = float(scores.score[row]), VERDICTS[int(scores.deleterious[row])]
    depth = int(scores.alignment_depth[row])
    points = None if scores.points is None else int(scores.points[row])
    withheld = Withheld(scores.withheld[row])
    name = f"{protein.short_name} {change}"
    return Prediction(
        input=text,
        accession=protein.accession,
        gene=protein.gene or None,
        variant=str(change),
        score=score,
        prediction=verdict,
        evidence=None if points is None else EVIDENCE_NAMES[points],
        transcript=outcome.transcript or None,
        note=joined(outcome.note, withheld.note, note) or None,
        in_training=bool(scores.in_training[row]),
        model=model.label,
        alignment_depth=depth,
        effect=None if scores.effect is None else _number(scores.effect[row]),
        evidence_score=None if scores.evidence_score is None else float(scores.evidence_score[row]),
        evidence_points=points,
        known=humsavar().described(scores.known[row : row + 1])[0] or None,
        withheld=withheld,
        baseline=float(model.baseline),
        contributions=contributions,
        features=features,
        inputs=inputs,
        protein=protein,
        substitution=change,
        summary=summarise(model, name, score, verdict, contributions, features, depth),
    )


def _number(value: np.float32) -> float | None:
    """The shortest decimal that is this 32-bit value, as tables show it."""
    return None if np.isnan(value) else float(str(value))
