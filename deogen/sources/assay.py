"""One mutational scan: where its target lies on a human protein, and the check of its rows."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from deogen.variants.pairwise import map_positions, offset_votes
from deogen.variants.proteome import Protein, human_proteome
from deogen.variants.residues import AMINO_ACIDS, UNKNOWN, decode, encode
from deogen.variants.substitution import Variants, change_texts

GROUPS = ("human", "yeast", "bacterial", "viral", "other")
# With shifted numbering about one reference residue in 15 still agrees by chance.
MAX_MISMATCHED = 0.1
_SINGLE = f"^(?P<wild_type>[{AMINO_ACIDS}])(?P<position>[0-9]{{1,6}})(?P<mutant>[{AMINO_ACIDS}])$"

# Below this, a construct may be a paralogue or a homologue from another species.
MIN_IDENTITY = 0.9
WORD = 12
UNMAPPED = 0


@dataclass(frozen=True)
class Assay:
    """The distinct single substitutions of one experiment, numbered along its own target."""

    name: str
    protein_name: str  # shared by the assays of one protein
    group: str  # one of GROUPS
    target: str
    protein: Protein | None = None  # the canonical human protein, if the target is one
    position: NDArray[np.int32] = field(default_factory=lambda: np.empty(0, np.int32))
    mutant: NDArray[np.uint8] = field(default_factory=lambda: np.empty(0, np.uint8))
    measured: NDArray[np.float64] = field(default_factory=lambda: np.empty(0))  # higher is fitter
    whole: bool = True  # these rows are all that the published assay holds
    left_out: Mapping[str, int] = field(default_factory=dict)  # rows of the file, by cause
    problem: str = ""  # why the assay has no rows
    screen: str = ""  # the experiment on hundreds of domains of which it is a part, if any

    def __len__(self) -> int:
        return len(self.measured)

    @property
    def names(self) -> list[str]:
        """What a user may call the assay or its protein, the most particular first."""
        human = [self.protein.accession, self.protein.entry_name] if self.protein else []
        return [self.name, self.protein_name, *human]

    @property
    def wild_type(self) -> NDArray[np.uint8]:
        return encode(self.target)[self.position - 1]

    @property
    def changes(self) -> list[str]:
        return change_texts(self.wild_type, self.position, self.mutant)

    @property
    def coverage(self) -> float:
        """The share of the target's possible substitutions that were measured."""
        return len(self) / (19 * len(self.target))

    @property
    def key(self) -> NDArray[np.int64]:
        """One number per row, ascending, for joins among rows of the same target."""
        return self.position.astype(np.int64) * UNKNOWN + self.mutant

    @cached_property
    def _canonical(self) -> NDArray[np.int32]:
        positions = (
            canonical_positions(self.target, self.protein.sequence) if self.protein else None
        )
        if positions is None:
            return np.full(len(self), UNMAPPED, np.int32)
        return positions[self.position - 1]

    @property
    def mapped(self) -> NDArray[np.bool_]:
        """Which rows are substitutions of the canonical human protein."""
        return self._canonical != UNMAPPED

    @property
    def variants(self) -> Variants:
        """The `mapped` rows, in canonical numbering."""
        positions = self._canonical[self.mapped]
        index = self.protein.index if self.protein else 0
        return Variants(
            np.full(len(positions), index, np.int32), positions, self.mutant[self.mapped]
        )

    def measuring(self, changes: pd.Series, fitness: np.ndarray, offset: int = 0) -> Self:
        """This assay with the rows of a file: changes such as `A123V`, and their fitness or NaN.

        Repeats, such as the codons of one substitution, are averaged.
        """
        single, wild_type, position, mutant = split_changes(changes)
        position, measured = position + offset, fitness[single]
        if problem := mismatch(self.target, wild_type, position, offset):
            return replace(self, problem=problem)
        agrees = fits(self.target, wild_type, position)
        kept = agrees & (wild_type != mutant) & np.isfinite(measured)
        keys, row = np.unique(position[kept] * UNKNOWN + mutant[kept], return_inverse=True)
        left_out = +Counter(
            {
                "not a single missense change": len(single) - int((wild_type != mutant).sum()),
                "wrong reference residue": int((~agrees & (wild_type != mutant)).sum()),
                "no score": int((agrees & (wild_type != mutant) & ~kept).sum()),
                "averaged with a repeat": len(row) - len(keys),
            }
        )
        if not len(keys):
            causes = ", ".join(f"{cause}: {count}" for cause, count in left_out.items())
            return replace(self, problem=f"no row is usable ({causes or 'the file has none'})")
        return replace(
            self,
            position=(keys // UNKNOWN).astype(np.int32),
            mutant=(keys % UNKNOWN).astype(np.uint8),
            measured=np.bincount(row, measured[kept]) / np.bincount(row),
            whole=self.whole and not left_out,
            left_out=dict(left_out),
        )


def split_changes(changes: pd.Series) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Which rows read like `A123V`, and the wild type, position and mutant of those rows."""
    parts = pc.extract_regex(pc.utf8_upper(pa.array(changes, pa.large_string())), _SINGLE)
    if isinstance(parts, pa.ChunkedArray):
        parts = parts.combine_chunks()
    wild_type, position, mutant = parts.drop_null().flatten()
    return (
        parts.is_valid().to_numpy(zero_copy_only=False),
        encode("".join(wild_type.to_pylist())),
        position.cast(pa.int64()).to_numpy(),
        encode("".join(mutant.to_pylist())),
    )


def fits(target: str, wild_type: np.ndarray, position: np.ndarray) -> NDArray[np.bool_]:
    """Whether `target` has each change's reference residue."""
    inside = (position >= 1) & (position <= len(target))
    return inside & (encode(target)[np.where(inside, position - 1, 0)] == wild_type)


def mismatch(target: str, wild_type: np.ndarray, position: np.ndarray, offset: int = 0) -> str:
    """Why changes cannot be numbered along `target`, if too many of them do not fit it."""
    wrong = np.count_nonzero(~fits(target, wild_type, position)) / max(len(position), 1)
    if wrong <= MAX_MISMATCHED:
        return ""
    residue_at = dict(zip(position.tolist(), decode(wild_type), strict=True))
    votes = offset_votes(((residue, at) for at, residue in residue_at.items()), target)
    fitting = [shift for shift in votes if votes[shift] >= (1 - MAX_MISMATCHED) * len(residue_at)]
    cause = f"{wrong:.0%} of its reference residues differ from the target sequence"
    if len(fitting) == 1:
        return f"shifted numbering: {cause}, and an offset of {fitting[0] + offset} would fit"
    return f"{cause}, and no one offset fits"


def plain_stem(path: Path) -> str:
    """The name of the assay that a file holds. Such names may have dots of their own."""
    return Path(path.name.removesuffix(".gz")).stem


@cache
def canonical_positions(target: str, canonical: str) -> NDArray[np.int32] | None:
    """The canonical position of each residue of `target`, or None if it is another protein.

    Tags, linkers and residues that differ from the canonical one are `UNMAPPED`.
    """
    if canonical.count(target) == 1:
        return np.arange(len(target), dtype=np.int32) + canonical.find(target) + 1
    indexes = map_positions(target, canonical)
    certain = np.flatnonzero(indexes >= 0)
    if not len(certain):
        return None
    # A construct has point differences where an isoform has splice junctions, so a residue also
    # maps if the certain stretches on either side of it agree on the shift.
    places, shifts = np.arange(len(target)), indexes[certain] - certain
    following = certain.searchsorted(places)
    before, after = shifts[np.maximum(following - 1, 0)], shifts.take(following, mode="clip")
    indexes = np.where(indexes >= 0, indexes, np.where(before == after, places + after, -1))
    placed = (indexes >= 0) & (indexes < len(canonical))
    same = placed & (encode(canonical).take(indexes, mode="clip") == encode(target))

    # Beyond the outermost stretches lie tags, where a residue agrees only by chance.
    first, last = certain[0], certain[-1]
    same[:first] &= _unbroken(same[:first][::-1])[::-1]
    same[last:] &= _unbroken(same[last:])
    span = np.flatnonzero(same)
    core = slice(span[0], span[-1] + 1)
    if same[core].sum() < MIN_IDENTITY * placed[core].sum() or 2 * len(span) < len(target):
        return None
    return np.where(same, indexes + 1, UNMAPPED).astype(np.int32)


def _unbroken(same: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """True until a difference is not followed by an agreement and, soon after, by another."""
    later = np.append(same, [False] * 3)
    resumed = later[1:-2] & (later[2:-1] | later[3:])
    return ~np.logical_or.accumulate(~same & ~resumed)


@cache
def protein_like(target: str) -> Protein | None:
    """The one human protein that shares most words with `target`; None if several or none do."""
    proteome = human_proteome()
    residues, hits = proteome.residues.tobytes(), Counter[int]()
    for start in range(0, len(target) - WORD + 1, max(WORD, len(target) // 30)):
        word, found, holders = target[start : start + WORD].encode(), -1, set()
        while (found := residues.find(word, found + 1)) >= 0:
            holders.add(int(proteome.offsets.searchsorted(found, "right")) - 1)
        hits.update(holders)
    leaders = hits.most_common(2)
    if not leaders or (len(leaders) == 2 and leaders[0][1] == leaders[1][1]):
        return None
    return proteome[leaders[0][0]]


def protein_holding(target: str) -> Protein | None:
    """The one human protein of which `target` is an exact stretch."""
    protein = protein_like(target)
    return protein if protein and target in protein.sequence else None
