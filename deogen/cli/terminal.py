"""One prediction as the terminal shows it."""

import re
import textwrap
from itertools import groupby

import typer

from deogen.model.model import Model
from deogen.prediction.explanation import Driver, shown
from deogen.prediction.result import Prediction
from deogen.variants.errors import printable

_WIDTH = 100
_HALF_BAR = 8
_SMALLEST_SCALE = 0.1  # so that tiny contributions never fill a bar
_COLOURS = {"deleterious": "red", "benign": "blue"}
_OPPOSED = "* Taken alone, this value points the other way, so it is given as no reason."


def terminal_view(prediction: Prediction, model: Model, *, explain: bool) -> str:
    """With `explain`, also every input, its finding, the rank within the protein, and links."""
    protein = prediction.protein
    title = printable(f"{protein.short_name} {prediction.variant}")
    on_dna = f"  {prediction.transcript}:{prediction.coding_change}"
    title += printable(on_dna) if prediction.transcript and prediction.coding_change else ""
    verdict = typer.style(prediction.prediction, _COLOURS[prediction.prediction], bold=True)
    facts = [f"score {prediction.score:.3f} (threshold {model.threshold:.3f})"]
    facts += [] if prediction.effect is None else [f"molecular effect {prediction.effect:.2f}"]
    facts.append(f"{prediction.alignment_depth:,} homologs")
    about = f"{protein.accession}, {protein.name}" if protein.name else "your own sequence"
    lines = [f"{typer.style(title, bold=True)}  {about}", f"{verdict}  {', '.join(facts)}"]
    if prediction.evidence:
        points, score = prediction.evidence_points, prediction.evidence_score
        caveat = "; rule out an effect on splicing first" * ((points or 0) < 0)
        lines.append(
            f"evidence {prediction.evidence}, points {points}, evidence score {score:.3f}{caveat}"
        )
    lines += _wrapped(f"Note: {prediction.note}") if prediction.note else []
    lines += ["", *_bars(prediction, model, explain), *_context(prediction, explain)]
    paragraph = _wrapped(prediction.report_text)
    return "\n".join([*lines, "", typer.style("For a report", bold=True), *paragraph])


def unstyled(text: str) -> str:
    return re.sub(r"\x1b\[\d+m", "", text)


def _bars(prediction: Prediction, model: Model, explain: bool) -> list[str]:
    drivers = prediction.drivers
    scale = max(_SMALLEST_SCALE, *(abs(driver.contribution) for driver in drivers))
    width = max(len(driver.name) + 1 for driver in drivers)

    def row(code: str, name: str, bar: str = "", number: str = "", value: str = "") -> str:
        return f"{code:>4}  {name:{width}}{bar:{2 * _HALF_BAR + 1}}  {number:>6}  {value}".rstrip()

    legend = f"{'benign':>{_HALF_BAR - 1}} | harmful"
    lines = [
        row("", "", legend, "adds", "driven by"),
        row("", "Baseline", "", f"{model.baseline:.3f}"),
    ]
    for about, members in groupby(drivers, lambda driver: driver.about):
        lines.append(typer.style(f"The {about}", bold=True))
        for driver in members:
            share = driver.contribution
            value = driver.shown
            if driver.input_name != driver.name:  # Its name leaves no room for its unit.
                value = f"{driver.input_name}: {value.split()[0]}"
            value += " *" * driver.opposed
            lines.append(row(driver.code, driver.name, _bar(share, scale), f"{share:+z.3f}", value))
            lines += _details(driver, prediction, model) if explain else []
    lines.append(row("", "Score", "", f"{prediction.score:.3f}"))
    return lines + [_OPPOSED] * any(driver.opposed for driver in drivers)


def _details(driver: Driver, prediction: Prediction, model: Model) -> list[str]:
    lines = _wrapped(driver.finding, indent=8)
    for feature in model.features:
        if feature.group == driver.code:
            text = f"{feature.name}: {shown(feature, prediction.inputs[feature.code])}. "
            lines += [
                typer.style(line, dim=True) for line in _wrapped(text + feature.meaning, 8, 10)
            ]
    return lines


def _context(prediction: Prediction, explain: bool) -> list[str]:
    # The rank scores the whole protein, which would slow a single prediction down.
    facts = prediction.context.lines(rank=explain)
    facts += list(prediction.context.links.items()) * explain
    width = max((len(label) + 2 for label, _ in facts), default=0)
    lines = [
        line for label, text in facts for line in _wrapped(f"{label:{width}}{text}", 2, width + 2)
    ]
    return ["", typer.style("Context, not part of the score", bold=True), *lines] if lines else []


def _wrapped(text: str, indent: int = 0, hanging: int = 0) -> list[str]:
    """Names and addresses stay whole, so that they can be copied."""
    return textwrap.wrap(
        printable(text),
        _WIDTH,
        initial_indent=" " * indent,
        subsequent_indent=" " * (hanging or indent),
        break_long_words=False,
        break_on_hyphens=False,
    )


def _bar(contribution: float, scale: float) -> str:
    blocks = "\N{FULL BLOCK}" * round(abs(contribution) / scale * _HALF_BAR)
    left, right = (blocks, "") if contribution < 0 else ("", blocks)
    return (
        typer.style(left.rjust(_HALF_BAR), _COLOURS["benign"])
        + "|"
        + typer.style(right.ljust(_HALF_BAR), _COLOURS["deleterious"])
    )
