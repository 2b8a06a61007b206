"""Build step: each protein's tracks, from its alignment."""

from deogen.alignment.alignment import Alignment
from deogen.features.build.workspace import Workspace
from deogen.features.from_alignment import alignment_tracks
from deogen.parallel import run_all
from deogen.variants.proteome import Protein


def measure(
    work: Workspace, proteins: list[Protein], jobs: int | None, scheduler: str | None
) -> None:
    tasks = [(work, protein) for protein in work.pending("tracks", proteins)]
    run_all(_measure, tasks, "Measuring alignments", jobs, scheduler)


def _measure(work: Workspace, protein: Protein) -> None:
    alignment = Alignment.load(work.result("alignments", protein))
    work.save("tracks", protein, alignment_tracks(alignment), homologs=len(alignment))
