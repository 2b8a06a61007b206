"""Building an atlas: search, align, compute tracks, run ESM-2, quantise.

Each step keeps its results by protein, so that a killed build resumes.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from deogen.alignment.alignment import Alignment
from deogen.build import mmseqs
from deogen.build.alignments import align, components
from deogen.build.language import require_esm, run_esm
from deogen.build.mammals import family_files
from deogen.build.quantisation import pack
from deogen.build.workspace import Workspace
from deogen.errors import UnusableFileError
from deogen.features.atlas import ATLAS_FILE, MANIFEST_FILE, open_atlas, shipped_atlas
from deogen.features.homologs import alignment_tracks
from deogen.features.language import LANGUAGE_TRACKS
from deogen.features.registry import atlas_blocks
from deogen.features.tracks import Tracks, summarised
from deogen.io.files import checksum
from deogen.parallel import run_all
from deogen.variants.proteome import Protein, human_proteome


def build_atlas(
    folder: Path,
    homologs: Sequence[Path],
    *,
    mammals: Path | None = None,
    proteins: list[Protein] | None = None,
    esm: str | None = None,
    work_folder: Path | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    overwrite: bool = False,
) -> None:
    """Write an atlas of `proteins`, or of all. Called again with the same inputs, it resumes.

    ESM-2's tracks do not depend on homologs, so without `esm` they come from the shipped atlas.
    """
    proteome, work = human_proteome(), Workspace((work_folder or folder / "work").absolute())
    chosen = sorted(set(proteins or proteome), key=lambda protein: protein.index)
    whole = len(chosen) == len(proteome)
    if esm:
        require_esm("--esm")  # Said now, not after hours of searching.
    inputs = {
        "homologs": [_described(path) for path in homologs],
        "mammals": [_described(path) for path in family_files(mammals)] if mammals else [],
        "search": " ".join(mmseqs.SETTINGS),
    }
    language_model = esm or shipped_atlas().manifest["language_model"]
    manifest = {"inputs": inputs, "language_model": language_model}
    if not overwrite and _is_built(folder, chosen, manifest):
        return
    work.claim("search", inputs | {"proteins": whole or [protein.accession for protein in chosen]})
    folder.mkdir(parents=True, exist_ok=True)

    links = align(work, chosen, homologs, mammals, jobs, scheduler)
    compute_tracks(work, chosen, jobs, scheduler)
    if esm:
        run_esm(work, "language", chosen, esm, jobs, scheduler)

    def read(protein: Protein) -> tuple[Tracks, dict[str, float]]:
        tracks = work.load("tracks", protein)
        if esm:
            tracks |= work.load("language", protein)
        else:
            tracks |= shipped_atlas().tracks_of(protein, LANGUAGE_TRACKS)
        homologs = int(tracks.pop("homologs"))
        return tracks, summarised(tracks, homologs)

    # Two proteins may be linked through one that a partial build never searches with.
    families = components(links, len(proteome)) if whole else shipped_atlas().clusters
    pack(folder, chosen, read, families, manifest, atlas_blocks())


def _is_built(folder: Path, proteins: list[Protein], manifest: dict[str, Any]) -> bool:
    """A model reads only the very atlas that it was trained on, so none is replaced unasked."""
    if not (folder / ATLAS_FILE).exists():
        if (folder / MANIFEST_FILE).exists():
            raise UnusableFileError(folder, f"has a '{MANIFEST_FILE}' of its own: name another.")
        return False
    found = open_atlas(folder)
    same_proteins = found.held.nonzero()[0].tolist() == [one.index for one in proteins]
    if same_proteins and all(found.manifest[key] == manifest[key] for key in manifest):
        return True
    problem = "holds an atlas of other inputs: name another folder, or add --overwrite."
    raise UnusableFileError(folder, problem)


def _described(path: Path) -> dict[str, str]:
    return {"name": path.name, "sha256": checksum(path)}


def compute_tracks(
    work: Workspace, proteins: list[Protein], jobs: int | None, scheduler: str | None
) -> None:
    tasks = [(work, protein) for protein in work.pending("tracks", proteins)]
    run_all(_save_alignment_tracks, tasks, "Computing tracks", jobs, scheduler)


def _save_alignment_tracks(work: Workspace, protein: Protein) -> None:
    alignment = Alignment.load(work.result("alignments", protein))
    work.save("tracks", protein, alignment_tracks(alignment), homologs=len(alignment))
