"""A model's card in words: card.md with its reliability plot, and the report after training.

A card is a dictionary of JSON values. Its keys are `name`, `version`, `split`, `seed`, `n_folds`,
`settings`, `labels` (`files`, `counts`, `not_fitted`), `scans`, `clusters` (`count`,
`largest_share`), `features`, `threshold`, `gains`, `calibration` and `figures` (`card_figures`).
"""

import re
from pathlib import Path
from typing import Any

from deogen.files import written_whole
from deogen.model import calibration

CARD_PAGES = ("card.md", "reliability.svg")
METRIC_NAMES = {
    "auc": "AUC",
    "within_gene_auc": "Within-gene AUC",
    "mcc": "MCC",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "balanced_accuracy": "Balanced accuracy",
    "precision": "Precision",
}

# MCC and precision follow a part's share of pathogenic labels, so parts cannot be compared by them.
_COMPARABLE_METRICS = ("auc", "within_gene_auc", "sensitivity", "specificity")
_NOTABLE_SHORTFALL = 0.01


def write_card(card: dict[str, Any], folder: Path) -> None:
    """Write card.md and reliability.svg into `folder`."""
    from deogen.templating import environment

    templates = environment("deogen.model", html=False)
    templates.filters |= {
        "text": _markdown_text,
        "figure": _figure,
        "ratio": ratio_text,
        "count": "{:,}".format,
        "percent": "{:.1%}".format,
        "decimals": "{:.3f}".format,
    }
    for name in CARD_PAGES:
        text = templates.get_template(f"{name}.jinja").render(
            card,
            method=calibration,
            metric_names=METRIC_NAMES,
            leak=_leak_warning(card),
            groups=_groups_by_gain(card),
            bands=_bands(card),
            weak_parts=_weak_parts(card["figures"]),
        )
        with written_whole(folder / name) as scratch:
            scratch.write_text(text, encoding="utf-8")


def card_lines(card: dict[str, Any]) -> list[str]:
    """The short report that training prints."""
    figures = card["figures"]
    overall, fold_sizes = figures["overall"], [fold["variants"] for fold in figures["folds"]]
    leak = _leak_warning(card)
    lines = [f"WARNING: {leak}", ""] if leak else []
    lines += [
        f"{overall['variants']:,} variants ({overall['pathogenic']:,} pathogenic) in "
        f"{overall['proteins']:,} proteins and {overall['clusters']:,} homology clusters",
        f"{card['n_folds']} folds by {card['split']}, of {min(fold_sizes):,} to "
        f"{max(fold_sizes):,} variants",
        "",
        "Out of fold, with 95% intervals:",
        *(f"  {name:<19}{_figure(overall['metrics'][key])}" for key, name in METRIC_NAMES.items()),
    ]
    if len(figures["files"]) > 1:
        lines += ["", "By label file:"]
        lines += [
            f"  {file['name']}: AUC {_figure(file['metrics']['auc'])}, "
            f"MCC {_figure(file['metrics']['mcc'])}"
            for file in figures["files"]
        ]
    groups = _groups_by_gain(card)
    width = max(len(group["code"]) for group in groups)
    lines += ["", "Gain from each feature (AUC lost when it is shuffled):"]
    lines += [f"  {g['code']:<{width}}  {g['gain']:z7.4f}  {g['name']}" for g in groups]
    lines += ["", f"Threshold (MCC-optimal): deleterious above {card['threshold']:.3f}"]
    bands = _bands(card)
    lines.append("Evidence levels:" if bands else "Evidence levels: none")
    return lines + [f"  {name:<19}{band}" for name, band in bands.items()]


def _leak_warning(card: dict[str, Any]) -> str:
    if card["split"] == "homology":
        return ""
    return (
        f"The folds were split by {card['split']}, not by homology, so related variants were on "
        "both sides. These figures overstate accuracy on new genes: do not quote them."
    )


def _groups_by_gain(card: dict[str, Any]) -> list[dict[str, Any]]:
    """Each group's lead feature, with the group's `gain` and `members`."""
    groups = [
        {
            **lead,
            "gain": card["gains"][lead["code"]],
            "members": [member for member in card["features"] if member["group"] == lead["code"]],
        }
        for lead in card["features"]
        if lead["code"] == lead["group"]
    ]
    return sorted(groups, key=lambda group: -group["gain"])


def _bands(card: dict[str, Any]) -> dict[str, str]:
    """The scores that get each level, lowest first; nothing if no level was reached."""
    thresholds = calibration.Calibration.from_json(card["calibration"]).thresholds
    if not thresholds:
        return {}
    edges = [f"{thresholds[level]:.3f}" for level in sorted(thresholds)]
    starts, ends = ["0", *edges], [*(f"under {edge}" for edge in edges), "1"]
    return {
        calibration.EVIDENCE_NAMES[level]: f"{start} to {end}"
        for level, start, end in zip(sorted([0, *thresholds]), starts, ends, strict=True)
    }


def _weak_parts(figures: dict[str, Any]) -> list[tuple[str, dict[str, dict]]]:
    """Parts of the labels, with each figure whose whole interval is clearly below the overall."""

    def falls_short(key: str, figure: dict) -> bool:
        overall = figures["overall"]["metrics"][key]["value"]
        return figure["high"] is not None and figure["high"] < overall - _NOTABLE_SHORTFALL

    weak_parts = []
    for part in figures["depths"] + figures["domains"] + figures["files"]:
        metrics = part["metrics"]
        weak = {key: metrics[key] for key in _COMPARABLE_METRICS if falls_short(key, metrics[key])}
        if weak:
            weak_parts.append((part["name"], weak))
    return weak_parts


def _figure(figure: dict[str, float | None]) -> str:
    if figure["value"] is None:
        return "undefined"
    interval = "" if figure["low"] is None else " ({low:.3f} to {high:.3f})"
    return ("{value:.3f}" + interval).format_map(figure)


def ratio_text(ratio: float | None) -> str:
    if ratio is None:
        return "∞"
    return f"{ratio:,.0f}" if ratio >= 100 else f"{ratio:.3g}"


def _markdown_text(value: object) -> str:
    """Names come from users, and must neither break a table nor become markup."""
    one_line = " ".join(str(value).split())
    return re.sub(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", one_line)
