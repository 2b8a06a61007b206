import numpy as np
import pandas as pd
import pytest

from deogen.sources.assay import Assay
from deogen.variants.proteome import human_proteome
from deogen.variants.residues import decode
from deogen.variants.substitution import Variants


@pytest.fixture(scope="session")
def scan_of():
    """Random measurements for residues 11 to 50 of a human protein."""

    def scan_of(accession, name=None, seed=0):
        protein = human_proteome()[accession]
        variants = Variants.all_of(protein)[19 * 10 : 19 * 50]
        measured = np.random.default_rng(seed).normal(size=len(variants))
        target, position = protein.sequence[10:50], variants.position - 10
        described = name or protein.gene, protein.gene, "human", target, protein
        return Assay(*described, position, variants.mutant, measured)

    return scan_of


@pytest.fixture(scope="session")
def table_of():
    """Variants as a user's table, with any other columns."""

    def table_of(variants, **columns):
        rows = zip(
            decode(variants.wild_type), variants.position, decode(variants.mutant), strict=True
        )
        proteins = [human_proteome().accessions[index] for index in variants.protein]
        changes = [f"{w}{p}{m}" for w, p, m in rows]
        return pd.DataFrame({"protein": proteins, "change": changes, **columns})

    return table_of
