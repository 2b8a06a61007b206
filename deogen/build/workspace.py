"""The folder in which a build keeps what it has finished."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from deogen.errors import UnusableFileError
from deogen.features.tracks import Tracks
from deogen.io.files import written_whole
from deogen.variants.proteome import Protein


@dataclass(frozen=True)
class Workspace:
    """Every file is written whole, so one that exists is done. Cluster workers must all see it."""

    folder: Path

    def path(self, step: str, name: str) -> Path:
        (self.folder / step).mkdir(parents=True, exist_ok=True)
        return self.folder / step / name

    def result(self, step: str, protein: Protein) -> Path:
        """Results are named by sequence: identical proteins share them, changed ones cannot."""
        return self.path(step, hashlib.sha256(protein.sequence.encode()).hexdigest()[:24] + ".npz")

    def pending(self, step: str, proteins: list[Protein]) -> list[Protein]:
        by_result = {self.result(step, protein): protein for protein in proteins}
        return [protein for path, protein in by_result.items() if not path.exists()]

    def save(self, step: str, protein: Protein, tracks: Tracks, **exact: int) -> None:
        halved = {name: track.astype(np.float16) for name, track in tracks.items()}
        with written_whole(self.result(step, protein)) as scratch:
            np.savez(scratch, allow_pickle=False, **halved, **exact)

    def load(self, step: str, protein: Protein) -> Tracks:
        with np.load(self.result(step, protein)) as stored:
            return dict(stored)

    def claim(self, step: str, inputs: object) -> None:
        """Record a step's inputs, or refuse to resume work that was begun with others."""
        record, text = self.path(step, "inputs.json"), json.dumps(inputs, indent=1)
        if not record.exists():
            with written_whole(record) as scratch:
                scratch.write_text(text)
        elif record.read_text() != text:
            raise UnusableFileError(
                self.folder, f"holds {step} made from other inputs; choose a new folder."
            )
