"""Why a variant has its score: the input behind each group's bar, and what its value says."""

import math
from collections import defaultdict
from collections.abc import Mapping
from typing import Literal, NamedTuple

import numpy as np

from deogen.features.feature import YES_OR_NO, Feature, Finding
from deogen.model.model import Model
from deogen.variants.proteome import NOT_IN_PROTEOME, Protein
from deogen.variants.residues import FULL_NAME
from deogen.variants.substitution import Substitution

About = Literal["change", "gene"]

NOTABLE = 0.01  # a smaller contribution is not worth a mention
_LARGE = 0.08
_INVISIBLE = 0.0005
# How many reasons are given for what the change or the gene adds, and how many against it.
_MOST_REASONS: dict[About, tuple[int, int]] = {"change": (4, 2), "gene": (2, 1)}


class Driver(NamedTuple):
    """A group's contribution to the score, with the input that pushed hardest that way.

    `finding` says what the input's value means, or why there is none. If it is `opposed`, the
    forest pushed against it, and it is no reason for the score.
    """

    code: str
    name: str
    contribution: float
    about: About
    input: str
    input_name: str
    value: float | None
    shown: str  # the value with its unit
    finding: str
    opposed: bool


class Reason(NamedTuple):
    """A finding that moved the score its own way: up if `direction` is 1, down if it is -1."""

    text: str
    direction: int
    about: About
    code: str  # of the group
    input: str


class Explanation(NamedTuple):
    """The change comes before the gene, and within each the largest contribution first."""

    drivers: list[Driver]
    reasons: list[Reason]
    remarks: dict[About, list[str]]  # on pushes that no finding stands behind

    def total(self, about: About) -> float:
        return sum(driver.contribution for driver in self.drivers if driver.about == about)

    def account(self, about: About) -> str:
        """What the change or the gene adds, the findings behind that, and those against it."""
        total = self.total(about)
        agreeing, opposing = (
            [one.text for one in self.reasons if one.about == about and one.direction == direction]
            for direction in (_sign(total), -_sign(total))
        )
        if abs(total) < NOTABLE / 2:
            opening = f"The {about} leaves the score where it is, on balance."
            return " ".join([opening, *agreeing, *opposing, *self.remarks[about]])
        opening = (
            f"The {about} {'raises' if total > 0 else 'lowers'} the score by {abs(total):.2f}."
        )
        against = ["Against that:", *opposing] if opposing else []
        return " ".join([opening, *agreeing, *against, *self.remarks[about]])


def explain(
    model: Model,
    inputs: Mapping[str, float | None],
    protein: Protein,
    change: Substitution,
    domain: str,
    homologs: int,
) -> Explanation:
    """`inputs` are one variant's, by code, in the model's order; `domain` names its domain."""
    values = values_for_findings(model, inputs, homologs)
    row = model.scorer.inputs.filled(np.array([[values[code] for code in inputs]], np.float32))
    _, (shares,) = model.scorer.forest.explain(row, np.arange(len(inputs)))
    share_of = dict(zip(inputs, shares.tolist(), strict=True))

    words = {
        "wild_type": FULL_NAME[change.wild_type],
        "mutant": FULL_NAME[change.mutant],
        "gene": protein.short_name,
        "domain": domain,
    }

    def finding_of(feature: Feature) -> Finding:
        if inputs[feature.code] is None:
            return Finding(feature.missing, 0)
        # A sequence of one's own borrows another gene's values, which say nothing of it.
        borrowed = feature.scope == "gene" and protein.index == NOT_IN_PROTEOME
        finding = None if borrowed else feature.finding(values)
        if finding is None:
            return Finding("", 0)
        return Finding(
            _worded(finding.text, value=values[feature.code], **words), finding.direction
        )

    members_of = defaultdict(list)
    for feature in model.features:
        members_of[feature.group].append(feature)
    drivers, reasons = [], {}
    for group in model.groups:
        members = members_of[group.code]
        contribution = sum(share_of[one.code] for one in members)
        sign = _sign(contribution)
        members.sort(key=lambda one: -sign * share_of[one.code])
        first, about = members[0], _about(group)
        found, value = finding_of(first), inputs[first.code]
        opposed = found.direction * contribution <= -_INVISIBLE
        named = first.code, first.name, value, shown(first, value)
        drivers.append(
            Driver(group.code, group.name, contribution, about, *named, found.text, opposed)
        )
        if abs(contribution) < NOTABLE or opposed:
            continue
        for member in members:
            found = finding_of(member)
            if found.direction == sign and sign * share_of[member.code] >= NOTABLE / 2:
                reasons[group.code] = Reason(found.text, sign, about, group.code, member.code)
                break
    drivers.sort(key=lambda driver: (driver.about == "gene", -abs(driver.contribution)))
    ranked = [reasons[driver.code] for driver in drivers if driver.code in reasons]
    unexplained = [one for one in drivers if one.code not in reasons and one.value is not None]
    remarks = {
        about: _remarks(model, [one for one in unexplained if one.about == about])
        for about in _MOST_REASONS
    }
    return _shortened(Explanation(drivers, ranked, remarks))


def values_for_findings(
    model: Model, inputs: Mapping[str, float | None], homologs: int
) -> Mapping[str, float]:
    """NaN for what is missing or no input. A feature also answers for the one that it replaces."""
    known = {code: value for code, value in inputs.items() if value is not None}
    older = {one.replaces: known[one.code] for one in model.features if one.code in known}
    return defaultdict(lambda: math.nan, older | known | {"FA": homologs})


def shown(feature: Feature, value: float | None) -> str:
    if value is None:
        return "missing"
    if feature.unit == YES_OR_NO:
        return "yes" if value else "no"
    return f"{round(value, 2):zg} ({feature.unit})" if feature.unit else f"{value:zg}"


def _remarks(model: Model, unexplained: list[Driver]) -> list[str]:
    """The user's own features, and the largest other push, which it would mislead to leave out."""
    own = {feature.code for feature in model.own_features}
    remarks = [
        f"Your feature {one.name} is {one.shown}, and adds {one.contribution:+.2f}."
        for one in unexplained
        if one.code in own and abs(one.contribution) >= NOTABLE
    ]
    of_protein = {group.code for group in model.groups if group.scope == "protein"}
    for one in unexplained:
        if one.code not in own and abs(one.contribution) >= _LARGE:
            whole = one.code in of_protein
            why = "mostly describes the whole protein" if whole else "has no simple reading here"
            share = f"Of the total, {one.contribution:+.2f}"
            return [*remarks, f'{share} is from "{one.name}", which {why}.']
    return remarks


def _shortened(explanation: Explanation) -> Explanation:
    kept = []
    for about, counts in _MOST_REASONS.items():
        sign = _sign(explanation.total(about))
        for direction, count in zip((sign, -sign), counts, strict=True):
            kept += [
                one
                for one in explanation.reasons
                if (one.about, one.direction) == (about, direction)
            ][:count]
    return explanation._replace(reasons=kept)


def _worded(template: str, **words: object) -> str:
    text = template.format(**words)
    return text[0].upper() + text[1:] if template.startswith(("{wild", "{mutant")) else text


def _about(feature: Feature) -> About:
    """What describes the whole protein counts with the gene."""
    return "gene" if feature.scope in ("gene", "protein") else "change"


def _sign(contribution: float) -> int:
    return 1 if contribution > 0 else -1
