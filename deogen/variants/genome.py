"""The shipped map between the genome, transcripts and canonical proteins."""

import re
from bisect import bisect_left, bisect_right
from functools import cache, cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from deogen.errors import UsageError
from deogen.io.archives import open_archive
from deogen.io.files import shipped

GRCH37, GRCH38 = "GRCh37", "GRCh38"
ASSEMBLIES = (GRCH38, GRCH37)
FORMAT_VERSION = 1

CHROMOSOMES = ("", *map(str, range(1, 23)), "X", "Y", "MT")
MITOCHONDRION = CHROMOSOMES.index("MT")
POSITION_BITS = 28  # a site is one number: its chromosome, and below it its position
SPLICE_SITE, SPLICE_REGION = 2, 8  # bases into an intron, as the Sequence Ontology has them
NONE = -1

# Of chromosomes 1 to 22, X and Y.
_LENGTHS = {
    GRCH38: """248956422 242193529 198295559 190214555 181538259 170805979 159345973 145138636
        138394717 133797422 135086622 133275309 114364328 107043718 101991189 90338345 83257441
        80373285 58617616 64444167 46709983 50818468 156040895 57227415""",
    GRCH37: """249250621 243199373 198022430 191154276 180915260 171115067 159138663 146364022
        141213431 135534747 135006516 133851895 115169878 107349540 102531392 90354753 81195210
        78077248 59128983 63025520 48129895 51304566 155270560 59373566""",
}
LENGTHS = {name: (0, *map(int, text.split()), 16569) for name, text in _LENGTHS.items()}

# The flags of a block.
REVERSE, INTRON_BEFORE, INTRON_AFTER, MAIN, UNMAPPED = 1, 2, 4, 8, 16

_ALIASES = {"hg19": GRCH37, "b37": GRCH37, "37": GRCH37, "hg38": GRCH38, "38": GRCH38}
_NUMBERS = {name: number for number, name in enumerate(CHROMOSOMES)} | {"M": MITOCHONDRION}


def assembly_named(text: str) -> str:
    """`GRCh37` or `GRCh38`, from any of their usual names."""
    name = re.sub(r"^grch|\.p\d+$", "", text.strip().lower())
    if name not in _ALIASES:
        raise UsageError(f"{text[:40]!r} is no assembly that deogen maps; give GRCh38 or GRCh37.")
    return _ALIASES[name]


@lru_cache(maxsize=4096)
def chromosome_number(name: str) -> int:
    """The index in `CHROMOSOMES` of `7`, `chr7` or `NC_000007.14`; 0 for any other contig."""
    name = name.strip().upper()
    if refseq := re.fullmatch(r"NC_(?:0000(0[1-9]|1\d|2[0-4])|012920)(?:\.\d+)?", name):
        return int(refseq[1] or MITOCHONDRION)
    return _NUMBERS.get(name.removeprefix("CHR"), 0)


def shipped_arrays(name: str, *keys: str) -> list[np.ndarray]:
    """Arrays from one archive of the layer that `deogen.build.genome` writes."""
    path = shipped("features") / "genome" / f"{name}.npz"
    with open_archive(path, FORMAT_VERSION, "install deogen again") as arrays:
        return [arrays[key] for key in keys]


class Block(NamedTuple):
    """Coding bases that are consecutive in the genome, in a transcript and in the protein.

    Offsets count coding bases from 0, and are those of the block's 5' end. Where the canonical
    protein lacks the exon, its offset is `NONE`.
    """

    start: int
    end: int
    flags: int
    locus: int  # one protein at one place: histone H4 has fourteen
    protein_offset: int
    transcript: int
    transcript_offset: int

    def offset_of(self, site: int) -> int:
        """How far the site lies from the 5' end; negative upstream of it."""
        return self.end - site if self.flags & REVERSE else site - self.start


def expected_steps(flags: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """How offsets change from block to block within a gene. Only the departures are stored."""
    return np.where(flags & REVERSE, -lengths, np.roll(lengths, 1))


class GenomeMap:
    """The coding exons of one assembly, as blocks in the order of the genome."""

    def __init__(self, assembly: str) -> None:
        steps, lengths, *columns, self._names, self.protein_of_locus, edges = shipped_arrays(
            assembly, "steps", "lengths", *Block._fields[2:], "names", "proteins", "untranslated"
        )
        self._untranslated = edges.cumsum().reshape(-1, 2).T.copy()  # first sites, and last ones
        expected = expected_steps(columns[0], lengths)
        columns[2::2] = [(departures + expected).cumsum() for departures in columns[2::2]]
        self._lengths = np.array(LENGTHS[assembly])
        self._starts = steps.cumsum()
        self._ends = self._starts + lengths - 1
        self._reach = np.maximum.accumulate(self._ends)
        self._loci, self._offsets = columns[1:3]
        # Memory views give Python's own integers, several times faster than arrays do.
        self._views = [array.data for array in (self._starts, self._ends, *columns)]

    def near_coding(
        self, chromosomes: np.ndarray | int, first: np.ndarray, last: np.ndarray
    ) -> NDArray[np.bool_]:
        """Which spans can touch a coding exon or its splice regions, or lie on no known contig.

        So does all mitochondrial DNA, whose RNA genes cause disease as often as its proteins do.
        """
        base = np.asarray(chromosomes, np.int64) << POSITION_BITS
        before = self._starts.searchsorted(base + last + SPLICE_REGION + 1, "right")
        reached = self._reach[before - 1] >= base + first - SPLICE_REGION - 1
        everywhere = (base == 0) | (np.asarray(chromosomes) == MITOCHONDRION)
        return ((before > 0) & reached) | everywhere | (last > self._lengths[chromosomes])

    def untranslated(
        self, chromosomes: np.ndarray | int, first: np.ndarray | int, last: np.ndarray | int
    ) -> NDArray[np.bool_]:
        """Which spans touch a MANE transcript before its start codon or after its stop.

        Where the exons end there is not known.
        """
        base, (starts, ends) = (
            np.asarray(chromosomes, np.int64) << POSITION_BITS,
            self._untranslated,
        )
        return starts.searchsorted(base + last, "right") > ends.searchsorted(base + first)

    def blocks_near(self, first: int, last: int) -> list[Block]:
        low, high = first - SPLICE_REGION, last + SPLICE_REGION
        rows = range(bisect_left(self._reach.data, low), bisect_right(self._views[0], high))
        return [self._block(row) for row in rows if self._views[1][row] >= low]

    def _block(self, row: int) -> Block:
        return Block._make([view[row] for view in self._views])

    def transcript_of(self, block: Block) -> str:
        return self._names[block.transcript].decode()

    def loci_of(self, protein: int) -> list[int]:
        return np.flatnonzero(self.protein_of_locus == protein).tolist()

    @cached_property
    def _by_locus(self) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        rows = np.flatnonzero(self._offsets != NONE)
        rows = rows[np.argsort(self._loci[rows], kind="stable")]
        return rows, self._loci[rows].searchsorted(np.arange(len(self.protein_of_locus) + 1))

    def blocks_of(self, locus: int) -> list[Block]:
        """Those that hold the canonical protein."""
        rows, bounds = self._by_locus
        return [self._block(row) for row in rows[bounds[locus] : bounds[locus + 1]].tolist()]


@cache
def genome_map(assembly: str) -> GenomeMap:
    return GenomeMap(assembly)


@lru_cache(maxsize=512)
def coding_sites(assembly: str, locus: int) -> NDArray[np.int64]:
    """The three sites of each codon: negative on the reverse strand, 0 if unknown."""
    blocks = genome_map(assembly).blocks_of(locus)
    bases = max((b.protein_offset + b.end - b.start + 1 for b in blocks), default=0)
    sites = np.zeros(bases + -bases % 3, np.int64)
    for block in blocks:
        first = -block.end if block.flags & REVERSE else block.start
        steps = np.arange(block.end - block.start + 1)
        sites[block.protein_offset + steps] = first + steps
    return sites.reshape(-1, 3)
