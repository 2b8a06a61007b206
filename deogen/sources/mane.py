"""The coding sequences of MANE's transcripts, cut from its RNA by way of its GFF."""

import json
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from deogen import __version__
from deogen.errors import UnusableFileError
from deogen.io.archives import write_json
from deogen.io.files import READ_ERRORS, cache_folder, open_text
from deogen.sources.download import fetch
from deogen.variants.fasta import read_fasta

Span = tuple[int, int]  # inclusive, and negated on the minus strand so that it rises along the RNA


@dataclass
class _Transcript:
    exons: list[Span] = field(default_factory=list)
    coding: list[Span] = field(default_factory=list)

    def coding_sequence(self, rna: str) -> str:
        """Empty unless the RNA is the exons, apart from a poly(A) tail."""
        length = sum(last - first + 1 for first, last in self.exons)
        if len(rna) < length or rna[length:].strip("A"):
            return ""
        # Piece by piece, since a ribosomal frameshift skips or repeats bases of the RNA.
        return "".join(
            rna[self._bases_before(first) : self._bases_before(last) + 1]
            for first, last in sorted(self.coding)
        )

    def _bases_before(self, position: int) -> int:
        return sum(
            min(last + 1, position) - first for first, last in self.exons if first < position
        )


def coding_sequences() -> Mapping[str, str]:
    """By RefSeq accession with its version, stop codon included. Downloaded and parsed once."""
    rna, gff = fetch("mane-rna"), fetch("mane-gff")
    stamps = "-".join(f"{file.st_size}-{file.st_mtime_ns}" for file in (rna.stat(), gff.stat()))
    kept = cache_folder() / "parsed" / f"mane-{stamps}-{__version__}.json"
    with suppress(OSError, ValueError):
        return json.loads(kept.read_bytes())
    sequences = _parsed(rna, gff)
    with suppress(OSError):  # A cache that cannot be written costs only time.
        kept.parent.mkdir(parents=True, exist_ok=True)
        write_json(kept, sequences)
    return sequences


def _parsed(rna: Path, gff: Path) -> dict[str, str]:
    transcripts, sequences = _read_gff(gff), {}
    for header, letters in read_fasta(rna):
        name = header.partition(" ")[0]
        if name in transcripts and (coding := transcripts[name].coding_sequence(letters.upper())):
            sequences[name] = coding
    if not sequences:
        raise UnusableFileError(
            gff, f"does not fit {rna.name}; run `deogen data fetch --refresh mane-rna mane-gff`."
        )
    return sequences


def _read_gff(path: Path) -> dict[str, _Transcript]:
    """By the parent's ID less `rna-`. A second copy, as on Y, ends in `-2` and has no RNA."""
    transcripts: dict[str, _Transcript] = defaultdict(_Transcript)
    try:
        with open_text(path) as lines:
            for cells in (line.rstrip().split("\t") for line in lines):
                if len(cells) == 9 and cells[2] in ("exon", "CDS"):
                    parent = cells[8].partition("Parent=rna-")[2].partition(";")[0]
                    start, end, one = int(cells[3]), int(cells[4]), transcripts[parent]
                    spans = one.exons if cells[2] == "exon" else one.coding
                    spans.append((-end, -start) if cells[6] == "-" else (start, end))
    except (*READ_ERRORS, ValueError) as error:
        raise UnusableFileError(
            path, "is damaged; run `deogen data fetch --refresh mane-gff`."
        ) from error
    return transcripts
