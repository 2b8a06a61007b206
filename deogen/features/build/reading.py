"""Build step: ESM-2 reads each protein. Needs the `esm` extra."""

import torch

from deogen.features.build.workspace import Workspace
from deogen.features.esm.weights import load_network, weights_folder
from deogen.features.language import language_tracks
from deogen.parallel import run_all
from deogen.variants.proteome import Protein


def read_all(
    work: Workspace, proteins: list[Protein], weights: str, jobs: int | None, scheduler: str | None
) -> None:
    # By length, since PyTorch prepares its kernels anew for every size that it meets.
    pending = sorted(work.pending("language", proteins), key=len, reverse=True)
    if pending and not scheduler:
        weights = str(weights_folder(weights))  # Downloaded once, not by every worker.
    tasks = [(work, protein, weights) for protein in pending]
    run_all(_read, tasks, "Running ESM-2", 1 if torch.cuda.is_available() else jobs, scheduler)


def _read(work: Workspace, protein: Protein, weights: str) -> None:
    network = load_network(weights)
    log_probabilities = network.log_probabilities(network.embed(protein.sequence))
    work.save("language", protein, language_tracks(protein.sequence, log_probabilities))
