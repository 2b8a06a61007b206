"""One scored variant, with the reasons for its score."""

from collections.abc import Iterable, Sequence
from dataclasses import InitVar, dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from deogen import __version__
from deogen.features.homologs import FEW_HOMOLOGS
from deogen.model.calibration import EVIDENCE_NAMES, Withheld
from deogen.prediction.context import Context, domain_at
from deogen.prediction.explanation import NOTABLE, Driver, Explanation, Reason, explain
from deogen.prediction.predictor import Predictor, Scores
from deogen.variants.errors import OK, joined
from deogen.variants.humsavar import BENIGN, PATHOGENIC, humsavar
from deogen.variants.numbering import mane_name, mane_note
from deogen.variants.outcome import Outcome
from deogen.variants.proteome import NOT_IN_PROTEOME, Protein
from deogen.variants.splicing import JUNCTION_NOTE
from deogen.variants.substitution import Substitution, Variants

KEYS = (
    *("input", "accession", "gene", "variant", "status", "reason", "score", "prediction"),
    *("evidence", "transcript", "note", "in_training", "model", "alignment_depth", "effect"),
    *("evidence_score", "evidence_points", "known", "coding_change"),
)
EXPLANATION_KEYS = ("baseline", "contributions", "features")
VERDICTS = ("benign", "deleterious")

_CLOSE_CALL = 0.05
_CONTRADICTING = {"benign": (PATHOGENIC, "pathogenic"), "deleterious": (BENIGN, "benign")}


@dataclass(frozen=True)
class Prediction:
    """The result for one variant. `baseline` plus the `contributions` equals `score`.

    `contributions` and `features` are keyed by the codes of the model's feature groups, and
    `inputs` by the codes of all its features. A missing value is None. The explanation in words
    (`summary`, `reasons`, `drivers`, `limits`, `report_text`) and `context` are made when read.

    Examples
    --------
    >>> import deogen
    >>> result = deogen.predict("RET", "C634R")
    >>> result.reasons[0].about, result.reasons[0].direction
    ('change', 1)
    >>> result.context.known.category
    'LP/P'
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
    coding_change: str | None = field(repr=False)
    withheld: Withheld = field(repr=False)
    baseline: float = field(repr=False)
    contributions: dict[str, float] = field(repr=False)
    features: dict[str, float | None] = field(repr=False)
    inputs: dict[str, float | None] = field(repr=False)
    protein: Protein = field(repr=False)
    substitution: Substitution = field(repr=False)
    threshold: float = field(repr=False)
    status: str = field(default=OK, repr=False)
    reason: None = field(default=None, repr=False)
    _predictor: InitVar[Any] = None  # not a field, so that comparing or converting skips it

    def __post_init__(self, predictor: Predictor) -> None:
        vars(self)["_predictor"] = predictor

    def __getstate__(self) -> dict[str, Any]:
        """A pickle holds the explanation instead of the model."""
        made = {"_explanation": self._explanation, "context": self.context, "_predictor": None}
        return vars(self) | made

    def as_dict(self, explain: bool = False) -> dict[str, Any]:
        """The keys of a row of JSON output."""
        return {key: getattr(self, key) for key in KEYS + EXPLANATION_KEYS * explain}

    @property
    def drivers(self) -> list[Driver]:
        """Each group's contribution beside the input that drove it: the change, then the gene."""
        return self._explanation.drivers

    @property
    def reasons(self) -> list[Reason]:
        """The findings that `summary` gives, each of which moved the score its own way."""
        return self._explanation.reasons

    @cached_property
    def context(self) -> Context:
        """Known variants, the domain, the rank and links. None of it is part of the score."""
        return Context(vars(self)["_predictor"], self.protein, self.substitution, self.score)

    @property
    def summary(self) -> str:
        """The verdict, and the findings behind it."""
        near = "close to" if abs(self.score - self.threshold) < _CLOSE_CALL else "against"
        name = f"{self.protein.short_name} {self.variant}"
        return joined(
            f"{name} is predicted to be {self.prediction}, with a score of {self.score:.3f} {near} "
            f"the threshold of {self.threshold:.3f}.",
            self._explanation.account("change"),
            self._explanation.account("gene"),
        )

    @property
    def limits(self) -> list[str]:
        """What a reader must know before relying on this result."""
        depth, limits = self.alignment_depth, []
        if (self.evidence_points or 0) < 0:
            limits.append("BP4 applies only once an effect on splicing has been ruled out.")
        category, otherwise = _CONTRADICTING[self.prediction]
        if (self.known or "").startswith(category):
            limits.append(
                f"Against the prediction, UniProt classes it as {otherwise} or likely so."
            )
        if self.in_training:
            limits.append(
                "The variant was a training label, so its score is no independent opinion."
            )
        if depth < FEW_HOMOLOGS:
            few = f"Only {depth} homologs" if depth > 1 else "Almost no homologs"
            limits.append(f"{few} of this protein are aligned, so evolution says little here.")
        gaps = (
            one for one in self.drivers if one.value is None and abs(one.contribution) >= NOTABLE
        )
        limits += [
            f"{one.finding} That gap moves the score by {one.contribution:+.2f}." for one in gaps
        ]
        if self.prediction == "benign":
            limits.append("Gains of function and mild alleles are often predicted to be benign.")
        return [*limits, "Splicing is not predicted, nor are zygosity and inheritance weighed."]

    @property
    def report_text(self) -> str:
        """A paragraph for a report: the variant, its level and why, the limits and the version."""
        made = (
            f"Computed by deogen {__version__} with the model {self.model}, for research use only."
        )
        return joined(self._named, self.summary, self._level, self.note or "", *self.limits, made)

    @cached_property
    def _explanation(self) -> Explanation:
        predictor, protein, change = vars(self)["_predictor"], self.protein, self.substitution
        _, domain = domain_at(predictor, protein, change.position)
        return explain(predictor.model, self.inputs, protein, change, domain, self.alignment_depth)

    @property
    def _named(self) -> str:
        if self.protein.index == NOT_IN_PROTEOME:
            return ""
        in_uniprot = f"{self.variant} in UniProt's {self.accession}"
        on_mane = mane_name(self.protein, self.substitution)
        if not on_mane:
            return f"The variant, {in_uniprot}, could not be placed on a MANE transcript."
        transcript, _, change = on_mane.partition(":")
        # Another transcript's c. name may count differently.
        if self.coding_change and self.transcript == transcript:
            on_mane = f"{transcript}:{self.coding_change} ({change})"
        if int("".join(filter(str.isdigit, change))) == self.substitution.position:
            return f"{on_mane} (MANE; UniProt {self.accession}):"
        return f"On its MANE transcript the variant is {on_mane}, which is {in_uniprot}."

    @property
    def _level(self) -> str:
        points = self.evidence_points
        if points is None or self.evidence_score is None:
            return ""  # The note says why there is no level.
        judged = f"The evidence score, which judges the change alone, is {self.evidence_score:.3f}"
        if self.withheld:  # The note says why.
            return f"{judged}."
        if not points:
            return f"{judged}, which supports neither PP3 nor BP4."
        counted = f"{points:+} point" + "s" * (abs(points) > 1)
        return f"{judged}, which meets {self.evidence} ({counted}) by deogen's own calibration."


def with_doubts(scores: Scores, outcomes: Sequence[Outcome]) -> Scores:
    """Without BP4 where the variant that was scored may not be the one that matters."""
    shared = np.array([outcome.shares_codon for outcome in outcomes], bool)
    renumbered = np.array([outcome.may_mean_pathogenic for outcome in outcomes], bool)
    scores = scores.withholding(shared, Withheld.SAME_CODON)
    return scores.withholding(renumbered, Withheld.OTHER_NUMBERING)


def predictions(
    predictor: Predictor, inputs: Sequence[str], outcomes: Sequence[Outcome], jobs: int = 1
) -> list[Prediction]:
    """Score and explain outcomes that are free of errors, in one call of the model."""
    pairs = [(o.protein, o.substitution) for o in outcomes if o.protein and o.substitution]
    variants = Variants.of((protein.index, change) for protein, change in pairs)
    scores = with_doubts(predictor.score(variants, explain=True, jobs=jobs), outcomes)
    return [
        _prediction(predictor, scores, row, text, *pair, outcome)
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
    predictor: Predictor,
    scores: Scores,
    row: int,
    text: str,
    protein: Protein,
    change: Substitution,
    outcome: Outcome,
) -> Prediction:
    assert scores.contributions is not None
    model = predictor.model
    codes = [group.code for group in model.groups]
    inputs = {f.code: _number(x) for f, x in zip(model.features, scores.inputs[row], strict=True)}
    contributions = dict(zip(codes, scores.contributions[row].tolist(), strict=True))
    features = {one.group: inputs[one.code] for one in model.features if one.heads_group}
    score, verdict = float(scores.score[row]), VERDICTS[int(scores.deleterious[row])]
    depth = int(scores.alignment_depth[row])
    points = None if scores.points is None else int(scores.points[row])
    junction = JUNCTION_NOTE if scores.near_junction[row] else ""
    withheld = Withheld(scores.withheld[row])
    return Prediction(
        input=text,
        accession=protein.accession,
        gene=protein.gene or None,
        variant=str(change),
        score=score,
        prediction=verdict,
        evidence=None if points is None else EVIDENCE_NAMES[points],
        transcript=outcome.transcript or None,
        note=joined(outcome.note, junction, withheld.note, predictor.note) or None,
        in_training=bool(scores.in_training[row]),
        model=model.label,
        alignment_depth=depth,
        effect=None if scores.effect is None else _number(scores.effect[row]),
        evidence_score=None if scores.evidence_score is None else float(scores.evidence_score[row]),
        evidence_points=points,
        known=humsavar().described(scores.known[row : row + 1])[0] or None,
        coding_change=outcome.coding_change or None,
        withheld=withheld,
        baseline=float(model.baseline),
        contributions=contributions,
        features=features,
        inputs=inputs,
        protein=protein,
        substitution=change,
        threshold=model.threshold,
        _predictor=predictor,
    )


def _number(value: np.float32) -> float | None:
    """The shortest decimal that is this 32-bit value, as tables show it."""
    return None if np.isnan(value) else float(str(value))
