"""One prediction as the terminal shows it."""

import re
import textwrap

import typer

from deogen.features.feature import YES_OR_NO, Feature
from deogen.model.model import Model
from deogen.prediction.result import Prediction
from deogen.variants.errors import printable

_WIDTH = 96
_HALF_BAR = 14
_SMALLEST_SCALE = 0.1  # so that tiny contributions never fill a bar
_COLOURS = {"deleterious": "red", "benign": "blue"}


def terminal_view(prediction: Prediction, model: Model, *, explain: bool) -> str:
    """With `explain`, each feature's meaning and the features under it are shown too."""
    protein = prediction.protein
    title = printable(f"{protein.short_name} {prediction.variant}")
    verdict = typer.style(prediction.prediction, _COLOURS[prediction.prediction], bold=True)
    facts = [f"score {prediction.score:.3f} (threshold {model.threshold:.3f})"]
    facts += [] if prediction.effect is None else [f"molecular effect {prediction.effect:.2f}"]
    about = f"{protein.accession}, {protein.name}" if protein.name else "your own sequence"
    lines = [f"{typer.style(title, bold=True)}  {about}", f"{verdict}  {', '.join(facts)}"]
    if prediction.evidence:
        points, score = prediction.evidence_points, prediction.evidence_score
        lines.append(f"evidence {prediction.evidence}, points {points}, evidence score {score:.3f}")
    if prediction.known:
        lines.append(textwrap.fill(f"UniProt: {prediction.known}", _WIDTH))
    lines += ["", *_bars(prediction, model, explain)]
    remarks = [prediction.summary, prediction.note]
    if prediction.in_training:
        remarks.append("This variant was a training label, so its score is no independent opinion.")
    remarks.append(
        f"Model {prediction.model}, {prediction.alignment_depth:,} homologs. For research use only."
    )
    lines += ["", *(textwrap.fill(printable(remark), _WIDTH) for remark in remarks if remark)]
    return "\n".join(lines)


def unstyled(text: str) -> str:
    return re.sub(r"\x1b\[\d+m", "", text)


def _bars(prediction: Prediction, model: Model, explain: bool) -> list[str]:
    contributions = prediction.contributions
    scale = max(_SMALLEST_SCALE, *map(abs, contributions.values()))
    width = max(len(feature.name) + 2 for feature in (model.features if explain else model.groups))

    def row(code: str, name: str, bar: str, number: str, value: str = "") -> str:
        return f"{code:>4}  {name:{width}}{bar:{2 * _HALF_BAR + 1}}  {number:>6}  {value}".rstrip()

    legend = f"{'benign':>{_HALF_BAR - 1}} | deleterious"
    lines = [row("", "", legend, "adds", "value"), row("", "Baseline", "", f"{model.baseline:.3f}")]
    for group in sorted(model.groups, key=lambda group: -abs(contributions[group.code])):
        share = contributions[group.code]
        value = _value(group, prediction.inputs[group.code])
        lines.append(row(group.code, group.name, _bar(share, scale), f"{share:+z.3f}", value))
        if explain:
            meaning = textwrap.wrap(group.meaning, _WIDTH - 8)
            lines += [typer.style(f"{'':8}{line}", dim=True) for line in meaning]
            lines += [
                row(
                    "",
                    f"  {feature.name}",
                    "",
                    "",
                    _value(feature, prediction.inputs[feature.code]),
                )
                for feature in model.features
                if feature.under == group.code
            ]
    return [*lines, row("", "Score", "", f"{prediction.score:.3f}")]


def _bar(contribution: float, scale: float) -> str:
    blocks = "\N{FULL BLOCK}" * round(abs(contribution) / scale * _HALF_BAR)
    left, right = (blocks, "") if contribution < 0 else ("", blocks)
    return (
        typer.style(left.rjust(_HALF_BAR), _COLOURS["benign"])
        + "|"
        + typer.style(right.ljust(_HALF_BAR), _COLOURS["deleterious"])
    )


def _value(feature: Feature, value: float | None) -> str:
    if value is None:
        return "missing"
    if feature.unit == YES_OR_NO:
        return "yes" if value else "no"
    return f"{round(value, 2):<z7g} {feature.unit}"
