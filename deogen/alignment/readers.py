"""A user's own alignment: A2M, A3M, Stockholm or aligned FASTA."""

import io
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np
from Bio import AlignIO
from Bio.SeqIO.FastaIO import SimpleFastaParser
from numpy.typing import NDArray

from deogen.alignment.alignment import Alignment, blank_beyond_fragment
from deogen.errors import UnusableFileError
from deogen.io.files import READ_ERRORS, open_text
from deogen.variants.pairwise import map_positions
from deogen.variants.residues import GAP, UNKNOWN, decode, encode

MIN_SHARED = 0.9
MIN_RESIDUES = 20

# HH-suite stores its annotation as records.
_ANNOTATION = re.compile(r"(ss|sa|aa)_(pred|conf|dssp)\b|Consensus\b|\S+_consensus\b")
_RANGE = re.compile(r"\S*/(\d+)-\d+(\s|$)")
_FOREIGN = re.compile(r"[^A-Za-z.*?-]")


class _Record(NamedTuple):
    name: str
    letters: str


def read_alignment(path: Path, query: str) -> Alignment:
    """The file's other rows, moved onto the positions of `query` and sorted best first.

    Positions that the file does not cover are `UNKNOWN` in every row.
    """
    records = _read_records(path)
    in_column = _column_masks(path, records)
    codes = [encode(record.letters) for record in records]
    sequences = [row[row != GAP] for row in codes]
    query_codes = encode(query)
    anchor, places = _find_query(path, records, sequences, decode(query_codes))

    place_of_letter = np.full(len(codes[anchor]), -1)
    place_of_letter[codes[anchor] != GAP] = places
    place_of_column = place_of_letter[in_column[anchor]]
    columns = np.flatnonzero(place_of_column >= 0)
    cells = np.array([row[mask][columns] for row, mask in zip(codes, in_column, strict=True)])
    rows = np.full((len(records), len(query)), UNKNOWN, np.uint8)
    rows[:, place_of_column[columns]] = cells

    homologs = np.count_nonzero(cells < UNKNOWN, axis=1) > 0
    homologs[anchor] = False
    if not homologs.any():
        raise UnusableFileError(path, "holds the protein but no homolog aligned with it.")
    for index in np.flatnonzero(homologs).tolist():
        first, last = place_of_column[columns[cells[index] != GAP][[0, -1]]].tolist()
        blank_beyond_fragment(rows[index], sequences[index], first, last + 1)
    alignment = Alignment(query_codes, rows, tuple(sequences), np.zeros(len(rows)))[homologs]
    return alignment[alignment.by_similarity()]


def _read_records(path: Path) -> list[_Record]:
    try:
        with open_text(path) as file:
            # MMseqs2 and ColabFold end an alignment with a null byte.
            text = file.read().rstrip("\0\n").lstrip().replace("\n\0", "\n")
        if text.startswith("# STOCKHOLM"):
            rows = AlignIO.read(io.StringIO(text), "stockholm")
            pairs = [(row.id, str(row.seq)) for row in rows]
        else:
            pairs = list(SimpleFastaParser(io.StringIO(text)))
    except (*READ_ERRORS, ValueError) as error:
        raise UnusableFileError(path, f"cannot be read as an alignment ({error}).") from error
    records = [
        _Record(name, "".join(letters.split()).replace("~", "-"))
        for name, letters in pairs
        if not _ANNOTATION.match(name)
    ]
    if not records:
        raise UnusableFileError(path, "is not an A2M, A3M, Stockholm or aligned FASTA file.")
    for name, letters in records:
        if foreign := _FOREIGN.search(letters):
            problem = f"record {name[:40]!r} holds {foreign[0]!r}, which is no residue or gap."
            raise UnusableFileError(path, problem)
    return records


def _column_masks(path: Path, records: list[_Record]) -> list[NDArray[np.bool_]]:
    """Which letters of each record stand in the alignment's columns.

    Lower case is an insertion only where rows differ in length, as in A3M. In rows of one length
    it has a column of its own, which counts if the query has a residue there.
    """
    lengths = [len(record.letters) for record in records]
    if len(set(lengths)) == 1:
        return [np.ones(lengths[0], bool)] * len(records)
    rows = (np.frombuffer(record.letters.encode(), np.uint8) for record in records)
    masks = [(row < ord("a")) & (row != ord(".")) for row in rows]
    widths = [np.count_nonzero(mask) for mask in masks]
    sizes = widths if any(widths) else lengths
    for record, size in zip(records, sizes, strict=True):
        if size != sizes[0]:
            raise UnusableFileError(
                path,
                f"record {record.name[:40]!r} has {size} columns and the first has {sizes[0]}, so "
                "the file is cut short or not aligned; give unaligned sequences with --homologs.",
            )
    return masks


def _find_query(
    path: Path, records: list[_Record], sequences: list[NDArray[np.uint8]], query: str
) -> tuple[int, NDArray[np.integer]]:
    """The row that stands for the query, and the query position of each of its residues, or -1."""
    texts = [decode(sequence) for sequence in sequences]
    exact = [row for row, text in enumerate(texts) if text in query or query in text]
    longest = sorted(exact, key=lambda row: -min(len(texts[row]), len(query)))[:1]
    placed = {row: _place(records[row].name, texts[row], query) for row in [0, *longest]}
    shared = {row: np.count_nonzero(places >= 0) for row, places in placed.items()}
    fitting = [
        row
        for row, count in shared.items()
        if count
        >= max(MIN_SHARED * min(len(texts[row]), len(query)), min(MIN_RESIDUES, len(query)))
    ]
    if not fitting:
        raise UnusableFileError(
            path,
            "no row is the protein, or a part of it that fits in just one place; put the protein "
            "first, and name a part with its range, as in >NAME/24-286.",
        )
    anchor = max(fitting, key=shared.__getitem__)
    return anchor, _bridge_substitutions(placed[anchor])


def _place(name: str, text: str, query: str) -> NDArray[np.integer]:
    stated = _RANGE.match(name)
    start = int(stated[1]) - 1 if stated else -1
    if start >= 0 and query.startswith(text, start):
        return start + np.arange(len(text))
    if text in query:
        repeated = query.find(text) != query.rfind(text)
        return np.full(len(text), -1) if repeated else query.find(text) + np.arange(len(text))
    if query in text:
        places = np.arange(len(text)) - text.find(query)
        return np.where((places >= 0) & (places < len(query)), places, -1)
    return map_positions(text, query)


def _bridge_substitutions(places: NDArray[np.integer]) -> NDArray[np.integer]:
    """Also place residues that differ from the query's but lie between placed ones, in step."""
    places = places.copy()
    placed = np.flatnonzero(places >= 0)
    steps = np.diff(placed)
    for gap in np.flatnonzero((steps > 1) & (steps == np.diff(places[placed]))):
        left, right = placed[gap], placed[gap + 1]
        places[left:right] = np.arange(places[left], places[right])
    return places
