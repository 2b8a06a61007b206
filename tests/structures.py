"""Structures of ideal geometry, written as files."""

import gemmi
import numpy as np

from deogen.variants.residues import THREE_LETTER

ALPHA_HELIX, EXTENDED = (-57, -47), (-130, 135)  # phi and psi


def _next_atom(a, b, c, length, angle, torsion):
    angle, torsion = np.radians([angle, torsion])
    along = (c - b) / np.linalg.norm(c - b)
    normal = np.cross(b - a, along)
    normal /= np.linalg.norm(normal)
    across = np.cos(torsion) * np.cross(normal, along) + np.sin(torsion) * normal
    return c + length * (np.sin(angle) * across - np.cos(angle) * along)


def backbone(torsions):
    """(residues, 4, 3) coordinates of N, CA, C and O, with Engh and Huber's bonds and angles."""
    n, ca, c = np.array([[0, 0, 0], [1.458, 0, 0], [2.009, 1.422, 0]])
    residues = []
    for (_, psi), (next_phi, _) in zip(torsions, [*torsions[1:], EXTENDED], strict=True):
        residues.append([n, ca, c, _next_atom(n, ca, c, 1.231, 120.8, psi + 180)])
        n = _next_atom(n, ca, c, 1.329, 116.2, psi)
        ca = _next_atom(ca, c, n, 1.458, 121.7, 180)
        c = _next_atom(c, n, ca, 1.525, 111.2, next_phi)
    return np.array(residues)


def chain(sequence, name="A", *, torsions=None, first=1, without=()):
    """A helix, unless told otherwise. Residues whose indexes are in `without` are unseen."""
    made = gemmi.Chain(name)
    for index, atoms in enumerate(backbone(torsions or [ALPHA_HELIX] * len(sequence))):
        if index not in without:
            residue = gemmi.Residue()
            residue.name = THREE_LETTER.get(sequence[index], "UNK").upper()
            residue.seqid, residue.het_flag = gemmi.SeqId(first + index, " "), "A"
            for atom_name, place in zip(("N", "CA", "C", "O"), atoms, strict=True):
                atom = gemmi.Atom()
                atom.name, atom.element = atom_name, gemmi.Element(atom_name[0])
                atom.pos, atom.b_iso = gemmi.Position(*place), 90
                residue.add_atom(atom)
            made.add_residue(residue)
    return made


def text(*chains, cif=False):
    structure, model = gemmi.Structure(), gemmi.Model(1)
    for one in chains:
        model.add_chain(one)
    structure.add_model(model)
    structure.setup_entities()
    return structure.make_mmcif_document().as_string() if cif else structure.make_pdb_string()


def written(path, *chains):
    path.write_text(text(*chains, cif=path.suffix == ".cif"))
    return path
