"""Which assembly some coordinates are on, by how their reference bases fit the proteins."""

from collections.abc import Sequence
from typing import NamedTuple

from deogen.errors import UsageError
from deogen.variants.codons import Bases, agree
from deogen.variants.dna import locate
from deogen.variants.errors import BaseMismatchError
from deogen.variants.genome import (
    ASSEMBLIES,
    GRCH37,
    GRCH38,
    MITOCHONDRION,
    POSITION_BITS,
    chromosome_number,
)
from deogen.variants.hgvs import GenomicChange

MOST_CHANGES = 1000
# On the right assembly about 1 coding base in 200 fails to fit, and on the wrong one over half.
_MISFIT_COST = 3
_CLEAR_LEAD = 5


class Fit(NamedTuple):
    """How many changes lie in a codon that can have their reference base, and how many cannot."""

    fitting: int
    misfitting: int
    near_coding: int

    @property
    def merit(self) -> int:
        return self.fitting - _MISFIT_COST * self.misfitting


def _fit(changes: Sequence[GenomicChange], assembly: str) -> Fit:
    found = [outcomes for change in changes if (outcomes := locate(change, assembly, Bases()))]
    fits = [any(outcome.codon for outcome in outcomes) for outcomes in found]
    misfits = [any(isinstance(o.error, BaseMismatchError) for o in outcomes) for outcomes in found]
    misfitting = sum(misfit and not fit for misfit, fit in zip(misfits, fits, strict=True))
    near = sum(bool(first.transcript) or not first.canonical for first, *_ in found)
    return Fit(sum(fits), misfitting, near)


def settle_assembly(
    changes: Sequence[GenomicChange], stated: str = "", bases: Bases | None = None, total: int = 0
) -> tuple[str, str]:
    """The assembly, and a sentence on how it was inferred if none was stated.

    `changes` are those of `total` records that can be coding. Raises `UsageError` if the assembly
    is unclear, or if they contradict the stated one or the user's genome.
    """
    nuclear = [c for c in changes if 0 < chromosome_number(c.chromosome) != MITOCHONDRION]
    total, nuclear = max(total, len(nuclear)), nuclear[:MOST_CHANGES]
    if bases and bases.reference:
        _check_genome(nuclear, bases)
    if stated and len(nuclear) < _CLEAR_LEAD:
        return stated, ""
    fits = {assembly: _fit(nuclear, assembly) for assembly in ASSEMBLIES}
    best, other = sorted(ASSEMBLIES, key=lambda assembly: -fits[assembly].merit)
    lead = fits[best].merit - fits[other].merit
    told = ", and ".join(
        f"on {name}, {fit.fitting:,} of {fit.fitting + fit.misfitting:,} in codons fit"
        for name, fit in fits.items()
    )
    if stated:
        if fits[stated].merit <= -_CLEAR_LEAD * _MISFIT_COST or (
            best != stated and min(lead, fits[best].merit) >= _CLEAR_LEAD
        ):
            raise UsageError(
                f"The reference bases are not those of {stated} ({told}); check the assembly."
            )
        return stated, ""
    # A few coordinates tell only if most are coding: one in a hundred would be so by chance.
    is_clear = min(lead, fits[best].merit) >= _CLEAR_LEAD or (
        2 * fits[best].merit > total and not fits[other].fitting
    )
    if is_clear:
        return (
            best,
            f"The assembly was inferred to be {best}, whose codons fit the reference bases.",
        )
    if not any(fit.near_coding for fit in fits.values()):
        return GRCH38, ""  # on neither is anything coding
    raise UsageError(
        f"The reference bases do not show the assembly ({told}); give --assembly {GRCH38}, or "
        f"--assembly {GRCH37}."
    )


def _check_genome(changes: Sequence[GenomicChange], bases: Bases) -> None:
    """In the wrong genome a quarter of the bases would agree by chance, and be scored."""
    pairs = [
        (ref, bases.in_genome((chromosome_number(contig) << POSITION_BITS) + position))
        for contig, position, ref, *_ in changes
        if ref in ("A", "C", "G", "T") and 0 < position < 1 << POSITION_BITS
    ]
    wrong, read = sum(not agree(*pair) for pair in pairs), sum(pair[1] != "N" for pair in pairs)
    if wrong >= _CLEAR_LEAD and 4 * wrong > read:
        raise UsageError(
            f"{bases.reference} has another base at {wrong:,} of {read:,} variants; give the "
            "genome that they were called on."
        )
