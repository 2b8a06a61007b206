"""What another predictor was trained on, widened to homology clusters."""

import re
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from deogen.errors import UnusableFileError
from deogen.features.atlas import shipped_atlas
from deogen.sources.assay import Assay
from deogen.variants.identifiers import products
from deogen.variants.notation import is_nucleotide_level, parse_variant, split_names
from deogen.variants.readers import headers
from deogen.variants.readers.lines import read_lines
from deogen.variants.readers.tables import is_typed, plain_name, read_table
from deogen.variants.transcripts import editions

_NAMING = {*headers.PROTEIN, *headers.TRANSCRIPT, "targetid", "name", "assay", "dmsid"}
# An assay or another species' protein; a run of 25 letters is a sequence.
_NAME = re.compile(r"(?![A-Z]{25})[A-Z][\w.:+() -]*", re.IGNORECASE)


class TrainingSet:
    """A list of proteins, assays or variants, or a table with a column of any of them.

    An ambiguous name counts for every protein that it may mean: a leak is the worse error.
    """

    def __init__(self, path: Path) -> None:
        self._names, proteins, unknown = set[str](), set[int](), list[str]()
        for cells in (entries := _entries(path)):
            self._names.update(cell.upper() for cell in cells)
            if found := [index for cell in cells for index in _proteins(cell)]:
                proteins.update(found)
            else:
                unknown.append(cells[0])
        if not entries:
            raise UnusableFileError(path, "names no protein, assay or variant.")
        nameless = [text for text in unknown if not _may_name_assay(text)]
        if 2 * len(nameless) >= len(entries):
            raise UnusableFileError(
                path,
                f"does not say which proteins entries such as {nameless[0][:40]!r} lie in, so they "
                "could not be kept apart; list the genes, or give them in a column called 'gene'.",
            )
        self._clusters = shipped_atlas().clusters[sorted(proteins)]
        self.note = f"Human proteins that {path.name} names as training data: {len(proteins):,}"
        if unknown:
            self.note += (
                f"; {len(unknown):,} other entries, such as {unknown[0][:40]!r}, count only for "
                "an assay of that name and keep no human protein apart"
            )
        self.note += "."

    def has_cluster(self, proteins: NDArray[np.int32]) -> NDArray[np.bool_]:
        return np.isin(shipped_atlas().clusters[proteins], self._clusters)

    def names(self, assay: Assay) -> bool:
        return any(name.upper() in self._names for name in assay.names)


def _entries(path: Path) -> list[tuple[str, ...]]:
    """Each distinct row's cells that may name a protein."""
    lines = [] if is_typed(path) else [line.strip() for line in read_lines(path)]
    rows = [_words(line.replace('"', "")) for line in lines if line[:1] not in "#"]
    if is_typed(path) or any(_NAMING.intersection(map(plain_name, row)) for row in rows[:100]):
        table = read_table(path)
        naming = [name for name in table if plain_name(name) in _NAMING | {*headers.CHANGE}]
        rows = (
            table[naming].to_numpy().tolist()
            if naming
            else [list(table), *table.to_numpy().tolist()]
        )
    cells = (tuple(filter(None, row)) for row in rows)
    return list(dict.fromkeys(filter(None, cells)))


def _words(line: str) -> list[str]:
    # A genomic record stays whole: its fields would pass for old gene symbols, as T does for TBXT.
    return [line] if is_nucleotide_level(line) else re.split(r"[\s,;]+", line)


def _may_name_assay(text: str) -> bool:
    return bool(_NAME.fullmatch(text)) and not (is_nucleotide_level(text) or split_names(text)[1])


def _proteins(cell: str) -> list[int]:
    if is_nucleotide_level(cell):
        return []
    alone, variant = parse_variant("", cell), parse_variant(cell)
    # ProteinGym starts the name of an assay with its protein's entry name.
    names = alone.protein, variant.protein, "_".join(cell.split("_")[:2]), *re.split("[|;]", cell)
    found = [protein for name in filter(None, names) for protein in products(name)[0]]
    for transcript in filter(None, (alone.transcript, variant.transcript)):
        found += [edition.protein for edition in editions(transcript, "", 0)]
    return [protein.index for protein in found]
