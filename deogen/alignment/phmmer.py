"""Searching FASTA databases for one protein's homologs, with HMMER's phmmer (Eddy 2011)."""

import heapq
import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from joblib import Parallel, delayed
from numpy.typing import NDArray
from pyhmmer import easel, plan7

from deogen.alignment.alignment import Alignment, blank_beyond_fragment
from deogen.alignment.provean import MAX_EVALUE
from deogen.errors import UnusableFileError
from deogen.variants.fasta import read_fasta
from deogen.variants.residues import CODE_OF_BYTE, GAP, decode, encode

MAX_HITS = 5_000
MAX_LENGTH = 100_000
MIN_DOMAIN_BITS = 10  # a hit's weaker stretches are often chance
BATCH_RESIDUES = 2_000_000
# HMMER's memory grows with query length x hit length, so long sequences are searched in pieces.
PIECE_LENGTH = 2_500

_AMINO = easel.Alphabet.amino()
_STANDARD_LETTERS = decode(CODE_OF_BYTE).encode()


class _Hit(NamedTuple):
    pvalue: float
    bits: float  # ranks the close hits, whose P-values all round to 0
    row: NDArray[np.uint8]


class _Match(NamedTuple):
    """A piece of the query found in a piece of a database sequence."""

    hit: plan7.Hit
    query_start: int
    hit_start: int


def search(query: str, databases: Sequence[Path], jobs: int = 1) -> Alignment:
    """The best `MAX_HITS` distinct sequences, other than the query, at E <= 0.1 over all databases.

    The files may be compressed, and are read in batches, so memory does not grow with their size.
    """
    codes = encode(query)
    pieces = _pieces(decode(codes))
    builder, background = plan7.Builder(_AMINO), plan7.Background(_AMINO)
    profiles = [builder.build(_digital("query", piece), background)[0] for _, piece in pieces]

    hits: dict[str, _Hit] = {}
    searched = 0
    tasks = (delayed(_search_batch)(profiles, batch) for batch in _batches(databases))
    for size, found in Parallel(jobs, backend="threading", return_as="generator")(tasks):
        searched += size
        found.pop(decode(codes), None)
        ranked = heapq.nsmallest(MAX_HITS, (hits | found).items(), key=_rank)
        hits = {letters: hit for letters, hit in ranked if hit.pvalue * searched <= MAX_EVALUE}
    return Alignment(
        codes,
        np.array([hit.row for hit in hits.values()], np.uint8).reshape(len(hits), len(codes)),
        tuple(encode(letters) for letters in hits),
        np.array([hit.pvalue * searched for hit in hits.values()]),
    )


def _rank(entry: tuple[str, _Hit]) -> tuple[float, float, str]:
    letters, hit = entry
    return hit.pvalue, -hit.bits, letters


def _pieces(letters: str) -> list[tuple[int, str]]:
    """Even pieces of at most `PIECE_LENGTH`, each with its start."""
    length = math.ceil(len(letters) / math.ceil(len(letters) / PIECE_LENGTH))
    return [(start, letters[start : start + length]) for start in range(0, len(letters), length)]


def _digital(name: str, letters: str) -> "easel.DigitalSequence[easel.AA]":
    return easel.TextSequence(name=name, sequence=letters).digitize(_AMINO)  # type: ignore[return-value]


def _batches(databases: Sequence[Path]) -> Iterator[list[str]]:
    batch, residues = [], 0
    for path in databases:
        for header, written in read_fasta(path):
            ungapped = (
                written.rstrip("*").encode("ascii", "replace").translate(_STANDARD_LETTERS, b"-.")
            )
            if len(ungapped) > MAX_LENGTH:
                problem = f"record {header[:40]!r} is too long for a protein (over {MAX_LENGTH:,})."
                raise UnusableFileError(path, problem)
            if ungapped:
                batch.append(ungapped.decode())
                residues += len(ungapped)
            if residues >= BATCH_RESIDUES:
                yield batch
                batch, residues = [], 0
    if batch:
        yield batch


def _search_batch(profiles: list[plan7.HMM], batch: list[str]) -> tuple[int, dict[str, _Hit]]:
    targets = [(letters, *piece) for letters in batch for piece in _pieces(letters)]
    block = easel.DigitalSequenceBlock(
        _AMINO, (_digital(str(number), piece) for number, (*_, piece) in enumerate(targets))
    )
    pipeline = plan7.Pipeline(_AMINO, E=MAX_EVALUE, Z=len(batch))
    matches: dict[str, list[_Match]] = {}
    length = 0
    for profile in profiles:
        for hit in pipeline.search_hmm(profile, block).reported:
            letters, start, _ = targets[int(hit.name)]
            matches.setdefault(letters, []).append(_Match(hit, length, start))
        pipeline.clear()
        length += profile.M
    hits = {}
    for letters, found in matches.items():
        best = max((match.hit for match in found), key=lambda hit: hit.score)
        tries = len(profiles) * len(_pieces(letters))
        hits[letters] = _Hit(best.pvalue * tries, best.score, _row(found, length, encode(letters)))
    return len(batch), hits


def _row(
    matches: list[_Match], query_length: int, sequence: NDArray[np.uint8]
) -> NDArray[np.uint8]:
    """The hit's residue at each query position. Better domains choose first, on both sides."""
    row = np.full(query_length, GAP, np.uint8)
    filled, used = np.zeros(query_length, bool), np.zeros(len(sequence), bool)
    domains = [(domain, match) for match in matches for domain in match.hit.domains]
    for domain, match in sorted(domains, key=lambda pair: -pair[0].score):
        if domain.score < MIN_DOMAIN_BITS and filled.any():
            break
        aligned = domain.alignment
        cells, matched = encode(aligned.target_sequence), encode(aligned.hmm_sequence) != GAP
        columns = match.query_start + np.arange(aligned.hmm_from - 1, aligned.hmm_to)
        places = match.hit_start + aligned.target_from - 2 + np.cumsum(cells != GAP)[matched]
        free = ~filled[columns] & ~used[places]
        row[columns[free]] = cells[matched][free]
        filled[columns[free]] = used[places[free]] = True
    if filled.any():
        (first, last), (before, up_to) = (np.flatnonzero(one)[[0, -1]] for one in (filled, used))
        blank_beyond_fragment(row, sequence, first - before, last + len(sequence) - up_to)
    return row
