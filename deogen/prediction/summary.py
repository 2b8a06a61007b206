"""Plain sentences on what drove a score."""

from collections.abc import Mapping

from deogen.features.feature import Feature
from deogen.model.model import Model

_NOTABLE = 0.01  # a smaller contribution is not worth a mention
_CLOSE_CALL = 0.05
_FEW_HOMOLOGS = 10


def summarise(
    model: Model,
    name: str,
    score: float,
    verdict: str,
    contributions: Mapping[str, float],
    features: Mapping[str, float | None],
    homologs: int,
) -> str:
    """The verdict, the features that pushed each way, and any reason for caution."""
    sign = 1 if verdict == "deleterious" else -1
    ranked = sorted(model.groups, key=lambda group: -abs(contributions[group.code]))

    def pushing(direction: int, count: int) -> str:
        groups = [group for group in ranked if direction * contributions[group.code] >= _NOTABLE]
        return _listed([_named(group, features[group.code]) for group in groups[:count]])

    agreeing, opposing = pushing(sign, 3), pushing(-sign, 2)
    because = f", mainly because of {agreeing}" if agreeing else ""
    sentences = [f"{name} is predicted to be {verdict}{because}."]
    if opposing:
        sentences.append(f"Pointing the other way: {opposing}.")
    if abs(score - model.threshold) < _CLOSE_CALL:
        sentences.append(f"The score is close to the threshold of {model.threshold:.2f}.")
    if homologs < _FEW_HOMOLOGS:
        known = f"Only {homologs} homologs" if homologs > 1 else "Almost no homologs"
        sentences.append(f"{known} of this protein are aligned, so evolution says little here.")
    return " ".join(sentences)


def _named(group: Feature, value: float | None) -> str:
    """The name as it stands inside a sentence. A missing value can move a score too."""
    name = group.name[0].lower() + group.name[1:] if group.name[1].islower() else group.name
    return f"{name} (for which there is no value)" if value is None else name


def _listed(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
