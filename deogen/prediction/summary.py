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
    """The verdict, what the change and what the gene add, and any reason for caution."""
    ranked = sorted(model.groups, key=lambda group: -abs(contributions[group.code]))

    def pushing(direction: int, count: int, *, gene: bool) -> str:
        """A feature without a value is no reason, whatever the forest made of the gap."""
        groups = [
            group
            for group in ranked
            if direction * contributions[group.code] >= _NOTABLE
            and features[group.code] is not None
            and (group.scope == "gene") == gene
        ]
        return _listed([_named(group) for group in groups[:count]])

    sentences = [f"{name} is predicted to be {verdict}."]
    for subject, gene in (("The change", False), ("The gene", True)):
        total = sum(contributions[g.code] for g in ranked if (g.scope == "gene") == gene)
        leading = pushing(1 if total > 0 else -1, 3, gene=gene)
        mainly = f", mainly through {leading}" if leading else ""
        sentences.append(f"{subject} adds {total:+z.2f} to the score{mainly}.")
    if abs(score - model.threshold) < _CLOSE_CALL:
        sentences.append(f"The score is close to the threshold of {model.threshold:.2f}.")
    if homologs < _FEW_HOMOLOGS:
        known = f"Only {homologs} homologs" if homologs > 1 else "Almost no homologs"
        sentences.append(f"{known} of this protein are aligned, so evolution says little here.")
    return " ".join(sentences)


def _named(group: Feature) -> str:
    """The name as it stands inside a sentence."""
    return group.name[0].lower() + group.name[1:] if group.name[1].islower() else group.name


def _listed(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
