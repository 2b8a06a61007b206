"""A check for files, such as MaveDB's, whose positions count along an assay's own target."""

from collections.abc import Sequence
from contextlib import suppress

from deogen.errors import UsageError
from deogen.variants.errors import VariantError, titled
from deogen.variants.notation import parse_change
from deogen.variants.pairing import offset_votes
from deogen.variants.readers.records import Record
from deogen.variants.resolution import Resolver

_FEWEST_SITES = 5
_AGREEMENT = 0.75


def check_numbering(resolver: Resolver, records: Sequence[Record]) -> None:
    """Refuse an assay that is numbered along a fragment: some residues would match by chance."""
    protein = resolver.protein
    if protein is None or resolver.transcript:
        return
    sites = set()
    for record in records:
        with suppress(VariantError):
            sites.add(parse_change(record.mentions[0].change)[:2])
    votes = offset_votes(sites, protein.sequence)
    if len(sites) < _FEWEST_SITES or votes[resolver.offset] >= _AGREEMENT * len(sites):
        return
    best = max(votes, key=votes.__getitem__, default=0)
    fits = votes[best] >= _AGREEMENT * len(sites)
    advice = f"they fit with --offset {best}" if fits else "check that this is the assay's target"
    raise UsageError(
        f"Only {votes[resolver.offset]} of the file's first {len(sites)} reference residues are "
        f"those of {titled(protein)}; {advice}."
    )
