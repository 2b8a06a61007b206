"""Building the structure layer, from AlphaFold's files or from a table of their contacts."""

import gzip
import io
import re
import sys
import tarfile
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from deogen.build.quantisation import pack
from deogen.errors import UnusableFileError
from deogen.features.atlas import STRUCTURE_FOLDER, base_atlas
from deogen.features.coordinates import COIL, HELIX, MAX_BYTES, STRAND, parse_structure
from deogen.features.structure import (
    AVERAGED_IN_SPACE,
    LAYER_BLOCKS,
    TRACKS,
    Contacts,
    structure_tracks,
)
from deogen.features.tracks import Tracks
from deogen.io.files import READ_ERRORS, checksum, open_bytes
from deogen.variants.errors import listed
from deogen.variants.proteome import Protein, human_proteome

# AlphaFold DB cuts a long protein into fragments of 1,400 residues, one every 200.
FRAGMENT_STEP = 200
_ENDING = re.compile(r"\.(?:pdb|cif)(?:\.gz)?$")
_FILE_NAME = re.compile(
    r"(?:AF-)?(?P<accession>[A-Z0-9]{6,10})(?:-F(?P<fragment>\d+)-model_v\d+)?" + _ENDING.pattern
)
# The table was recovered from random walks. Beside 29 of AlphaFold's own models it lacks 4% of the
# long-range contacts, and 5.5% of a residue's contacts beyond the first five.
_RECALL, _ALWAYS_FOUND, _MISSED = 0.96, 5, 0.055
_STATE_OF_DSSP = np.full(256, COIL, np.uint8)
_STATE_OF_DSSP[list(b"HGI")], _STATE_OF_DSSP[list(b"EB")] = HELIX, STRAND
# Unplaced; placed, of unknown secondary structure; coil; helix; strand.
_STATES = dict.fromkeys(TRACKS, np.zeros(5)) | {
    "placed": np.array([0, 1, 1, 1, 1]),
    "assigned": np.array([0, 0, 1, 1, 1]),
    "helix": np.array([0, 0, 0, 1, 0]),
    "strand": np.array([0, 0, 0, 0, 1]),
    "contacts": np.array([0, 10, 10, 10, 10]),
}


def build_structure_layer(
    folder: Path,
    structures: Path,
    *,
    secondary: Path | None = None,
    proteins: list[Protein] | None = None,
) -> None:
    """Write the layer of those `proteins` that have a structure, inside the atlas `folder`.

    The neighbours' conservation comes from that atlas, or from the shipped one if it has none.

    `structures` is a folder, tar or zip archive of AlphaFold's files, or a table of contacts
    (.npz.xz), which takes its `secondary` structure from a file of DSSP's states.
    """
    atlas = base_atlas(folder)
    wanted = {one.accession: one for one in proteins or human_proteome() if atlas.held[one.index]}
    is_table = structures.name.endswith(".npz.xz")
    if secondary and not is_table:
        raise UnusableFileError(secondary, "is only for a table of contacts: leave it out.")
    try:
        found = (
            _from_table(structures, secondary, wanted)
            if is_table
            else _from_files(structures, wanted)
        )
    except (*READ_ERRORS, KeyError, ValueError, tarfile.TarError, zipfile.BadZipFile) as error:
        raise UnusableFileError(
            structures, f"is damaged, or holds no structures ({error})."
        ) from error
    if not found:
        raise UnusableFileError(
            structures,
            "holds no structure of a protein to build: name files as AlphaFold DB does, such as "
            "AF-P04637-F1-model_v6.cif, or by accession, such as P04637.pdb.",
        )

    def read(protein: Protein) -> tuple[Tracks, dict[str, float]]:
        along = atlas.tracks_of(protein, AVERAGED_IN_SPACE)
        return structure_tracks(protein.sequence, found[protein.accession], along), {}

    inputs = [
        {"name": path.name, "sha256": checksum(path) if path.is_file() else ""}
        for path in filter(None, [structures, secondary])
    ]
    placed = sum(int(np.isfinite(contacts.number).sum()) for contacts in found.values())
    manifest = {"inputs": inputs, "atlas": atlas.fingerprint, "placed_residues": placed}
    chosen = sorted((wanted[accession] for accession in found), key=lambda one: one.index)
    (folder / STRUCTURE_FOLDER).mkdir(parents=True, exist_ok=True)
    pack(folder / STRUCTURE_FOLDER, chosen, read, atlas.clusters, manifest, LAYER_BLOCKS, _STATES)


def _from_files(path: Path, wanted: dict[str, Protein]) -> dict[str, Contacts]:
    """A file that cannot be used is named and left out, since some of AlphaFold's are outdated."""
    fragments: dict[str, dict[int, Contacts]] = defaultdict(dict)
    refused, unnamed = {}, 0
    for name, file in tqdm(_members(path), "Reading structures", mininterval=1):
        if not (named := _FILE_NAME.fullmatch(name)) or named["accession"] not in wanted:
            unnamed += bool(_ENDING.search(name))
            continue
        accession, start = named["accession"], (int(named["fragment"] or 1) - 1) * FRAGMENT_STEP
        if start in fragments[accession]:  # the same model in the other format
            continue
        try:
            plain = gzip.GzipFile(fileobj=file) if name.endswith(".gz") else file
            content = plain.read(MAX_BYTES + 1)
            structure = parse_structure(content, wanted[accession].sequence[start:], name)
            fragments[accession][start] = Contacts.of(structure)
        except (UnusableFileError, *READ_ERRORS) as error:
            refused[name] = error
    if unnamed:
        print(f"Files not named for a protein to build: {unnamed:,}.", file=sys.stderr)
    if refused:
        first = next(iter(refused.values()))
        print(
            f"Left out {len(refused):,} files ({listed(list(refused))}). {first}", file=sys.stderr
        )
    return {key: _joined(parts, len(wanted[key])) for key, parts in fragments.items() if parts}


def _members(path: Path) -> Iterator[tuple[str, Any]]:
    """Each file of a folder or an archive, open, with its name. Nothing is unpacked to disk."""
    if path.is_dir():
        for each in sorted(filter(Path.is_file, path.rglob("*"))):
            with each.open("rb") as file:
                yield each.name, file
    elif path.suffix == ".zip":
        with zipfile.ZipFile(path) as zipped:
            for name in zipped.namelist():
                yield Path(name).name, zipped.open(name)
    else:
        with tarfile.open(path, "r|*") as archive:
            for member in archive:
                if member.isfile():
                    yield Path(member.name).name, archive.extractfile(member)


def _joined(fragments: dict[int, Contacts], length: int) -> Contacts:
    """Each residue as it is in the fragment in whose middle it lies most nearly."""
    count, secondary = np.full((2, length), np.nan)
    depth, owner = np.full(length, -1), np.full(length, -1)
    for start, part in sorted(fragments.items()):
        rows = np.flatnonzero(np.isfinite(part.number))
        inside = np.minimum(rows - rows[0], rows[-1] - rows)
        deeper = inside > depth[start + rows]
        rows, inside = rows[deeper], inside[deeper]
        depth[start + rows], owner[start + rows] = inside, start
        count[start + rows], secondary[start + rows] = part.number[rows], part.secondary[rows]
    pairs = [
        (start + part.long_range)[owner[start + part.long_range[:, 0]] == start]
        for start, part in fragments.items()
    ]
    return Contacts(np.vstack(pairs).astype(np.int32), 1, count, secondary)


def _from_table(
    path: Path, secondary: Path | None, wanted: dict[str, Protein]
) -> dict[str, Contacts]:
    """The table has no sequences, so only lengths are checked.

    By protein it gives `accession`, `start` and `length`; by residue, `contact_number` and its
    `n_forward` later long-range partners; and by partner, the `gap` from the one before, where 255
    stands for the next of `gap_large`.
    """
    with open_bytes(path) as file:
        table = dict(np.load(io.BytesIO(file.read())))
    states = _dssp_states(secondary) if secondary else {}
    gaps = table["gap"].astype(np.int32)
    gaps[gaps == 255] = table["gap_large"]
    ends = np.cumsum(table["length"])[:-1]
    counts, later = np.split(table["contact_number"], ends), np.split(table["n_forward"], ends)
    gaps_of = np.split(gaps, np.cumsum([int(one.sum()) for one in later])[:-1])
    found = {}
    for number, accession in enumerate(table["accession"].astype(str).tolist()):
        start, listed_count = int(table["start"][number]) - 1, counts[number].astype(np.float32)
        if accession not in wanted or start + len(listed_count) > len(wanted[accession]):
            continue
        partners, length = later[number].astype(np.intp), len(wanted[accession])
        first, steps = np.arange(len(partners)).repeat(partners), np.r_[0, gaps_of[number].cumsum()]
        second = first + steps[1:] - steps[partners.cumsum() - partners][first]
        count, assigned = np.full((2, length), np.nan, np.float32)
        missed = _MISSED * (listed_count - _ALWAYS_FOUND).clip(0)
        count[start : start + len(listed_count)] = listed_count + missed
        if len(states.get(accession, ())) == length:
            assigned[:] = states[accession]
        pairs = (start + np.column_stack([first, second])).astype(np.int32)
        found[accession] = Contacts(pairs, 1 / _RECALL, count, assigned)
    return found


def _dssp_states(path: Path) -> dict[str, np.ndarray]:
    """From a zipped table of accession, a tab, and each residue's letter, with commas between."""
    return {
        accession.decode(): _STATE_OF_DSSP[np.frombuffer(letters, np.uint8)[::2]]
        for _, file in _members(path)
        for accession, letters in map(bytes.split, file)
    }
