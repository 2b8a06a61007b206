"""Where exons can lie that the map lacks, so that changes there are not called non-coding."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from deogen.build.genome.annotation import Annotation, stem
from deogen.build.genome.blocks import Blocks, Span
from deogen.build.identifiers import Row
from deogen.variants.genome import (
    GRCH37,
    GRCH38,
    MAIN,
    NONE,
    POSITION_BITS,
    REVERSE,
    SPLICE_SITE,
    UNMAPPED,
    Block,
    chromosome_number,
)
from deogen.variants.proteome import protein_at


class Neighbours:
    """Carries a span to the other assembly by the nearest exon on each side that both have.

    Where the two disagree, the assemblies differ between them, and both places are given.
    """

    def __init__(self, source: Blocks, target: Blocks) -> None:
        here, there = _single_exons(source), _single_exons(target)
        self._pairs = sorted((here[key], there[key]) for key in here.keys() & there.keys())
        self._starts = [block.start for block, _ in self._pairs]

    def __call__(self, span: Span) -> set[Span]:
        following, found = bisect_left(self._starts, span[0]), set()
        for here, there in self._pairs[max(following - 1, 0) : following + 1]:
            if (here.flags ^ there.flags) & REVERSE:
                first, last = (there.end + here.start - site for site in span[::-1])
            else:
                first, last = (there.start - here.start + site for site in span)
            if len({site >> POSITION_BITS for site in (here.start, *span, first, last)}) == 1:
                found.add((first, last))
        return found


def _single_exons(blocks: Blocks) -> dict[tuple[int, ...], Block]:
    """The canonical blocks that have no copy on their chromosome."""
    copies = defaultdict(list)
    for block in blocks:
        if block.protein_offset != NONE:
            place = block.start >> POSITION_BITS, block.protein_offset, block.end - block.start
            copies[blocks.proteins[block.locus], *place].append(block)
    return {key: found[0] for key, found in copies.items() if len(found) == 1}


def mark_gaps(annotation: Annotation, new: Blocks, old: Blocks) -> dict[str, NDArray[np.int64]]:
    """Add to both assemblies what is unmapped, and give the untranslated spans of each."""
    to_old, to_new = Neighbours(new, old), Neighbours(old, new)
    manes = {t.name: t for t in annotation.transcripts[GRCH38] if t.mane}
    untranslated: list[Span] = []
    for row in annotation.mane:
        for first, last in _span(row["GRCh38_chr"], row["chr_start"], row["chr_end"]):
            if mane := manes.get(row["RefSeq_nuc"]):
                start, end = sorted(map(abs, (mane.exons[0][0], sum(mane.exons[-1]) - 1)))
                # On X and Y, the exons can be those of the other copy.
                if start <= last and first <= end:
                    untranslated += [(first, start - 1), (end + 1, last)]
            else:
                protein = _first(annotation.gene_of[stem(row["RefSeq_nuc"])])
                new.add_unmapped(protein, [(first, last)])
    untranslated = [(first, last) for first, last in untranslated if first <= last]
    _carry((block for block in new if block.flags & (MAIN | UNMAPPED)), new, old, to_old)
    _add_older_genes(annotation.older_genes, old)
    known = {*new.proteins, NONE}
    _carry((block for block in old if old.proteins[block.locus] not in known), old, new, to_new)
    carried = [there for span in untranslated for there in to_old(span)]
    return {GRCH38: merged(untranslated), GRCH37: merged(carried)}


def _span(chromosome: str, first: str, last: str) -> Iterator[Span]:
    """None on a contig that is not mapped."""
    if base := chromosome_number(chromosome) << POSITION_BITS:
        yield base + int(first), base + int(last)


def _first(accessions: list[str]) -> int:
    return protein_at(accessions[0]).index if accessions else NONE


def _add_older_genes(genes: Iterable[tuple[list[str], Row]], old: Blocks) -> None:
    known = {*old.proteins, NONE}
    for accessions, row in genes:
        if (protein := _first(accessions)) not in known:
            old.add_unmapped(protein, list(_span(row["Chrom"], row["CDS_Begin"], row["CDS_End"])))


def _carry(blocks: Iterable[Block], source: Blocks, target: Blocks, to: Neighbours) -> None:
    """Mark each block where it would lie on the other assembly, unless that has it."""
    covered = merged((block.start, block.end) for block in target).tolist()
    starts = [start for start, _ in covered]
    for block in blocks:
        places = sorted(to((block.start, block.end)))
        if not any(
            last <= covered[bisect_left(starts, first + 1) - 1][1] for first, last in places
        ):
            spans = [(first - SPLICE_SITE, last + SPLICE_SITE) for first, last in places]
            target.add_unmapped(source.proteins[block.locus], spans)


def merged(spans: Iterable[Span]) -> NDArray[np.int64]:
    """In order, and with those that touch joined."""
    found: list[list[int]] = []
    for first, last in sorted(spans):
        if found and first <= found[-1][1] + 1:
            found[-1][1] = max(found[-1][1], last)
        else:
            found.append([first, last])
    return np.array(found, np.int64).reshape(-1, 2)
