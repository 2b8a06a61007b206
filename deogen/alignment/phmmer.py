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

from deogen.alignment.alignment import Alignment
from deogen.alignment.supporting import MAX_EVALUE
from deogen.errors import UnusableFileError
from deogen.variants.fasta import read_fasta
from deogen.variants.residues import CODE_OF_BYTE, GAP, decode, encode

MAX_HITS = 5_000
MAX_LENGTH = 100_000  # HMMER's limit
MIN_DOMAIN_BITS = 10  # a hit's weaker stretches are often chance
BATCH_RESIDUES = 2_000_000
# HMMER's memory grows with query length x hit length, so longer queries are searched in pieces.
PIECE_LENGTH = 2_500

_AMINO = easel.Alphabet.amino()
_STANDARD_LETTERS = decode(CODE_OF_BYTE).encode()


class _Hit(NamedTuple):
    pvalue: float
    bits: float  # ranks the close hits, whose P-values all round to 0
    row: NDArray[np.uint8]


def search(query: str, databases: Sequence[Path], jobs: int = 1) -> Alignment:
    """The best `MAX_HITS` distinct sequences, other than the query, at E <= 0.1 over all databases.

    The files may be compressed, and are read in batches, so memory does not grow with their size.
    """
    codes = encode(query)
    pieces = np.array_split(codes, math.ceil(len(codes) / PIECE_LENGTH))
    builder, background = plan7.Builder(_AMINO), plan7.Background(_AMINO)
    profiles = [builder.build(_digital("query", decode(piece)), background)[0] for piece in pieces]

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


def _digital(name: str, letters: str) -> easel.DigitalSequence:
    return easel.TextSequence(name=name, sequence=letters).digitize(_AMINO)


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
    block = easel.DigitalSequenceBlock(
        _AMINO, (_digital(str(number), letters) for number, letters in enumerate(batch))
    )
    ends = np.cumsum([profile.M for profile in profiles])
    hits: dict[str, _Hit] = {}
    for profile, end in zip(profiles, ends, strict=True):
        for found in plan7.Pipeline(_AMINO, E=MAX_EVALUE).search_hmm(profile, block).reported:
            letters = batch[int(found.name)]
            earlier = hits.get(letters) or _Hit(1.0, 0.0, np.full(ends[-1], GAP, np.uint8))
            earlier.row[end - profile.M : end] = _row(found, profile.M)
            pvalue = min(earlier.pvalue, found.pvalue * len(profiles))
            hits[letters] = _Hit(pvalue, max(earlier.bits, found.score), earlier.row)
    return len(batch), hits


def _row(hit: plan7.Hit, length: int) -> NDArray[np.uint8]:
    """The hit's residue at each query position; where its domains overlap, the best one's."""
    row = np.full(length, GAP, np.uint8)
    for domain in sorted(hit.domains, key=lambda domain: domain.score):
        if domain.score >= min(MIN_DOMAIN_BITS, hit.best_domain.score):
            aligned = domain.alignment
            matched = encode(aligned.hmm_sequence) != GAP
            row[aligned.hmm_from - 1 : aligned.hmm_to] = encode(aligned.target_sequence)[matched]
    return row
