"""Which codons of the genome encode a canonical protein, found without the genome's sequence."""

from collections.abc import Mapping, Sequence
from functools import cache
from itertools import permutations
from math import log
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from deogen.build.genome.annotation import Sites, stem
from deogen.variants.codons import codons_for
from deogen.variants.pairwise import map_positions
from deogen.variants.proteome import Protein

_MOST_ALLELES = 5  # more residues than this that differ from UniProt's mean other exons
_CLUSTER = 12  # and so do three differing residues within this many
_LEAST_EXON = 8  # codons; transcripts that differ in fewer disagree on a junction
_CLEAR_FIT = 10  # log-odds that a transcript's junctions suit the residues

# Exons tend to end in AG and begin with G: the step from the last base, the base, and its share.
_CONSENSUS = ((-1, "A", 0.63), (0, "G", 0.8), (1, "G", 0.5))

# Genes with mutually exclusive exons of one length, and the transcript of UniProt's isoform 1.
_CANONICAL_TRANSCRIPTS = {
    "NM_005691": "ABCC9",
    "NM_004300": "ACP1",
    "NM_001791": "CDC42",
    "NM_004408": "DNM1",
    "NM_001005360": "DNM2",
    "NM_000141": "FGFR2",
    "NM_002294": "LAMP2",
    "NM_000293": "PHKB",
    "NM_021007": "SCN2A",
    "NM_198056": "SCN5A",
    "NM_014191": "SCN8A",
    "NM_006758": "U2AF1",
}


class Track(NamedTuple):
    """A transcript with the site of each of its coding bases."""

    name: str
    sites: Sites
    mane: str = ""

    @property
    def codons(self) -> Sites:
        """Three sites for each residue; the stop is left out."""
        return self.sites[: (len(self.sites) - 1) // 3 * 3].reshape(-1, 3)


def find_codons(codons: Sites, among: Sites) -> NDArray[np.intp]:
    """The row of each codon among the others, or -1."""
    order = np.argsort(among[:, 0], kind="stable")
    rows = order[np.minimum(among[order, 0].searchsorted(codons[:, 0]), len(order) - 1)]
    return np.where(((among[rows] == codons) & (codons != 0)).all(axis=1), rows, -1)


def junction_fit(sequence: str, codons: Sites) -> float:
    """The log-odds that the residues beside these codons' introns are those of real junctions."""
    sites = codons.ravel()
    ends = np.flatnonzero((np.diff(sites) > 1) & (sites[1:] != 0) & (sites[:-1] != 0))
    return sum(
        _log_odds(sequence[(end + step) // 3], (end + step) % 3, base, share)
        for end in ends[ends > 0].tolist()
        for step, base, share in _CONSENSUS
    )


@cache
def _log_odds(residue: str, place: int, base: str, share: float) -> float:
    odds = [4 * share if c[place] == base else 4 * (1 - share) / 3 for c in codons_for(residue)]
    return log(sum(odds) / len(odds)) if odds else 0.0


class Placer:
    """Places one protein on the transcripts of its gene.

    A transcript as long as the protein is taken to encode it, unless a transcript of known
    sequence shows otherwise, or a rival's junctions suit the residues far better. Failing that,
    the known sequence is aligned with the protein; and failing that, two transcripts are joined.
    """

    def __init__(self, protein: Protein, tracks: Sequence[Track], sequences: Mapping[str, str]):
        self._protein, self._tracks = protein, tracks
        self._residues = np.frombuffer(protein.sequence.encode(), np.uint8)
        known = ((track, sequences.get(stem(track.name), "")) for track in tracks)
        self._known = [(t.codons, letters) for t, letters in known if len(letters) == len(t.codons)]

    def place(self, *, by_length: bool) -> tuple[Sites, NDArray[np.intp]]:
        """Each residue's codon, and the residues (from 0) for which the genome has another."""
        length = len(self._protein)
        as_long = [(t, t.codons) for t in self._tracks if by_length and len(t.codons) == length]
        if len({codons.tobytes() for _, codons in as_long}) > 1:
            fits = [junction_fit(self._protein.sequence, codons) for _, codons in as_long]
            # A poor fit alone proves nothing: leucine-rich repeats have one at every junction.
            if max(fits) > _CLEAR_FIT:
                as_long = [o for o, fit in zip(as_long, fits, strict=True) if fit > -_CLEAR_FIT]
        codons = self._best(as_long, 0, length)
        if not codons.any() and self._known:
            codons = self._filled(self._aligned())
        if not codons.any() and by_length:
            codons = self._best(self._joined(), 0, length)
        differing = np.flatnonzero(self._compare(codons, self._residues) < 0)
        for first, last in zip(differing, differing[2:], strict=False):
            if last - first < _CLUSTER:
                codons[first : last + 1] = 0
        codons[(codons == 0).any(axis=1)] = 0
        return codons, differing[codons[differing, 0] != 0]

    def _compare(self, codons: Sites, residues: NDArray[np.uint8]) -> NDArray[np.int8]:
        """1 where the codon is known to give the residue, -1 where it gives another, else 0."""
        verdicts = np.zeros(len(codons), np.int8)
        for known, letters in self._known:
            rows = find_codons(codons, known)
            agrees = np.frombuffer(letters.encode(), np.uint8)[rows] == residues
            verdicts = np.where(rows >= 0, np.where(agrees, 1, -1), verdicts).astype(np.int8)
        return verdicts

    def _best(self, options: list[tuple[Track, Sites]], start: int, end: int) -> Sites:
        """The codons of these residues, as far as the best supported options agree on them."""
        verdicts = [self._compare(codons, self._residues[start:end]) for _, codons in options]
        errors = [int((verdict < 0).sum()) for verdict in verdicts]
        limit = min(_MOST_ALLELES, min(errors, default=0) + 1)
        merits = [
            (stem(track.name) in _CANONICAL_TRANSCRIPTS, int(verdict.sum()), track.name[0] == "N")
            if wrong <= limit
            else ()
            for (track, _), verdict, wrong in zip(options, verdicts, errors, strict=True)
        ]
        best = [o for o, merit in zip(options, merits, strict=True) if merit == max(merits) != ()]
        if not best:
            return np.zeros((end - start, 3), np.int64)
        (first, codons), *rivals = best
        agreed = codons.copy()
        for _, rival in rivals:
            disputed = ((rival != codons) & (rival != 0)).any(axis=1)
            # Beside MANE, a rival counts if it swaps an exon, and not if it is as long by chance.
            is_swap = (find_codons(rival[disputed], codons) < 0).all()
            if not first.mane or (is_swap and disputed.sum() >= _LEAST_EXON):
                agreed[disputed] = 0
        return agreed

    def _aligned(self) -> Sites:
        maps = [map_positions(letters, self._protein.sequence) for _, letters in self._known]
        best = int(np.argmax([(places >= 0).sum() for places in maps]))
        codons, places = np.zeros((len(self._protein), 3), np.int64), maps[best]
        codons[places[places >= 0]] = self._known[best][0][places >= 0]
        return codons

    def _joined(self) -> list[tuple[Track, Sites]]:
        """The head of one transcript and the tail of another, if they meet in a codon and are as
        long as the protein. That can be chance, so the junctions have to suit the residues well.
        """
        distinct = {t.codons.tobytes(): t.codons for t in self._tracks if t.sites.all()}
        options = {}
        for head, tail in permutations(distinct.values(), 2):
            rows = find_codons(head, tail)
            fitting = (rows >= 0) & (np.arange(len(head)) + len(tail) - rows == len(self._protein))
            for index in np.flatnonzero(fitting & ~np.append(False, fitting[:-1])):
                codons = np.concatenate([head[:index], tail[rows[index] :]])
                options[codons.tobytes()] = codons
        fits = [(junction_fit(self._protein.sequence, c), c) for c in options.values()]
        if not any(fit > _CLEAR_FIT for fit, _ in fits):
            return []
        return [
            (Track("joined", codons.ravel()), codons) for fit, codons in fits if fit > -_CLEAR_FIT
        ]

    def _filled(self, codons: Sites) -> Sites:
        """A gap is filled from transcripts that have exactly as many codons between its ends."""
        edges = np.flatnonzero(np.diff(codons[:, 0] == 0, prepend=False, append=False))
        for start, end in edges.reshape(-1, 2).tolist() if codons.any() else ():
            options = []
            for track in self._tracks:
                own = track.codons
                before, after = find_codons(codons[[start - 1, end % len(codons)]], own)
                first = before + 1 if start else 0
                last = after if end < len(codons) else len(own)
                if (first > 0 or not start) and last - first == end - start:
                    options.append((track, own[first:last]))
            codons[start:end] = self._best(options, start, end)
        return codons


def completed(codons: Sites, tracks: Sequence[Track]) -> Sites:
    """The one transcript that has all of these codons and others for the gaps, if there is one."""
    placed = codons[:, 0] != 0
    as_long = (track.codons for track in tracks if len(track.codons) == len(codons))
    fitting = [own for own in as_long if (own[placed] == codons[placed]).all()]
    return fitting[0] if fitting and all((own == fitting[0]).all() for own in fitting) else codons


def with_stop(codons: Sites, tracks: Sequence[Track]) -> Sites:
    """The site of each coding base, and of the stop codon where it is known."""
    ends = (t.sites[t.codons.size :] for t in tracks if (t.codons[-1:] == codons[-1]).all())
    return np.concatenate([codons.ravel(), next(ends, np.zeros(0, np.int64))])
