"""Building the layer of exon junctions from the genome map: python -m deogen.build.junctions DIR"""

import sys
from pathlib import Path

import numpy as np

from deogen.features.junctions import BASE_BITS
from deogen.features.layers import save_arrays
from deogen.variants.genome import shipped_arrays
from deogen.variants.splicing import changed_places


def write_junctions(folder: Path) -> None:
    counts, offsets = shipped_arrays("residues", "junction_counts", "junctions")
    bases = (np.arange(len(counts)).repeat(counts) << BASE_BITS) + offsets
    steps = np.diff(bases, prepend=0).astype(np.uint32)
    folder.mkdir(parents=True, exist_ok=True)
    save_arrays(folder / "junctions.npz", {"steps": steps, "changed_places": changed_places()})


if __name__ == "__main__":
    write_junctions(Path(sys.argv[1]))
