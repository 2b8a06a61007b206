"""Deep mutational scans in ProteinGym's layout: an index, and one CSV file per assay."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from deogen.errors import UnusableFileError
from deogen.sources.numbers import NotNumbersError, numbers
from deogen.sources.targets import UNMAPPED, canonical_positions, protein_holding, protein_like
from deogen.variants.proteome import Protein, human_proteome
from deogen.variants.readers.tables import find_column, read_table
from deogen.variants.residues import AMINO_ACIDS, UNKNOWN, decode, encode
from deogen.variants.substitution import Variants

GROUPS = ("human", "yeast", "bacterial", "viral", "other")
# With shifted numbering about one reference residue in 15 still agrees by chance.
MAX_MISMATCHED = 0.1
_SINGLE = f"^(?P<wild_type>[{AMINO_ACIDS}])(?P<position>[0-9]{{1,6}})(?P<mutant>[{AMINO_ACIDS}])$"
_GROUP_OF_TAXON = {group: group for group in GROUPS} | {
    "homo sapiens": "human",
    "prokaryote": "bacterial",
    "virus": "viral",
}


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
        rows = zip(decode(self.wild_type), self.position.tolist(), decode(self.mutant), strict=True)
        return [f"{wild_type}{position}{mutant}" for wild_type, position, mutant in rows]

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
    codes, first = encode(target), np.unique(position, return_index=True)[1]
    shifts = np.concatenate(
        [np.flatnonzero(codes == wild_type[row]) + 1 - position[row] for row in first]
    )
    values, votes = np.unique(shifts, return_counts=True)
    fitting = values[votes >= (1 - MAX_MISMATCHED) * len(first)]
    cause = f"{wrong:.0%} of its reference residues differ from the target sequence"
    if len(fitting) == 1:
        return f"shifted numbering: {cause}, and an offset of {fitting[0] + offset} would fit"
    return f"{cause}, and no one offset fits"


def read_scans(
    index: Path, folder: Path | None = None, *, names: Collection[str] | None = None
) -> list[Assay]:
    """Read the assays that an index lists, or those of them in `names`.

    Their files are sought in `folder`, or else beside the index and in its `assays` and
    `DMS_ProteinGym_substitutions` folders. An assay that is absent, damaged or wrongly numbered
    comes back with no rows and its `problem`.
    """
    table = read_table(index)

    def column(*spellings: str, required: bool = False) -> list[str]:
        if found := find_column(table, spellings):
            return table[found].tolist()
        if required:
            raise UnusableFileError(index, f"has no {spellings[0]} column, as an assay index must.")
        return [""] * len(table)

    rows = list(
        zip(
            column("DMS_id", required=True),
            column("target_seq", required=True),
            column("UniProt_ID", "entry_name"),
            column("uniprot_accession"),
            column("taxon"),
            column("source_organism", "organism"),
            column("includes_multiple_mutants", "has_multiple_mutants"),
            strict=True,
        )
    )
    listed = Counter(row[0] for row in rows)
    if repeated := [name for name, count in listed.items() if count > 1]:
        raise UnusableFileError(index, f"lists the assay {repeated[0]} more than once.")
    if unknown := [name for name in names or () if name not in listed]:
        raise UnusableFileError(index, f"lists no assay called {unknown[0]}.")

    beside = [index.parent / name for name in ("assays", "DMS_ProteinGym_substitutions", "")]
    assays = []
    for name, target, entry, accession, taxon, organism, multiple in rows:
        if names is None or name in names:
            target = target.upper().removesuffix("*")
            group = _group(taxon, organism, entry or name, accession, target)
            protein = _human_protein(target, accession, entry) if group == "human" else None
            protein_name = (protein and (protein.gene or protein.accession)) or entry or name
            whole = multiple.lower() != "true"
            assay = Assay(name, protein_name, group, target, protein, whole=whole)
            assays.append(_with_rows(assay, [folder] if folder else beside))
    if not any(map(len, assays)):
        first = f" ({assays[0].name}: {assays[0].problem})" if assays else ""
        raise UnusableFileError(index, f"lists no assay that can be read{first}.")
    return assays


def plain_stem(path: Path) -> str:
    """The name of the assay that a file holds. Such names may have dots of their own."""
    return Path(path.name.removesuffix(".gz")).stem


def _group(taxon: str, organism: str, entry: str, accession: str, target: str) -> str:
    if "_YEAST" in entry or organism.startswith("Saccharomyces"):
        return "yeast"
    if taxon.lower() in _GROUP_OF_TAXON:
        return _GROUP_OF_TAXON[taxon.lower()]
    is_human = (
        "_HUMAN" in entry
        or organism.startswith("Homo sapiens")
        or accession in human_proteome().index_of
        or (not (taxon or organism) and protein_holding(target))
    )
    return "human" if is_human else "other"


def _human_protein(target: str, accession: str, entry: str) -> Protein | None:
    proteome = human_proteome()
    if accession in proteome.index_of:
        protein: Protein | None = proteome[accession]
    elif entry in proteome.entry_names:
        protein = proteome[proteome.entry_names.index(entry)]
    else:
        # ProteinGym names some constructs by an unreviewed or a retired entry.
        protein = protein_like(target)
    if protein and target and canonical_positions(target, protein.sequence) is not None:
        return protein
    return None


def _with_rows(assay: Assay, folders: list[Path]) -> Assay:
    if not assay.target:
        return replace(assay, problem="the index gives no target sequence")
    paths = [folder / f"{assay.name}{end}" for folder in folders for end in (".csv", ".csv.gz")]
    path = next((path for path in paths if path.is_file()), None)
    if path is None:
        return replace(assay, problem=f"there is no file {paths[0].name}")
    try:
        table = read_table(path)
    except UnusableFileError as error:
        return replace(assay, problem=f"{path.name} {error.problem.rstrip('.')}")
    changes, scores = find_column(table, ["mutant"]), find_column(table, ["DMS_score"])
    if not changes or not scores:
        return replace(assay, problem=f"{path.name} lacks the column mutant or DMS_score")
    try:
        return assay.measuring(table[changes], numbers(table[scores]))
    except NotNumbersError as error:
        return replace(assay, problem=f"{path.name} {error}")
