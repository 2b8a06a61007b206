"""Build step: each protein's tracks, from its alignment."""

import numpy as np

from deogen.alignment.alignment import Alignment
from deogen.features.build.workspace import Workspace
from deogen.features.tracks import Tracks, alignment_tracks
from deogen.files import written_whole
from deogen.parallel import run_all
from deogen.variants.proteome import Protein


def measure(
    work: Workspace, proteins: list[Protein], jobs: int | None, scheduler: str | None
) -> None:
    tasks = [(work, protein) for protein in work.pending("tracks", proteins)]
    run_all(_measure, tasks, "Measuring alignments", jobs, scheduler)


def _measure(work: Workspace, protein: Protein) -> None:
    alignment = Alignment.load(work.result("alignments", protein))
    tracks = {name: track.astype(np.float16) for name, track in alignment_tracks(alignment).items()}
    with written_whole(work.result("tracks", protein)) as scratch:
        np.savez(scratch, homologs=len(alignment), **tracks)


def measured(work: Workspace, protein: Protein) -> tuple[Tracks, int]:
    """The protein's tracks, and the number of homologs behind them."""
    with np.load(work.result("tracks", protein)) as stored:
        tracks = dict(stored)
    return tracks, int(tracks.pop("homologs"))
