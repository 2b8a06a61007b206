"""The evidence level in words, and how far one prediction can be trusted."""

from typing import NamedTuple

from deogen.model.calibration import REQUIRED_RATIOS, Withheld
from deogen.model.card import DEPTH_EDGES
from deogen.model.model import Model
from deogen.prediction.result import Prediction


class Fact(NamedTuple):
    title: str
    text: str
    caution: bool = False


def withheld_in(note: str | None) -> Withheld:
    """A row of results says only in its note why a level is withheld."""
    found = (why for why in Withheld if why and why.note in note) if note else ()
    return next(iter(found), Withheld.NOT)


def evidence_meaning(prediction: Prediction) -> str:
    points = prediction.evidence_points
    if points is None:
        return "This prediction is not calibrated, so it gives no evidence under PP3 or BP4."
    if points == 0:
        return "It counts as evidence neither for pathogenicity nor against it."
    classes = ("pathogenic", "benign") if points > 0 else ("benign", "pathogenic")
    ratio = int(10 * REQUIRED_RATIOS[abs(points)]) / 10
    return (
        f"Within a gene, held-out scores at this level were at least {ratio:g} times as common "
        f"among {classes[0]} variants as among {classes[1]} ones. The calibration is deogen's "
        "own, not ClinGen's."
    )


def facts(model: Model, prediction: Prediction) -> list[Fact]:
    found = [_training(prediction), *_accuracy(model, prediction)]
    missing = [group.name for group in model.groups if prediction.features[group.code] is None]
    if missing:
        names = ", ".join(missing)
        found.append(Fact("Missing values", f"No value is known for: {names}."))
    limits = "Splicing, zygosity and inheritance. Gains of function are missed more often."
    return [*found, Fact("Not assessed", limits)]


def _training(prediction: Prediction) -> Fact:
    if not prediction.in_training:
        return Fact("Not a training variant", "Its label, if it has one, was not used in training.")
    text = "Its label was used in training, so the score is not an independent check."
    if prediction.evidence:
        text += " The evidence comes from a model that never saw this protein."
    return Fact("A training variant", text, caution=True)


def _accuracy(model: Model, prediction: Prediction) -> list[Fact]:
    depth = prediction.alignment_depth
    homologs = f"{depth:,} {'homolog' if depth == 1 else 'homologs'} aligned"
    shallow = depth < DEPTH_EDGES[1]
    if model.card.split != "homology":
        leak = "Related variants were on both sides of this model's folds, which overstates it."
        return [Fact("Accuracy is not known", leak, caution=True)]

    if model.card.calibration.thresholds and prediction.evidence is None:  # The features are fresh.
        elsewhere = "The model's accuracy was measured with other alignments than this one."
        return [Fact(homologs, elsewhere, caution=True)]

    figures, at_depth = model.card.figures, model.card.accuracy_at_depth(depth)
    measured = [
        f"With {part['name']}, held-out calls found {found:.0%} of pathogenic variants "
        f"and flagged {1 - cleared:.0%} of benign ones."
        for part in filter(None, [at_depth])
        if (found := part["metrics"]["sensitivity"]["value"]) is not None
        and (cleared := part["metrics"]["specificity"]["value"]) is not None
    ]
    unmeasured = "Accuracy was not measured at this depth."
    found_facts = [Fact(homologs, measured[0] if measured else unmeasured, shallow or not measured)]

    overall = figures["overall"]["pathogenic"] / figures["overall"]["variants"]
    score = min(prediction.score, 1 - 1e-9)
    for band in figures["reliability"]:
        if band["start"] <= score < band["end"]:
            text = (
                f"{band['pathogenic_share']['value']:.0%} of held-out variants that scored "
                f"{band['start']:g} to {band['end']:g} were pathogenic, against {overall:.0%} of "
                "all. This is not a patient's risk."
            )
            found_facts.append(Fact("Similar scores", text))
    return found_facts
