"""The 3D view: a structure's backbone, coloured by each residue's mean score."""

from typing import NamedTuple

import numpy as np
from markupsafe import Markup

from deogen.drawing import UNSCORED, score_colours, score_text
from deogen.features.coordinates import CONTACT, Structure
from deogen.report.figures.sequence import colour_bar
from deogen.report.landscape import Landscape
from deogen.report.pages import render
from deogen.variants.residues import THREE_LETTER
from deogen.variants.substitution import Substitution

_ATOMS = ("N", "CA", "C", "O")  # as in `Structure.backbone`
_HIGHEST_NUMBER = 9999  # that the PDB format can give a residue


class StructureFile(NamedTuple):
    name: str
    structure: Structure


def structure_html(
    file: StructureFile, landscape: Landscape, change: Substitution | None
) -> Markup:
    structure, score = file.structure, landscape.measures["score"]
    positions = np.flatnonzero(structure.present) + 1
    first = int(positions[0])
    positions = positions[positions < first + _HIGHEST_NUMBER]
    numbers = {position: position - first + 1 for position in positions.tolist()}
    marked = change.position if change and change.position in numbers else None
    neighbours = (
        [at for at in structure.neighbours(marked).tolist() if at in numbers] if marked else []
    )
    colours = score_colours(np.nan_to_num(score.means), score.middle)

    def name(position: int) -> str:
        return f"{structure.sequence[position - 1]}{position}"

    def described(position: int) -> dict[str, str]:
        if np.isnan(mean := score.means[position - 1]):
            return {"name": name(position), "colour": UNSCORED, "words": "Not scored"}
        colour = "#" + colours[position - 1].tobytes().hex()
        return {"name": name(position), "colour": colour, "words": f"Mean score {score_text(mean)}"}

    scene = {
        "atoms": _as_pdb(structure, numbers),
        "residues": {number: described(position) for position, number in numbers.items()},
        "first": first,
        "marked": numbers[marked] if marked else None,
        "neighbours": [numbers[position] for position in neighbours],
    }
    # Only AlphaFold's files are known to keep a confidence where others keep a B-factor.
    predicted = marked and file.name.startswith("AF-")
    return render(
        "structure.html",
        scene=scene,
        file=file,
        change=change,
        key=colour_bar(score),
        neighbours=list(map(name, neighbours)),
        radius=CONTACT,
        confidence=structure.b_factor[marked - 1] if marked and predicted else None,
    )


def _as_pdb(structure: Structure, numbers: dict[int, int]) -> str:
    lines: list[str] = []
    for position, number in numbers.items():
        residue = THREE_LETTER.get(structure.sequence[position - 1], "UNK").upper()
        for atom, (x, y, z) in zip(_ATOMS, structure.backbone[position - 1].tolist(), strict=True):
            if not np.isnan(x):
                name = f"{len(lines) + 1:5}  {atom:3} {residue} A{number:4}"
                lines.append(f"ATOM  {name}    {x:8.2f}{y:8.2f}{z:8.2f}{atom[0]:>24}")
    return "\n".join(lines)
