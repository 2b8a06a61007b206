"""Running ESM-2 over many proteins, and building the layer of a larger model."""

from importlib import import_module
from pathlib import Path

from deogen.build.quantisation import pack
from deogen.build.workspace import Workspace
from deogen.errors import UsageError, needs_extra
from deogen.features.atlas import LARGE_LANGUAGE_FOLDER, base_atlas
from deogen.features.language import LANGUAGE_TRACKS, language_tracks
from deogen.features.large_language import LAYER_BLOCKS, departures
from deogen.features.tracks import Tracks
from deogen.parallel import run_all
from deogen.sources.download import weights_folder
from deogen.variants.proteome import Protein, human_proteome


def require_esm(option: str) -> None:
    with needs_extra("esm", option):
        import_module("deogen.features.esm")


def run_esm(
    work: Workspace,
    step: str,
    proteins: list[Protein],
    weights: str,
    jobs: int | None,
    scheduler: str | None,
) -> None:
    """Save each protein's tracks under `step`, unless they are there."""
    # By length, since PyTorch prepares its kernels anew for every size that it meets.
    pending = sorted(work.pending(step, proteins), key=len, reverse=True)
    # Downloaded once, not by every worker; and a mistyped name does not claim the folder.
    found = str(weights_folder(weights)) if pending and not scheduler else weights
    work.claim(step, {"weights": weights})
    if pending:
        from deogen.features.esm import has_gpu

        tasks = [(work, step, protein, found) for protein in pending]
        jobs = 1 if has_gpu() else jobs
        run_all(_save_language_tracks, tasks, "Running ESM-2", jobs, scheduler)


def _save_language_tracks(work: Workspace, step: str, protein: Protein, weights: str) -> None:
    from deogen.features.esm import load_network

    network = load_network(weights, exact=False)
    log_probabilities = network.log_probabilities(network.embed(protein.sequence))
    work.save(step, protein, language_tracks(protein.sequence, log_probabilities))


def build_large_language_layer(
    folder: Path,
    weights: str,
    *,
    proteins: list[Protein] | None = None,
    work_folder: Path | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> None:
    """Write the layer inside the atlas `folder`. Called again with the same weights, it resumes."""
    atlas, step = base_atlas(folder), LARGE_LANGUAGE_FOLDER
    wanted = (one for one in set(proteins or human_proteome()) if atlas.held[one.index])
    if not (chosen := sorted(wanted, key=lambda protein: protein.index)):
        raise UsageError(f"The atlas in {folder} has none of these proteins: name another folder.")
    work = Workspace((work_folder or folder / "work").absolute())
    run_esm(work, step, chosen, weights, jobs, scheduler)

    def read(protein: Protein) -> tuple[Tracks, dict[str, float]]:
        return departures(work.load(step, protein), atlas.tracks_of(protein, LANGUAGE_TRACKS)), {}

    manifest = {"language_model": weights, "atlas": atlas.fingerprint}
    (folder / step).mkdir(parents=True, exist_ok=True)
    pack(folder / step, chosen, read, atlas.clusters, manifest, LAYER_BLOCKS)
