"""What quantising the atlas costs; rewrites the two tables in docs/atlas.md.

python -m benchmarks.quantisation --data ../shared/data --work FOLDER

FOLDER is the work folder of the build that made the shipped atlas.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.accuracy import rewrite
from benchmarks.accuracy_tables.markdown import table
from deogen.features.atlas import Atlas, shipped_atlas
from deogen.features.build.workspace import Workspace
from deogen.model import validation
from deogen.model.metrics import spearman
from deogen.model.training import train
from deogen.prediction.predictor import Predictor
from deogen.sources.labels import Labels, read_labels
from deogen.sources.scans import Assay, read_scans
from deogen.variants.proteome import human_proteome

PAGE = Path(__file__).parents[1] / "docs" / "atlas.md"
TREES, FOLDS = 40, 4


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

    def rows(self, protein: np.ndarray, index: np.ndarray, columns: slice) -> np.ndarray:
        return self._exact[index, columns].astype(np.float32)


def figures(atlas: Atlas, labels: Labels, scans: list[Assay]) -> dict[str, float]:
    model = train(labels, name="trial", scans=scans, atlas=atlas, n_folds=FOLDS).model
    predictor, metrics = Predictor(model, atlas, atlas.clusters), model.card["figures"]["overall"]
    singles = [assay for assay in scans if assay.whole]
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
    options = parser.parse_args()
    folder = options.data / "labels"
    files = [folder / "humsavar_2020_trimmed.tsv.gz", *sorted(folder.glob("clinvar_*.gz"))]
    labels = read_labels(files, exclude=[folder / "clinvar_2026_test.parquet"])
    scans = [assay for assay in read_scans(options.data / "dms/assays.tsv") if assay.mapped.any()]

    validation.TREES = TREES
    decoded = figures(shipped_atlas(), labels, scans)
    exact = figures(ExactAtlas(Workspace(options.work)), labels, scans)
    cost = table(
        ["Out of fold", "Exact", "Decoded", "Lost"],
        (
            [key, *(f"{x:.4f}" for x in (exact[key], ours, exact[key] - ours))]
            for key, ours in decoded.items()
        ),
    )
    cost += (
        f"\n\nForests of {TREES} trees in {FOLDS} homology folds, on `default`'s {len(labels):,} "
        "labels; Spearman is by protein, on the human single-mutant assays."
    )
    errors = table(
        ["Track", "Spread (sd)", "Error (rms)"],
        (
            [f"`{name}`", f"{one['sd']:.2f}", f"{one['rms_error']:.2f}"]
            for name, one in shipped_atlas().manifest["errors"].items()
        ),
    )
    rewrite(PAGE, {"errors": errors, "cost": cost})
    print(cost)


if __name__ == "__main__":
    main()
