"""Changes in one codon of one sample, which are judged together."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

from deogen.variants.codons import STOP, CodonChange, overlaid
from deogen.variants.errors import NotMissenseError, joined
from deogen.variants.outcome import Outcome

_MOST_SAMPLES_NAMED = 3
_MOST_CHANGES = 64  # all that a codon can become


class Call(NamedTuple):
    """A sample's genotype for one allele."""

    sample: str
    copies: tuple[bool, ...]  # which haplotypes carry the allele
    phase_set: str | None = None  # None if unphased


Calls = Callable[[int], Iterable[Call]]  # of the row with this number


def judge_together(outcomes: Sequence[Outcome], calls: Calls) -> dict[int, Outcome]:
    """New outcomes for the rows whose effect another change in their codon can alter."""
    sharing: dict[tuple, dict[int, CodonChange]] = defaultdict(dict)
    for row, outcome in enumerate(outcomes):
        if codon := outcome.codon:
            sharing[codon.protein.index, codon.position][row] = codon
    judged = {}
    for changes in sharing.values():
        if len({change.new for change in changes.values()}) > 1:
            for row, note in _notes(changes, calls).items():
                judged[row] = _noted(outcomes[row], note)
    return judged


def _notes(changes: dict[int, CodonChange], calls: Calls) -> dict[int, str]:
    carried: dict[str, dict[str, tuple[Call, list[int]]]] = defaultdict(dict)
    for row, change in changes.items():
        for call in calls(row):
            if any(call.copies):
                carried[call.sample].setdefault(change.new, (call, []))[1].append(row)
    samples: dict[int, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for sample, alleles in carried.items():
        for group, is_certain in _haplotypes(alleles):
            joint = _joint([changes[alleles[new][1][0]] for new in group])
            for row in (row for new in group for row in alleles[new][1]) if joint.codons else ():
                if len(joint.mutants) > 1 or joint.mutants != changes[row].mutants:
                    samples[row][_sentence(joint, is_certain)].append(sample)
    return {
        row: " ".join(f"In {_some(names)}, {sentence}" for sentence, names in told.items())
        for row, told in samples.items()
    }


def _haplotypes(alleles: dict[str, tuple[Call, list[int]]]) -> Iterator[tuple[tuple, bool]]:
    """The alleles that can lie on one chromosome, and whether they are known to."""
    certain: list[set[str]] = []
    for size in (3, 2):
        for group in combinations(list(alleles)[:_MOST_CHANGES], size):
            if any(sum(new[place] != "N" for new in group) > 1 for place in range(3)):
                continue
            together = _in_phase([alleles[new][0] for new in group])
            if together is not False and not any(set(group) < whole for whole in certain):
                certain += [set(group)] * bool(together)
                yield group, bool(together)


def _in_phase(calls: list[Call]) -> bool | None:
    """None if the genotypes do not tell."""
    mixed = [call for call in calls if not all(call.copies)]
    if len(mixed) < 2:
        return True
    if mixed[0].phase_set is None or len({call.phase_set for call in mixed}) > 1:
        return None
    return any(map(all, zip(*(call.copies for call in mixed), strict=False)))


def _joint(changes: list[CodonChange]) -> CodonChange:
    joint, *others = changes
    for other in others:
        codons = tuple(codon for codon in joint.codons if codon in other.codons)
        joint = joint._replace(codons=codons, new=overlaid(joint.new, other.new))
    return joint


def _sentence(joint: CodonChange, is_certain: bool) -> str:
    effects = " or ".join(
        f"{'a stop, ' * (mutant == STOP)}{joint.wild_type}{joint.position}{mutant}"
        for mutant in joint.mutants[::-1]
    )
    if is_certain:
        return f"another change in this codon is in phase, and together they make {effects}."
    return f"another change in this codon may be in phase, and together they would make {effects}."


def _some(names: list[str]) -> str:
    more = len(names) - _MOST_SAMPLES_NAMED
    return ", ".join(names[:_MOST_SAMPLES_NAMED]) + f" and {more} more" * (more > 0)


def _noted(outcome: Outcome, note: str) -> Outcome:
    error = outcome.error
    if isinstance(error, NotMissenseError) and error.harmless:
        error = NotMissenseError(error.change, f"{error.kind} only if it is alone")
    return outcome._replace(error=error, note=joined(outcome.note, note), shares_codon=True)
