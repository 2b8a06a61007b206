"""What a whole file's positions count along: which assembly, or an assay's own target."""

import sys
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from deogen.errors import UsageError
from deogen.variants.assembly import settle_assembly
from deogen.variants.errors import UnsupportedError, VariantError, titled
from deogen.variants.genome import ASSEMBLIES, chromosome_number, genome_map
from deogen.variants.hgvs import GenomicChange
from deogen.variants.notation import Mention, is_nucleotide_level, parse_change
from deogen.variants.pairwise import offset_votes
from deogen.variants.readers.records import OTHER_GENOME, Record, Source
from deogen.variants.resolution import Resolver

_FEWEST_SITES = 5
_AGREEMENT = 0.75
_UNANNOTATED = UnsupportedError(
    "This allele has no annotation, and the file's coordinates are not those of GRCh38 or GRCh37; "
    "annotate it on its own genome, or lift it over."
)


def assembly_of(
    resolver: Resolver, source: Source, sample: Sequence[Record], total: int
) -> tuple[str, str]:
    """The assembly, if it shows, and how it was inferred.

    Coordinates alone need one. Beside protein changes, those that fit neither are no check.
    """
    given, mentions = resolver.assembly, [record.mentions[0] for record in sample]
    if given and source.contigs in ASSEMBLIES and source.contigs != given:
        raise UsageError(f"The file's contigs are those of {source.contigs}, not of {given}.")
    stated = given or source.assembly
    unknown = OTHER_GENOME if source.contigs == OTHER_GENOME else ""
    changes = [m.dna for m in mentions if m.dna and m.dna.assembly in ("", source.assembly)]
    if not changes or not (stated or source.account):  # With no summary, each row says it.
        return stated or unknown, ""
    try:
        near = _near_coding(changes)
        # Against the file's own word, a few coordinates that fit do so by chance.
        total = sys.maxsize if unknown else total or len(changes)
        assembly, note = settle_assembly(near, stated, resolver.bases, total)
    except UsageError:
        is_bare = (m.dna and (not m.change or is_nucleotide_level(m.change)) for m in mentions)
        if given or resolver.bases.reference or (source.account and not unknown and all(is_bare)):
            raise
        if stated:
            return OTHER_GENOME, f"The coordinates do not fit {stated}, and were not used."
        return unknown, ""
    # If nothing is coding so far, either assembly would do, but not for the rest of the file.
    return assembly if stated or note else unknown, note


def unplaced(mention: Mention) -> Mention:
    """Without its coordinate, which is on neither assembly."""
    if not mention.dna or mention.dna.assembly:
        return mention
    is_bare = not (mention.change or mention.terms or mention.coding or mention.error)
    return mention._replace(dna=None, error=_UNANNOTATED if is_bare else mention.error)


def _near_coding(changes: Sequence[GenomicChange]) -> list[GenomicChange]:
    """Those that are so on either assembly."""
    contigs = np.array([chromosome_number(change.chromosome) for change in changes], int)
    first = np.array([min(change.position, 1 << 40) for change in changes], int)
    near = [genome_map(name).near_coding(contigs, first, first) for name in ASSEMBLIES]
    return [changes[row] for row in np.flatnonzero(np.any(near, axis=0)).tolist()]


def check_numbering(resolver: Resolver, records: Sequence[Record]) -> None:
    """Refuse an assay that is numbered along a fragment: some residues would match by chance."""
    protein = resolver.protein
    if protein is None or resolver.transcript:
        return
    sites = set()
    for record in records:
        with suppress(VariantError):
            sites.add(parse_change(record.mentions[0].change, from_start=False)[:2])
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
