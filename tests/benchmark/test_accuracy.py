import numpy as np
import pandas as pd
import pytest

from benchmarks.accuracy_tables import clinvar, evidence, scans
from benchmarks.accuracy_tables.inputs import EVIDENCE, SCORE
from benchmarks.pages import rewrite
from deogen.benchmark import ClinicalSet, Method, Scorer
from deogen.errors import UnusableFileError
from deogen.variants.substitution import Variants


def test_only_the_text_between_markers_is_rewritten(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("A\n<!-- x -->\nold\n<!-- /x -->\nB\n<!-- x-y -->\n<!-- /x-y -->\n")
    rewrite(page, {"x": r"new \1"})
    expected = "A\n<!-- x -->\nnew \\1\n<!-- /x -->\nB\n<!-- x-y -->\n<!-- /x-y -->\n"
    assert page.read_text() == expected
    with pytest.raises(UnusableFileError, match="<!-- z -->"):
        rewrite(page, {"x": "newer", "z": "table"})
    assert page.read_text() == expected


class ByRow(Scorer):
    methods = tuple(Method(name, "supervised", 1) for name in (SCORE, EVIDENCE, clinvar.PEER))

    def on_variants(self, variants):
        """The gene first, then the truth; right in one gene and reversed in the other; right."""
        first = variants.protein == 0
        right = (variants.position <= np.where(first, 16, 6)).astype(float)
        return np.column_stack([2 * first + right, np.where(first, right, 1 - right), right])


def test_the_headline_aucs_of_a_set_worked_by_hand():
    # Two genes of 20 variants, with 15 and with 5 pathogenic.
    genes, position = np.repeat([0, 1], 20).astype(np.int32), np.tile(np.arange(2, 22), 2)
    variants = Variants(genes, position.astype(np.int32), np.full(40, 18, np.uint8))
    variants.mutant[variants.wild_type == 18] = 0
    labelled = ClinicalSet("benign", variants, position <= np.where(genes == 0, 16, 6))
    headlines = clinvar.compared(labelled, [ByRow()]).headlines
    # Pooled, only the 5 x 5 pairs against the genes' order are lost, of 400.
    assert [(row[0].split(", ")[1], *row[2:]) for row in headlines] == [
        ("within-gene AUC", "0.500", "AlphaMissense 1.000"),
        ("gene-balanced AUC", "0.500", "AlphaMissense 1.000"),
        ("pooled AUC", "0.938", "AlphaMissense 1.000"),
    ]


def test_levels_are_measured_with_genes_balanced():
    # In each gene PP3 goes to 3 of 4 pathogenic variants and to 1 of 8 benign ones.
    points, pathogenic = np.repeat([1, 0, 1, 0], [3, 1, 1, 7]), np.repeat([True, False], [4, 8])
    arrays = np.tile(points, 50), np.tile(pathogenic, 50)
    assert "| PP3_supporting | 1 | 150 | 50 | 6 (" in evidence.levels_table(
        *arrays, np.arange(50).repeat(12)
    )
    kinds = evidence.kinds_table(*arrays, np.zeros(600, int))
    assert "| All | 600 | 75.0% | 0.0% | 12.5% | 0.0% |" in kinds


def test_a_protein_counts_once_however_many_scans_it_has():
    rows = pd.DataFrame(
        {
            "accession": np.repeat(["A", "A", "B"], 3),
            "assay": np.repeat(["a1", "a2", "b"], 3),
            "effect": [1, 2, 3] * 3,
            "score": [3, 2, 1, 2, 3, 1, 1, 2, 3],
        }
    )
    assert scans.spearman_by_protein(rows).to_dict() == pytest.approx({"A": 0.75, "B": -1})
