"""Features of the folded protein: burial, secondary structure, and the neighbours in space.

The layer is stored as an atlas of two bytes a residue, which holds no contact list.
"""

from collections.abc import Callable, Mapping
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from deogen.features.atlas import STRUCTURE_FOLDER, Atlas
from deogen.features.coordinates import HELIX, STRAND, Structure
from deogen.features.feature import YES_OR_NO, Feature, Finding
from deogen.features.layers import Layer
from deogen.features.sites import REACH, Sites
from deogen.features.tracks import Block, Tracks, TrackSource
from deogen.io.files import shipped
from deogen.variants.chemistry import HYDROPATHY
from deogen.variants.proteome import Protein
from deogen.variants.residues import encode

LONG_RANGE = 6  # residues apart along the chain, at least
EXPOSED, BURIED = 12, 20  # contacts
# The atlas's tracks that are averaged over a residue's neighbours.
AVERAGED_IN_SPACE = ("rate", "nearest_change", "language_entropy")

# The states weigh so much that no code mixes them.
_STATES = dict.fromkeys(("placed", "assigned", "helix", "strand"), 100)
LAYER_BLOCKS = (
    Block(1, {**_STATES, "contacts": 1, "long_range": 1}),
    Block(1, dict.fromkeys((f"space_{name}" for name in (*AVERAGED_IN_SPACE, "hydropathy")), 1)),
)
TRACKS = [name for block in LAYER_BLOCKS for name in block.importance]


class Contacts(NamedTuple):
    """What is needed of a structure. The last two have an entry for each residue."""

    long_range: NDArray[np.integer]  # (contacts, 2) residues, counted from 0
    weight: float  # how many contacts each of those stands for
    number: NDArray[np.floating]  # all its contacts; NaN where the residue has no place
    secondary: NDArray[np.floating]  # NaN where it is not known

    @classmethod
    def of(cls, structure: Structure) -> "Contacts":
        pairs = structure.contacts()
        count = np.bincount(pairs.ravel(), minlength=len(structure.sequence))
        whole = np.isfinite(structure.backbone).all((1, 2))
        return cls(
            pairs[pairs[:, 1] - pairs[:, 0] >= LONG_RANGE],
            1,
            np.where(structure.present, count, np.nan),
            np.where(whole, structure.secondary(), np.nan),
        )


def structure_tracks(sequence: str, contacts: Contacts, tracks: Tracks) -> Tracks:
    """The layer's tracks, zero where a residue has no place. `tracks` are `AVERAGED_IN_SPACE`."""
    length, placed = len(sequence), ~np.isnan(contacts.number)
    residue, neighbour = np.vstack([contacts.long_range, contacts.long_range[:, ::-1]]).T
    long_range = np.bincount(residue, minlength=length) * contacts.weight
    beside = (np.arange(length)[:, None] + np.r_[-4:0, 1:5]).clip(0, length - 1)

    def in_space(values: np.ndarray) -> np.ndarray:
        # Together, the neighbours along the chain count as two: some residues have no others.
        total = np.bincount(residue, values[neighbour], length) * contacts.weight
        return (total + 2 * values[beside].mean(1)) / (long_range + 2)

    measured = {
        "placed": placed,
        "assigned": ~np.isnan(contacts.secondary),
        "helix": contacts.secondary == HELIX,
        "strand": contacts.secondary == STRAND,
        "contacts": contacts.number,
        "long_range": long_range,
        **{f"space_{name}": in_space(tracks[name].ravel()) for name in AVERAGED_IN_SPACE},
        "space_hydropathy": in_space(np.append(HYDROPATHY, 0)[encode(sequence)]),
    }
    return {name: np.where(placed, measured[name], 0).astype(np.float32) for name in TRACKS}


@cache
def shipped_structure() -> Atlas:
    return Atlas(shipped("features") / STRUCTURE_FOLDER)


STRUCTURE = Layer("structure", lambda: shipped_structure().fingerprint)


def stored_tracks(protein: Protein, layer: Atlas) -> Tracks:
    """One protein's tracks in a layer; no residue is placed if the layer lacks it."""
    if not layer.holds(np.array([protein.index]))[0]:
        return {name: np.zeros(len(protein), np.float32) for name in TRACKS}
    return {name: track.ravel() for name, track in layer.tracks_of(protein, TRACKS).items()}


def burial(protein: Protein, structure: Structure | None = None) -> NDArray[np.float32]:
    """For each residue, from 0 (exposed) to 1 (buried); NaN where it has no place.

    It comes from the count of contacts in `structure`, or else in AlphaFold's model.
    """
    if structure:
        count = Contacts.of(structure).number
    else:
        tracks = stored_tracks(protein, shipped_structure())
        count = np.where(tracks["placed"] > 0.5, tracks["contacts"], np.nan)
    return np.interp(count, [EXPOSED - 4, BURIED + 4], [0, 1]).astype(np.float32)


def _decoded(sites: Sites) -> Tracks:
    """Every feature's values, once for each run of variants at one position."""
    layer: TrackSource = sites.source.structure or shipped_structure()
    positions = sites.variants[sites.run_starts]
    held = layer.holds(positions.protein)
    inside = Sites(positions[held], layer, sites.domain_table)
    placed, assigned = inside.track("placed") > 0.5, inside.track("assigned") > 0.5
    window = range(1, REACH + 1)
    share_placed = np.maximum(inside.nearby("placed", *window), 0.5 / REACH)
    values = {name: inside.track(name) for name in TRACKS if name.startswith("space_")} | {
        "contacts": inside.track("contacts").round().clip(0),
        "long_range": inside.track("long_range").round().clip(0),
        "contacts_nearby": (inside.nearby("contacts", *window) / share_placed).clip(0),
        "helix": np.where(assigned, inside.track("helix") > 0.5, np.nan),
        "strand": np.where(assigned, inside.track("strand") > 0.5, np.nan),
    }
    table = np.full((len(values), len(positions)), np.nan, np.float32)
    table[:, held] = np.where(placed, list(values.values()), np.nan)
    return dict(zip(values, table, strict=True))


def _reader(name: str, low: float = -np.inf, high: float = np.inf) -> Callable[[Sites], np.ndarray]:
    return lambda sites: sites.by_variant(sites.once(_decoded)[name].clip(low, high))


def _is_packed(inputs: Mapping[str, float]) -> bool:
    return inputs["long_range"] > 2.5


def _feature(
    code: str,
    name: str,
    unit: str,
    meaning: str,
    compute: Callable[[Sites], np.ndarray],
    direction: int,
    *findings: Finding,
) -> Feature:
    return Feature(
        code,
        name,
        unit,
        meaning,
        compute,
        direction,
        under="" if code == "ST" else "ST",
        scope="position",
        missing="No structure says how this residue sits, so it counts as a typical one.",
        layers=(STRUCTURE,),
        findings=findings,
    )


FEATURES = (
    _feature(
        "ST",
        "Burial in the structure",
        "contacts",
        "How many residues lie within 10 angstroms in the structure; 20 or more means buried.",
        _reader("contacts"),
        1,
        Finding("The residue is buried in the structure.", 1, above=BURIED - 0.5),
        Finding("The residue is exposed, or in a flexible stretch.", -1, below=EXPOSED + 0.5),
    ),
    _feature(
        "long_range",
        "Long-range contacts",
        "contacts",
        "How many of those are at least six residues away along the chain.",
        _reader("long_range"),
        1,
        Finding("The residue packs against distant parts of the chain.", 1, above=9.5),
        Finding("The residue hardly touches other parts of the chain.", -1, below=2.5),
    ),
    _feature(
        "contacts_nearby",
        "Burial nearby",
        "contacts",
        "The mean burial of the eight residues on either side; it is low in disordered stretches.",
        _reader("contacts_nearby"),
        1,
        Finding("The surrounding stretch is tightly folded.", 1, above=18),
        Finding("The surrounding stretch appears to be unfolded.", -1, below=7),
    ),
    _feature(
        "helix",
        "In a helix",
        YES_OR_NO,
        "Whether the residue lies in a helix.",
        _reader("helix"),
        0,
        Finding("The residue lies in a helix.", 1, above=0.5),
    ),
    _feature(
        "strand",
        "In a strand",
        YES_OR_NO,
        "Whether the residue lies in a strand.",
        _reader("strand"),
        0,
        Finding("The residue lies in a strand.", 1, above=0.5),
    ),
    _feature(
        "space_rate",
        "Variability of neighbours in space",
        "log ratio",
        "How fast the residues around it in the structure evolve, against the protein's average.",
        _reader("space_rate"),
        -1,
        Finding("The residue's neighbours in the structure are conserved.", 1, below=-0.7),
        Finding(
            "The residue's neighbours in the structure evolve fast.",
            -1,
            above=0.2,
            given=_is_packed,
        ),
    ),
    _feature(
        "space_change",
        "Changeability of neighbours in space",
        "identity",
        "How close a homolog differs at the average one of those residues.",
        _reader("space_nearest_change", 0, 1),
        -1,
        Finding("Close homologs keep the residue's neighbours in the structure.", 1, below=0.4),
        Finding("Even close homologs change the residue's neighbours.", -1, above=0.75),
    ),
    _feature(
        "space_doubt",
        "Language model's doubt in space",
        "nats",
        "How unsure the language model is of those residues.",
        _reader("space_language_entropy", 0),
        -1,
        Finding(
            "A protein language model finds the residue's neighbours in space constrained.",
            1,
            below=0.45,
        ),
        Finding(
            "A protein language model finds the residue's neighbours in space variable.",
            -1,
            above=1.3,
        ),
    ),
    _feature(
        "space_hydropathy",
        "Hydropathy of neighbours in space",
        "Kyte-Doolittle",
        "How much those residues avoid water; it is high in a core or a membrane.",
        _reader("space_hydropathy"),
        0,
        Finding("The residue sits among hydrophobic residues.", 1, above=1, given=_is_packed),
    ),
)
