"""Which features a model is trained on: a named set or a list of groups, and a user's own."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from deogen.errors import UsageError
from deogen.features import large_language
from deogen.features.atlas import Atlas
from deogen.features.effect import EFFECT
from deogen.features.feature import Feature
from deogen.features.own import OwnFeature
from deogen.features.registry import FEATURE_SETS, FEATURES, PAPER
from deogen.variants.errors import listed
from deogen.variants.substitution import Variants

Wanted = str | Sequence[str]  # "default", "PR,LM,mine" or ["PR", "LM", "mine"]


class Selection(NamedTuple):
    feature_set: str
    built_in: tuple[Feature, ...]
    own: tuple[OwnFeature, ...]

    @property
    def features(self) -> tuple[Feature, ...]:
        """The forest's inputs. A user's own come last."""
        return (*self.built_in, *(own.feature for own in self.own))


def select(
    wanted: Wanted, own: Sequence[OwnFeature], atlas: Atlas, *, has_scans: bool
) -> Selection:
    """A set's name alone takes all of `own` too. A list takes only what it names."""
    names = _names(wanted)
    feature_set = "deogen2" if "deogen2" in names else "default"
    in_set = [FEATURES[code] for code in FEATURE_SETS[feature_set].codes]
    if atlas.large_language and feature_set == "default":
        in_set += large_language.FEATURES
    # Three of the paper's features are in no shipped layer, and are fetched only if named.
    grouped = {feature.group for feature in in_set}
    offered = in_set + [FEATURES[code] for code in PAPER if code not in grouped]
    groups = {feature.group.lower(): feature.group for feature in offered}
    _check_codes(own)
    own_codes = [one.code.lower() for one in own]
    if unknown := [n for n in names if n not in (feature_set, *groups, *own_codes)]:
        choices = ", ".join([*groups.values(), *(one.code for one in own)])
        raise UsageError(
            f"--features cannot take {listed(unknown)}: give default or deogen2, or some of "
            f"{choices}, with commas between."
        )
    built_in = [
        feature
        for feature in offered
        if feature.group.lower() in names or (feature_set in names and feature in in_set)
    ]
    if has_scans and EFFECT not in built_in:
        raise UsageError("These features make no use of scans: leave out --scans.")
    if not has_scans and EFFECT.code.lower() in names:
        raise UsageError(f"The feature {EFFECT.code} is learned from scans: give --scans.")
    built_in = [feature for feature in built_in if has_scans or feature != EFFECT]
    if not built_in:
        raise UsageError("--features must name at least one of deogen's own, such as default.")
    left_out = unused(wanted, own)
    return Selection(feature_set, tuple(built_in), tuple(f for f in own if f.code not in left_out))


def unused(wanted: Wanted, own: Sequence[OwnFeature]) -> list[str]:
    """The codes of a user's features that a list leaves out."""
    names = _names(wanted)
    if len(names) == 1 and names[0] in FEATURE_SETS:
        return []
    return [one.code for one in own if one.code.lower() not in names]


def check_values(own: Sequence[OwnFeature], labelled: Variants, *, fill_gaps: bool) -> None:
    for feature in own:
        values = feature.of(labelled)
        gaps = np.isnan(values)
        if len(np.unique(values[~gaps])) < 2:
            raise UsageError(
                f"The feature {feature.code} has one value or none among the labelled variants, "
                "so nothing can be learned from it: check its table."
            )
        if gaps.any() and not fill_gaps:
            first = labelled[np.flatnonzero(gaps)[:1]].names()
            raise UsageError(
                f"The feature {feature.code} has no value for {gaps.sum():,} of the "
                f"{len(gaps):,} labelled variants, such as {first['accession'][0]} "
                f"{first['variant'][0]}. Where gaps follow the labels, a model learns the gaps: "
                "complete the table, or add --fill-gaps to let its median stand in."
            )


def _names(wanted: Wanted) -> list[str]:
    text = wanted if isinstance(wanted, str) else ",".join(wanted)
    return re.findall(r"[^,;\s]+", text.lower())


def _check_codes(own: Sequence[OwnFeature]) -> None:
    taken = {name.lower() for name in (*FEATURES, *FEATURE_SETS)}
    taken |= {feature.group.lower() for feature in FEATURES.values()}
    for feature in own:
        if feature.code.lower() in taken:
            raise UsageError(f"Another feature is called {feature.code}: rename that column.")
        taken.add(feature.code.lower())
