"""A protein's coordinates from a PDB or mmCIF file, checked against its sequence."""

import codecs
from dataclasses import dataclass
from itertools import pairwise
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from deogen.errors import UnusableFileError
from deogen.io.files import READ_ERRORS, open_bytes
from deogen.variants.residues import AMINO_ACIDS

CONTACT = 10.0  # angstroms between alpha carbons
COIL, HELIX, STRAND = 0, 1, 2
MAX_BYTES = 500_000_000
MIN_IDENTITY = 0.95  # below this a chain may be a paralogue
MIN_RESIDUES = 20
MAX_INDEL = 3  # an unbroken chain that lacks or adds more residues is another isoform

_BACKBONE = ("N", "CA", "C", "O")
_BONDED = 4.3  # angstroms between successive alpha carbons, at most
_UNSEEN = "?"  # a residue for which the file's numbering leaves room


@dataclass(frozen=True)
class Structure:
    """One chain, with a row for each residue of the protein: row 0 is position 1.

    Attributes
    ----------
    chain : the chain's name in the file
    backbone : (length, 4, 3) coordinates of N, CA, C and O; NaN where the file has none
    numbers : each residue's number and insertion code in the file; empty where it is absent
    b_factor : of the alpha carbon, where AlphaFold keeps its confidence (pLDDT)
    """

    sequence: str
    chain: str
    backbone: NDArray[np.float64]
    numbers: list[str]
    b_factor: NDArray[np.float64]

    @property
    def alpha(self) -> NDArray[np.float64]:
        return self.backbone[:, 1]

    @property
    def present(self) -> NDArray[np.bool_]:
        return ~np.isnan(self.alpha[:, 0])

    def neighbours(self, position: int, radius: float = CONTACT) -> NDArray[np.intp]:
        """The other positions whose alpha carbon is within `radius` angstroms of this one's."""
        near = np.linalg.norm(self.alpha - self.alpha[position - 1], axis=1) < radius
        near[position - 1] = False
        return np.flatnonzero(near) + 1

    def contacts(self, radius: float = CONTACT) -> NDArray[np.intp]:
        """(contacts, 2) rows of the residues that are within `radius`, the earlier one first."""
        from scipy.spatial import KDTree

        rows = np.flatnonzero(self.present)
        return rows[KDTree(self.alpha[rows]).query_pairs(radius, output_type="ndarray")]

    def secondary(self) -> NDArray[np.uint8]:
        """`COIL`, `HELIX` or `STRAND`, by the rules of DSSP (Kabsch and Sander 1983).

        All its helices count as one state, and so do its strands and lone bridges.
        """
        length, near = len(self.sequence), self.contacts()
        bonds = self._hydrogen_bonds(np.vstack([near, near[:, ::-1]])) @ [length + 2, 1]

        def bond(acceptor: np.ndarray, donor: np.ndarray) -> NDArray[np.bool_]:
            return np.isin(acceptor * (length + 2) + donor, bonds)

        states, row = np.full(length, COIL, np.uint8), np.arange(length)
        i, j = near[near[:, 1] - near[:, 0] > 2].T
        parallel = bond(i - 1, j) & bond(j, i + 1) | bond(j - 1, i) & bond(i, j + 1)
        antiparallel = bond(i, j) & bond(j, i) | bond(i - 1, j + 1) & bond(j - 1, i + 1)
        for turn in (3, 4, 5):
            starts = row[bond(row - 1, row - 1 + turn) & bond(row, row + turn)]
            states[starts[:, None] + np.arange(turn)] = HELIX
        bridged = np.append(i[parallel | antiparallel], j[parallel | antiparallel])
        states[bridged[states[bridged] != HELIX]] = STRAND
        return states

    def _hydrogen_bonds(self, pairs: NDArray[np.intp]) -> NDArray[np.intp]:
        """Those pairs in which the first residue's C=O accepts the second's N-H."""
        nitrogen, _, carbon, oxygen = self.backbone.swapaxes(0, 1)
        acceptor, donor = pairs.T
        with np.errstate(divide="ignore", invalid="ignore"):
            carbonyl = np.vstack([np.full(3, np.nan), (carbon - oxygen)[:-1]])
            hydrogen = nitrogen + carbonyl / np.linalg.norm(carbonyl, axis=1, keepdims=True)
            hydrogen[np.array(list(self.sequence)) == "P"] = np.nan

            def pull(accepting: np.ndarray, donating: np.ndarray) -> np.ndarray:
                return 1 / np.linalg.norm(accepting[acceptor] - donating[donor], axis=1)

            attraction = pull(oxygen, hydrogen) + pull(carbon, nitrogen)
            energy = 27.888 * (pull(oxygen, nitrogen) + pull(carbon, hydrogen) - attraction)
        return pairs[(energy < -0.5) & (donor != acceptor + 1)]  # kcal/mol


def read_structure(path: str | PathLike[str], sequence: str) -> Structure:
    """The chain of a PDB or mmCIF file that covers most of this protein.

    Residues are placed by their sequence, whatever their numbers. Tags, missing loops and a few
    substitutions are allowed for; another protein or isoform is an `UnusableFileError`.
    """
    try:
        with open_bytes(Path(path)) as file:
            return parse_structure(file.read(MAX_BYTES + 1), sequence, path)
    except READ_ERRORS as error:
        raise UnusableFileError(path, f"cannot be read ({error}).") from error


def parse_structure(content: bytes, sequence: str, name: str | PathLike[str]) -> Structure:
    """As `read_structure`, for the content of the file called `name`."""
    chains = _chains(content, name, len(sequence))
    placements = {letters: _place(letters, sequence) for letters in {c.letters for c in chains}}
    chain = max(chains, key=lambda one: placements[one.letters].merit)
    placed = placements[chain.letters]
    if problem := _mismatch(chain, placed, len(sequence)):
        raise UnusableFileError(name, f"{problem}: give a structure of this very sequence.")

    backbone, b_factor = np.full((len(sequence), 4, 3), np.nan), np.full(len(sequence), np.nan)
    numbers = [""] * len(sequence)
    for index, row in placed.pairs:
        residue = chain.residues[index]
        numbers[row], b_factor[row] = str(residue.seqid), _alpha(residue).b_iso
        for column, atom_name in enumerate(_BACKBONE):
            if atom := residue.find_atom(atom_name, "*"):
                backbone[row, column] = atom.pos.tolist()
    backbone[~np.isfinite(backbone).all(2)] = np.nan
    return Structure(sequence, chain.name, backbone, numbers, b_factor)


class _Chain(NamedTuple):
    name: str
    letters: str
    residues: list[Any]  # gemmi's, one for each letter; None for an unseen one


class _Placement(NamedTuple):
    pairs: list[tuple[int, int]]  # each placed residue's index in the chain, and in the protein
    identical: int
    complete: bool  # it leaves out no more of the chain, or of the protein, than a fusion would

    @property
    def merit(self) -> tuple[bool, int]:
        return self.complete and self.identical >= MIN_IDENTITY * len(self.pairs), self.identical


def _alpha(residue: Any) -> Any:
    return residue.find_atom("CA", "*")


def _bonded(first: Any, second: Any) -> bool:
    return _alpha(first).pos.dist(_alpha(second).pos) < _BONDED


def _chains(content: bytes, name: str | PathLike[str], longest_gap: int) -> list[_Chain]:
    """The protein chains of the file's first model."""
    import gemmi

    if len(content) > MAX_BYTES:
        raise UnusableFileError(name, f"is over {MAX_BYTES // 10**6} MB: save the one chain.")
    try:
        unmarked = content.removeprefix(codecs.BOM_UTF8)
        models = gemmi.read_structure_string(unmarked, format=gemmi.CoorFormat.Detect)
    except (RuntimeError, ValueError, IndexError) as error:
        detail = " ".join(str(error).split())[:120]
        raise UnusableFileError(name, f"is not a whole PDB or mmCIF file ({detail}).") from error
    chains = []
    for chain in models[0] if len(models) else ():
        letters: list[str] = []
        residues: list[Any] = []
        for residue in chain.first_conformer():
            if residue.name == "CA" or not _alpha(residue):  # the first is calcium
                continue
            if residues and not _bonded(residues[-1], residue):
                skipped = (residue.seqid.num or 0) - (residues[-1].seqid.num or 0) - 1
                if 0 < skipped < longest_gap:
                    letters += _UNSEEN * skipped
                    residues += [None] * skipped
            known = gemmi.find_tabulated_residue(residue.name)
            letter = known.one_letter_code.upper() if known else "X"
            letters.append(letter if letter in AMINO_ACIDS else "X")
            residues.append(residue)
        if residues:
            chains.append(_Chain(chain.name, "".join(letters), residues))
    if not chains:
        raise UnusableFileError(name, "holds no protein atoms: give a PDB or mmCIF file.")
    return chains


def _place(letters: str, sequence: str) -> _Placement:
    if (start := sequence.find(letters)) >= 0:
        pairs = [(index, start + index) for index in range(len(letters))]
    else:
        pairs = [
            (index, row) for index, row in _aligned(letters, sequence) if letters[index] != _UNSEEN
        ]
    seen = len(letters) - letters.count(_UNSEEN)
    enough = max(min(seen, len(sequence)) / 3, min(MIN_RESIDUES, len(sequence)))
    identical = sum(letters[index] == sequence[row] for index, row in pairs)
    return _Placement(pairs, identical, len(pairs) >= enough)


def _aligned(letters: str, sequence: str) -> list[tuple[int, int]]:
    from Bio.Align import PairwiseAligner
    from Bio.Align.substitution_matrices import Array

    alphabet = "".join(sorted({_UNSEEN, *letters, *sequence}))
    scores = np.where(np.eye(len(alphabet)), 2.0, -1.0)
    scores[alphabet.index(_UNSEEN)] = scores[:, alphabet.index(_UNSEEN)] = 0
    aligner = PairwiseAligner(mode="local", open_gap_score=-12, extend_gap_score=-0.05)
    aligner.substitution_matrix = Array(alphabet, 2, scores)
    best = next(iter(aligner.align(letters, sequence)), None)
    return [] if best is None else [(i, j) for i, j in best.indices.T.tolist() if min(i, j) >= 0]


def _mismatch(chain: _Chain, placed: _Placement, length: int) -> str:
    if not placed.merit[0]:
        seen = len(chain.letters) - chain.letters.count(_UNSEEN)
        return (
            f"is of another protein, as its closest chain ({chain.name}) agrees with this one at "
            f"only {placed.identical:,} of its {seen:,} residues"
        )
    for (index, row), (next_index, next_row) in pairwise(placed.pairs):
        added = (next_index - index) - (next_row - row)
        between = chain.residues[index : next_index + 1]
        if (
            abs(added) > MAX_INDEL
            and None not in between
            and all(map(_bonded, between, between[1:]))
        ):
            change = f"has {added} more" if added > 0 else f"lacks {-added}"
            return (
                f"is of another isoform or an engineered form, as chain {chain.name} {change} "
                f"residues after position {row + 1} of the protein's {length:,}"
            )
    return ""
