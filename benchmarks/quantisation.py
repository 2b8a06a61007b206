"""What quantising the atlas costs.

python -m benchmarks.quantisation --data ../shared/data --work FOLDER --models DIR

FOLDER is the work folder of the build that made the shipped atlas. DIR holds `default`, trained
with --keep-folds; the same training is repeated on the exact tracks.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.pages import table
from deogen.build.workspace import Workspace
from deogen.features.atlas import Atlas, shipped_atlas
from deogen.features.tracks import ColumnReader
from deogen.model.training import train
from deogen.prediction.predictor import Predictor, load_predictor
from deogen.sources.assay import Assay
from deogen.sources.labels import read_labels
from deogen.sources.screens import read_training_scans
from deogen.stats import spearman
from deogen.variants.proteome import human_proteome


class ExactAtlas(Atlas):
    """The shipped atlas, answering with the tracks as they were before quantising."""

    def __init__(self, work: Workspace) -> None:
        super().__init__(shipped_atlas().folder)
        proteome, width = human_proteome(), max(span.stop for span in self.columns.values())
        self._exact = np.empty((len(self.residues), width), np.float16)
        for protein in proteome:
            tracks = work.load("tracks", protein) | work.load("language", protein)
            rows = slice(*proteome.offsets[protein.index : protein.index + 2])
            self._exact[rows] = np.column_stack([tracks[name] for name in self.columns])

    def at(self, protein: np.ndarray, index: np.ndarray) -> ColumnReader:
        return lambda columns: self._exact[index, columns].astype(np.float32)


def figures(predictor: Predictor, scans: list[Assay]) -> dict[str, float]:
    metrics = predictor.model.card.figures["overall"]
    singles = [assay for assay in scans if assay.whole and not assay.screen]
    correlations = pd.DataFrame(
        {
            f"Spearman of `{column}`": [
                -spearman(predictor.score_held_out(a.variants, column), a.measured[a.mapped])
                for a in singles
            ]
            for column in ("score", "effect")
        },
        index=[assay.protein_name for assay in singles],
    )
    return {
        "AUC": metrics["metrics"]["auc"]["value"],
        "Within-gene AUC": metrics["metrics"]["within_gene_auc"]["value"],
        **correlations.groupby(level=0).mean().mean(),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--models", type=Path, required=True)
    options = parser.parse_args()
    folder, shipped = options.data / "labels", load_predictor(options.models / "default")
    files = [folder / file["name"] for file in shipped.model.card.labels["files"]]
    labels = read_labels(files, exclude=[folder / "clinvar_2026_test.parquet"])
    tables = "assays.tsv", "more/scans_domainome.tsv.xz", "more/scans_megascale.tsv.xz"
    read = read_training_scans(options.data / "dms" / name for name in tables)
    scans = [assay for assay in read if assay.mapped.any()]

    atlas = ExactAtlas(Workspace(options.work))
    model = train(labels, name="exact", scans=scans, atlas=atlas).model
    decoded = figures(shipped, scans)
    exact = figures(Predictor(model, atlas, atlas.clusters), scans)
    cost = table(
        ["Out of fold", "Exact", "Decoded", "Lost"],
        (
            [key, *(f"{x:.4f}" for x in (exact[key], ours, exact[key] - ours))]
            for key, ours in decoded.items()
        ),
    )
    cost += (
        f"\n\nThe AUCs are on `default`'s {len(labels):,} labels. Spearman is by protein, on the "
        "human single-mutant assays."
    )
    print(cost)


if __name__ == "__main__":
    main()
