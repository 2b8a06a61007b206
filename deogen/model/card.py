"""A model's card: its data, settings and figures, and those in words."""

import re
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, NotRequired, Self, TypedDict

from deogen.io.files import written_whole
from deogen.model import calibration
from deogen.model.calibration import Calibration, ObservedRatio
from deogen.model.folds import Split
from deogen.variants.proteome import human_proteome

CARD_PAGES = ("card.md", "reliability.svg")
DEPTH_EDGES = (0, 10, 30, 100, 300)  # homologs; accuracy is measured between them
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
# Two forests on the same inputs differ by about this much AUC, which no resampling of labels shows.
_FOREST_NOISE = 0.001
_LITTLE_SHARE = 1 / 3


class Estimate(TypedDict):
    """With a 95% interval over homology clusters. What the labels leave undefined is None."""

    value: float | None
    low: float | None
    high: float | None


class Accuracy(TypedDict):
    """Of the out-of-fold scores of some of the labels. `metrics` has the keys of `METRIC_NAMES`."""

    name: str
    variants: int
    pathogenic: int
    proteins: int
    clusters: int
    genes_compared: int
    metrics: dict[str, Estimate]


class DepthAccuracy(Accuracy):
    fewest: int  # homologs
    under: int | None


class ScoreBin(TypedDict):
    start: float
    end: float
    variants: int
    mean_score: float
    pathogenic_share: Estimate


class KindOfGene(TypedDict):
    """The shares of each class that get PP3 and BP4, in genes of one kind."""

    name: str
    variants: int
    pathogenic_pp3: float | None
    pathogenic_bp4: float | None
    benign_pp3: float | None
    benign_bp4: float | None


class EvidenceFigures(TypedDict):
    """Of `evidence_score`. `ratios` are gene-balanced, and of the levels as they are applied."""

    gene_balanced_auc: float | None
    within_gene_auc: float | None
    ratios: list[ObservedRatio]
    kinds_of_gene: list[KindOfGene]


class Figures(TypedDict):
    resamples: int
    overall: Accuracy
    files: list[Accuracy]
    folds: list[Accuracy]
    depths: list[DepthAccuracy]
    domains: list[Accuracy]
    reliability: list[ScoreBin]
    evidence: EvidenceFigures | None


class LabelFileEntry(TypedDict):
    name: str
    sha256: str
    counts: dict[str, int]
    notes: list[str]


class LabelsEntry(TypedDict):
    files: list[LabelFileEntry]
    counts: dict[str, int]
    not_fitted: int


class FeatureEntry(TypedDict):
    code: str
    name: str
    group: str
    meaning: str
    typical: NotRequired[float]  # what stands in for a missing value


class AtlasEntry(TypedDict):
    fingerprint: str
    folder: str  # empty for the shipped atlas


class ClustersEntry(TypedDict):
    count: int
    largest_share: float


class Histogram(TypedDict):
    """An input's spread among the training variants of either class."""

    edges: list[float]
    pathogenic: list[int]
    benign: list[int]


class OwnGain(TypedDict):
    """What a user's own features add together, against the same folds without them."""

    codes: list[str]
    auc: Estimate
    within_gene_auc: Estimate


class Panel(TypedDict):
    """Some genes with thresholds of their own, from `deogen calibrate`."""

    proteins: str  # accessions, with spaces between
    left_out: str  # those with labels of one class only
    files: dict[str, str]  # each label file's sha256
    pairs: int  # of a pathogenic and a benign label within one gene
    share: float  # the labels' weight against the general calibration's
    calibration: dict[str, float]
    general_ratios: list[ObservedRatio]  # of the general thresholds, on these labels


@dataclass(frozen=True)
class Card:
    """What card.json holds."""

    name: str
    version: str  # a digest of what was learned: one version gives one set of scores
    feature_set: str
    atlas: AtlasEntry
    layers: dict[str, str]  # the fingerprint of each layer of data that the model reads
    split: Split
    seed: int
    n_folds: int
    settings: dict[str, float | str]
    labels: LabelsEntry
    scans: list[str]
    clusters: ClustersEntry
    features: list[FeatureEntry]
    threshold: float
    gains: dict[str, float]  # by group: the AUC that is lost when its values are shuffled
    calibration: Calibration  # of `evidence_score`
    why_no_levels: str  # empty if the model gives any
    figures: Figures
    histograms: dict[str, Histogram]
    trained_proteins: str  # accessions, with spaces between
    scanned_proteins: str
    own_gain: OwnGain | None = None
    panel: Panel | None = None

    def as_json(self) -> dict[str, Any]:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return values | {"calibration": self.calibration.as_json()}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        levels = Calibration.from_json(stored["calibration"])
        return replace(cls(**stored), split=Split(stored["split"]), calibration=levels)

    def accuracy_at_depth(self, homologs: int) -> DepthAccuracy | None:
        for part in self.figures["depths"]:
            if part["fewest"] <= homologs and (part["under"] is None or homologs < part["under"]):
                return part
        return None

    def known_failures(self) -> list[tuple[str, str]]:
        """A title and a sentence for each: first those that were measured, then those by design."""
        overall = {key: one["value"] for key, one in self.figures["overall"]["metrics"].items()}
        found, cleared, pooled = overall["sensitivity"], overall["specificity"], overall["auc"]
        failures = []
        if found is not None and cleared is not None:
            text = f"{1 - found:.1%} of pathogenic variants are missed, and {1 - cleared:.1%} of "
            failures.append(("Wrong calls", text + "benign ones flagged."))
        within = self.figures["overall"]["metrics"]["within_gene_auc"]
        if pooled and within["high"] is not None and within["high"] < pooled:
            text = f"The AUC is {within['value']:.3f} there, against {pooled:.3f} pooled."
            failures.append(("Ranking within one gene is harder", text))
        for part in [*self.figures["depths"], *self.figures["domains"], *self.figures["files"]]:
            weak = [
                f"{METRIC_NAMES[key]} {one['value']:.3f} against {whole:.3f} overall"
                for key in _COMPARABLE_METRICS
                if (high := (one := part["metrics"][key])["high"]) is not None
                and (whole := overall[key]) is not None
                and high < whole - _NOTABLE_SHORTFALL
            ]
            failures += [(f'Weaker for "{part["name"]}"', "; ".join(weak) + ".")] * bool(weak)
        return failures + list(_FAILURES_BY_DESIGN.items())


_FAILURES_BY_DESIGN = {
    "Splicing": (
        "The model sees only the protein. A missense variant that damages a splice site can score "
        "as benign."
    ),
    "Gain of function": (
        "Most features measure how much a change disturbs a conserved position. Variants that "
        "activate a protein or make it toxic, and mild founder alleles, are missed more easily. A "
        "high score does not tell the mechanism or the mode of inheritance."
    ),
    "Isoforms": (
        "Positions and features are those of the canonical UniProt sequence. Exons that it lacks "
        "are not scored, and whether an exon is expressed in the affected tissue is not considered."
    ),
    "Shallow alignments": (
        "With few homologs, a position can look conserved by chance. Each result gives its "
        "alignment's depth."
    ),
    "Biased labels": (
        "Labelled variants come mostly from well-studied genes and are often the clear cases, and "
        "some were classified with the help of conservation-based predictors. Expect lower "
        "accuracy on variants of uncertain significance."
    ),
    "One change at a time": "Combinations of variants, zygosity and penetrance are not modelled.",
}


def write_card(card: Card, folder: Path) -> None:
    """Write card.md and reliability.svg into `folder`."""
    from deogen.templating import environment

    templates = environment("deogen.model", html=False)
    templates.filters |= {
        "text": _markdown_text,
        "figure": _figure,
        "ratio": ratio_text,
        "count": "{:,}".format,
        "percent": lambda share: "none" if share is None else f"{share:.1%}",
        "decimals": "{:.3f}".format,
    }
    for name in CARD_PAGES:
        text = templates.get_template(f"{name}.jinja").render(
            vars(card),
            method=calibration,
            metric_names=METRIC_NAMES,
            leak=_leak_warning(card),
            groups=_groups_by_gain(card),
            bands=_bands(card.calibration),
            own_lines=own_lines(card),
            panel_lines=panel_lines(card),
            failures=card.known_failures(),
        )
        with written_whole(folder / name) as scratch:
            scratch.write_text(text, encoding="utf-8")


def card_lines(card: Card) -> list[str]:
    """The short report that training prints."""
    figures = card.figures
    overall, fold_sizes = figures["overall"], [fold["variants"] for fold in figures["folds"]]
    leak = _leak_warning(card)
    lines = [f"WARNING: {leak}", ""] if leak else []
    lines += [
        f"{overall['variants']:,} variants ({overall['pathogenic']:,} pathogenic) in "
        f"{overall['proteins']:,} proteins and {overall['clusters']:,} homology clusters",
        f"{card.n_folds} folds by {card.split}, of {min(fold_sizes):,} to "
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
    lines += ["", *own_lines(card)] if card.own_gain else []
    lines += ["", f"Threshold (MCC-optimal): deleterious above {card.threshold:.3f}"]
    if (evidence := figures["evidence"]) and (auc := evidence["gene_balanced_auc"]):
        lines.append(f"Gene-balanced AUC of evidence_score: {auc:.3f}")
    lines.append(card.why_no_levels or "Evidence levels, by evidence_score:")
    bands = _bands(card.calibration).items()
    return lines + [f"  {calibration.BAND_NAMES[points]:<19}{band}" for points, band in bands]


def panel_lines(card: Card) -> list[str]:
    """What `deogen calibrate` found, and what it changed."""
    if not (panel := card.panel):
        return []
    lines = [
        f"Thresholds for {_genes(panel['proteins'])}, from {panel['pairs']:,} pairs of a "
        f"pathogenic and a benign label. They weigh {panel['share']:.0%} against the general rule."
    ]
    if panel["share"] < _LITTLE_SHARE:
        lines.append("These labels are too few to move the thresholds far, or to test them well.")
    if panel["left_out"]:
        lines.append(f"Left as they were, with labels of one class: {_genes(panel['left_out'])}.")
    lines += ["", "Do the general thresholds hold here? Likelihood ratios, with 95% intervals:"]
    for one in panel["general_ratios"]:
        if one["points"]:
            ratio, low, high = ratio_text(one["ratio"]), one["low"], one["high"]
            found = f"{ratio} ({ratio_text(low)} to {ratio_text(high)})"
            lines.append(
                f"  {calibration.BAND_NAMES[one['points']]:<16}{one['pathogenic']:>5} pathogenic"
                f"{one['benign']:>6} benign  {found:<26}promised {ratio_text(one['required']):<8}"
                f"{one['certainty']}"
            )
    own = _bands(Calibration.from_json(panel["calibration"]))
    lines += ["", f"{'evidence_score':<18}{'In general':<24}In these genes"]
    return lines + [
        f"  {calibration.BAND_NAMES[points]:<16}{band:<24}{own.get(points, 'not given')}"
        for points, band in _bands(card.calibration).items()
    ]


def _genes(accessions: str) -> str:
    names = [human_proteome()[accession].short_name for accession in accessions.split()]
    return ", ".join(names) if len(names) <= 10 else f"{len(names):,} genes"


def own_lines(card: Card) -> list[str]:
    if not (gain := card.own_gain):
        return []
    lines = [f"With {', '.join(gain['codes'])}, less the same folds without, and 95% intervals:"]
    for name, one in (("AUC", gain["auc"]), ("Within-gene AUC", gain["within_gene_auc"])):
        if one["low"] is None:
            verdict = "too few clusters to tell"
        else:
            verdict = "a gain" if one["low"] > _FOREST_NOISE else "no gain shown"
        lines.append(f"  {name:<19}{_figure(one, '+z.4f')}: {verdict}")
    return lines


def _leak_warning(card: Card) -> str:
    if card.split == Split.homology:
        return ""
    return (
        f"The folds were split by {card.split}, not by homology, so related variants were on "
        "both sides. These figures overstate accuracy on new genes: do not quote them."
    )


def _groups_by_gain(card: Card) -> list[dict[str, Any]]:
    """Each group's lead feature, with the group's `gain` and `members`."""
    members: dict[str, list] = {}
    for feature in card.features:
        members.setdefault(feature["group"], []).append(feature)
    groups = [
        {**inputs[0], "code": code, "gain": card.gains[code], "members": inputs}
        for code, inputs in members.items()
    ]
    return sorted(groups, key=lambda group: -group["gain"])


def _bands(levels: Calibration) -> dict[int, str]:
    """The scores that get each number of points, lowest first; nothing if no level was reached."""
    return {
        points: f"{start:.3f} to under {end:.3f}" if end < 1 else f"{start:.3f} to 1"
        for points, start, end in (levels.bands if levels.thresholds else ())
    }


def _figure(figure: Estimate, style: str = ".3f") -> str:
    value, low, high = figure["value"], figure["low"], figure["high"]
    if value is None:
        return "undefined"
    return format(value, style) + ("" if low is None else f" ({low:{style}} to {high:{style}})")


def ratio_text(ratio: float | None) -> str:
    if ratio is None:
        return "∞"
    return f"{ratio:,.0f}" if ratio >= 100 else f"{ratio:.3g}"


def _markdown_text(value: object) -> str:
    """Names come from users, and must neither break a table nor become markup."""
    one_line = " ".join(str(value).split())
    return re.sub(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", one_line)
