"""The two amino acids of a change: their skeletal formulas, and how unlike they are."""

import cmath
import math
from collections import Counter
from functools import cache
from typing import NamedTuple

import numpy as np
from markupsafe import Markup

from deogen.drawing import (
    INK,
    MUTED,
    WASH,
    Figure,
    box,
    element,
    joined,
    panel,
    shifted,
    text,
    value_text,
)
from deogen.variants.chemistry import BLOSUM62, CHARGE, HYDROPATHY, VOLUME
from deogen.variants.residues import AMINO_ACIDS, THREE_LETTER, UNKNOWN
from deogen.variants.substitution import Substitution

# A word is a bond between atoms with their PDB names; "=" is double. A bond to a new atom gives
# its direction in degrees. Rings run anticlockwise, so that their second lines fall inside.
_BACKBONE = "CA-N:210 CA-C:330 C=O:270 C-OXT:30"
_PHENYL = "CB-CG:150 CG=CD1:90 CD1-CE1:150 CE1=CZ:210 CZ-CE2:270 CE2=CD2:330 CD2-CG"
_RESIDUES = {
    "A": ("Alanine", "CA-CB:90"),
    "C": ("Cysteine", "CA-CB:90 CB-SG:150"),
    "D": ("Aspartic acid", "CA-CB:90 CB-CG:150 CG=OD1:90 CG-OD2:210"),
    "E": ("Glutamic acid", "CA-CB:90 CB-CG:150 CG-CD:90 CD=OE1:150 CD-OE2:30"),
    "F": ("Phenylalanine", f"CA-CB:90 {_PHENYL}"),
    "G": ("Glycine", ""),
    "H": ("Histidine", "CA-CB:90 CB-CG:150 CG-ND1:96 ND1=CE1:168 CE1-NE2:240 NE2-CD2:312 CD2=CG"),
    "I": ("Isoleucine", "CA-CB:90 CB-CG1:150 CB-CG2:30 CG1-CD1:90"),
    "K": ("Lysine", "CA-CB:90 CB-CG:150 CG-CD:90 CD-CE:150 CE-NZ:90"),
    "L": ("Leucine", "CA-CB:90 CB-CG:150 CG-CD1:90 CG-CD2:210"),
    "M": ("Methionine", "CA-CB:90 CB-CG:150 CG-SD:90 SD-CE:150"),
    "N": ("Asparagine", "CA-CB:90 CB-CG:150 CG=OD1:90 CG-ND2:210"),
    "P": ("Proline", "CA-CB:102 CB-CG:174 CG-CD:246 CD-N"),
    "Q": ("Glutamine", "CA-CB:90 CB-CG:150 CG-CD:90 CD=OE1:150 CD-NE2:30"),
    "R": ("Arginine", "CA-CB:90 CB-CG:150 CG-CD:90 CD-NE:150 NE-CZ:90 CZ=NH1:150 CZ-NH2:30"),
    "S": ("Serine", "CA-CB:90 CB-OG:150"),
    "T": ("Threonine", "CA-CB:90 CB-OG1:150 CB-CG2:30"),
    "V": ("Valine", "CA-CB:90 CB-CG1:150 CB-CG2:30"),
    "W": (
        "Tryptophan",
        "CA-CB:90 CB-CG:150 CG-CD2:96 CD2=CE2:168 CE2-NE1:240 NE1-CD1:312 CD1=CG "
        "CD2-CE3:48 CE3=CZ3:108 CZ3-CH2:168 CH2=CZ2:228 CZ2-CE2",
    ),
    "Y": ("Tyrosine", f"CA-CB:90 {_PHENYL} CZ-OH:150"),
}
_BACKBONE_ATOMS = {"N", "CA", "C", "O", "OXT"}
_BACKBONE_COLOUR = "#76828f"
_VALENCE = {"C": 4, "N": 3, "O": 2, "S": 2}
_BOND_LENGTH = 23
_LABEL_RADIUS = 7.5

_ROW = 36


class Bond(NamedTuple):
    start: str
    end: str
    order: int


class Molecule(NamedTuple):
    places: dict[str, complex]  # in pixels, with y downwards
    bonds: list[Bond]
    hydrogens: dict[str, int]


def residue_name(residue: str) -> str:
    return _RESIDUES[residue][0]


@cache
def molecule(residue: str) -> Molecule:
    places, bonds, used = {"CA": 0j}, [], Counter[str]()
    for word in f"{_BACKBONE} {_RESIDUES[residue][1]}".split():
        atoms, _, degrees = word.partition(":")
        start, end = atoms.replace("=", "-").split("-")
        order = 2 if "=" in atoms else 1
        if degrees:
            places[end] = places[start] + cmath.rect(_BOND_LENGTH, -math.radians(int(degrees)))
        bonds.append(Bond(start, end, order))
        used.update({start: order, end: order})
    return Molecule(places, bonds, {atom: _VALENCE[atom[0]] - used[atom] for atom in places})


def structures(change: Substitution) -> Figure:
    """The reference and the new amino acid, side by side."""
    pair = change.wild_type, change.mutant
    tallest = max(-place.imag for one in pair for place in molecule(one).places.values())
    backbone = round(max(tallest, 2 * _BOND_LENGTH)) + 14
    arrow = element("path", d="M-9 0H9M4-5l5 5-5 5", fill="none", stroke=_BACKBONE_COLOUR)
    parts = [panel(arrow, x="50%", y=backbone - 12)]
    for residue, x in zip(pair, ("22%", "78%"), strict=True):
        parts += [
            panel(_formula(residue), x=x, y=backbone),
            text(residue_name(residue), x, backbone + 62, "middle", fill=INK, font_weight=600),
            text(f"{THREE_LETTER[residue]}, {residue}", x, backbone + 78, "middle"),
        ]
    title = f"{residue_name(change.wild_type)} to {residue_name(change.mutant).lower()}"
    return Figure(title, joined(parts), backbone + 84, width=340)


@cache
def _formula(residue: str) -> Markup:
    shape = molecule(residue)
    return joined(
        [_bond(shape, bond) for bond in shape.bonds]
        + [_label(shape, atom) for atom in shape.places if atom[0] != "C"]
    )


def _colour(*atoms: str) -> str:
    return _BACKBONE_COLOUR if _BACKBONE_ATOMS.issuperset(atoms) else INK


def _neighbours(shape: Molecule, atom: str) -> list[complex]:
    others = [a if b == atom else b for a, b, _ in shape.bonds if atom in (a, b)]
    return [shape.places[other] for other in others]


def _bond(shape: Molecule, bond: Bond) -> Markup:
    start, end = shape.places[bond.start], shape.places[bond.end]
    along = (end - start) / abs(end - start)
    left = along * -1j
    start += along * _LABEL_RADIUS * (bond.start[0] != "C")
    end -= along * _LABEL_RADIUS * (bond.end[0] != "C")
    wedge = bond.end == "CB"
    if wedge:
        strokes = [[start, end + 2 * left, end - 2 * left, start]]
    elif bond.order == 1:
        strokes = [[start, end]]
    elif len(_neighbours(shape, bond.end)) == 1:
        strokes = [[start + side * left, end + side * left] for side in (2, -2)]
    else:
        strokes = [[start, end], [start + 4 * left + 3 * along, end + 4 * left - 3 * along]]
    colour = _colour(bond.start, bond.end)
    return element(
        "path",
        d="".join("M" + " ".join(f"{p.real:.1f} {p.imag:.1f}" for p in line) for line in strokes),
        fill=colour if wedge else "none",
        stroke=colour,
        stroke_width=1.3,
        stroke_linecap="round",
        stroke_linejoin="round",
    )


def _label(shape: Molecule, atom: str) -> Markup:
    place, count, colour = shape.places[atom], shape.hydrogens[atom], _colour(atom)
    x, y = place.real, place.imag + 4.3
    parts = [text(atom[0], x, y, "middle", fill=colour)]
    if count:
        leftwards = sum(other.real - x for other in _neighbours(shape, atom)) > 1
        hydrogen = x + (-9 - 5 * (count > 1) if leftwards else 9)
        parts.append(text("H", hydrogen, y, "middle", fill=colour))
        if count > 1:
            parts.append(text(str(count), hydrogen + 7, y + 3, "middle", fill=colour, font_size=8))
    return joined(parts)


class Difference(NamedTuple):
    name: str
    share: float  # of the greatest difference that there can be
    detail: str


def differences(change: Substitution) -> list[Difference]:
    before, after = AMINO_ACIDS.index(change.wild_type), AMINO_ACIDS.index(change.mutant)
    # BLOSUM62 runs from the lowest score of an unchanged residue down to the lowest of all.
    same, furthest = BLOSUM62.diagonal()[:UNKNOWN].min(), BLOSUM62.min()
    blosum = float(BLOSUM62[before, after])
    found = [Difference("BLOSUM62", float((same - blosum) / (same - furthest)), value_text(blosum))]
    for name, scale, unit in [
        ("Size", VOLUME, " Å³"),
        ("Hydrophobicity", HYDROPATHY, ""),
        ("Charge", CHARGE, ""),
    ]:
        share = float(abs(scale[before] - scale[after]) / np.ptp(scale))
        detail = f"{value_text(scale[before])} to {value_text(scale[after])}{unit}"
        found.append(Difference(name, share, detail))
    return found


def overall_difference(change: Substitution) -> float:
    """The mean of the four differences, from 0 to 1."""
    return float(np.mean([part.share for part in differences(change)]))


def difference(change: Substitution) -> Figure:
    rows = [
        shifted(
            0,
            row * _ROW,
            text(part.name, 0, 12, fill=INK),
            text(part.detail, 104, 12),
            text(f"{part.share:.0%}", "100%", 12, "end", fill=INK, font_weight=600),
            box(0, 1, 19, 5, WASH, rx=2.5),
            box(0, part.share, 19, 5, MUTED, rx=2.5),
        )
        for row, part in enumerate(differences(change))
    ]
    title = f"The amino acids differ by {overall_difference(change):.0%}"
    return Figure(title, joined(rows), len(rows) * _ROW - 8, width=340)
