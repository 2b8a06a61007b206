import subprocess
import sys

import numpy as np
import pytest

from deogen.features.domains import domains
from deogen.features.genes import gene_values
from deogen.features.layers import shipped_arrays
from deogen.features.pathways import pathways
from deogen.features.sites import Domain
from deogen.io.files import shipped
from deogen.variants.proteome import human_proteome
from deogen.variants.substitution import Variants

PROTEOME = human_proteome()
TGFBR1 = PROTEOME.index_of["P36897"]


def test_published_values_of_tgfbr1():
    values = [gene_values(name)[TGFBR1] for name in ("rvis", "essential", "mis_z", "pli")]
    assert values == pytest.approx([-0.2718, 1, 2.9047, 0.834], abs=1e-3)
    assert Domain("PF01064", "Activin_recp", 34, 109) in domains("ensembl").of(TGFBR1)
    reactome = pathways("reactome")
    members = reactome.members[reactome.offsets[TGFBR1] : reactome.offsets[TGFBR1 + 1]]
    assert "R-HSA-2173789" in [reactome.ids[member] for member in members]


@pytest.mark.parametrize("name", sorted(shipped_arrays("genes").keys() - {"format_version"}))
def test_each_protein_has_a_value_or_nan(name):
    values = gene_values(name)
    assert (values.shape, values.dtype) == ((len(PROTEOME),), np.float32)
    assert 0.3 < np.isfinite(values).mean() < 1


def test_renamed_genes_keep_their_values():
    renamed = [PROTEOME.genes.index(gene) for gene in ("AARS1", "SEPTIN9", "GBA1", "KMT2A")]
    assert np.isfinite([gene_values("rvis")[renamed], gene_values("loeuf")[renamed]]).all()


def test_the_files_are_small_and_load_with_numpy_alone():
    assert sum(path.stat().st_size for path in (shipped("features") / "context").iterdir()) < 1.5e6
    program = (
        "import sys; from deogen.features import domains, genes, interfaces, pathways;"
        "domains.domains('ensembl'); genes.gene_values('rvis'); pathways.pathways('reactome');"
        "sys.exit(bool({'pandas', 'pyhmmer', 'pooch'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0


@pytest.mark.shared
def test_shipped_domains_agree_with_pfams_own(shared_data, monkeypatch):
    monkeypatch.setenv("DEOGEN_MIRROR", str(shared_data))
    protein = np.repeat(np.arange(len(PROTEOME), dtype=np.int32), PROTEOME.lengths)
    position = (np.arange(len(protein)) - PROTEOME.offsets[protein] + 1).astype(np.int32)
    residues = Variants(protein, position, np.zeros(len(protein), np.uint8))
    ours, theirs = (
        np.array([*(int(family[2:]) for family in found.families), 0])[found.family_at(residues)]
        for found in (domains("ensembl"), domains("pfam"))
    )
    same = (ours == theirs)[ours > 0].mean()
    print(f"In a domain: {(ours > 0).mean():.1%}, Pfam {(theirs > 0).mean():.1%}; same {same:.1%}")
    assert same > 0.94
