"""Context that is parsed from a download: genes, pathways, interfaces and their cache."""

import gzip
import hashlib

import numpy as np
import pytest

from deogen.errors import UnusableFileError
from deogen.features import interfaces
from deogen.features.domains import domains
from deogen.features.genes import gene_values
from deogen.features.pathways import pathways
from deogen.features.sites import Domain
from deogen.sources.download import DownloadError
from deogen.sources.registry import SOURCES
from deogen.variants.proteome import human_proteome
from deogen.variants.substitution import Variants

TGFBR1, TP53, AARS1, PTEN = map(
    human_proteome().index_of.get, ("P36897", "P04637", "P49588", "P60484")
)


def forget():
    for lookup in (gene_values, pathways, domains, interfaces._interfaces):
        lookup.cache_clear()


@pytest.fixture(autouse=True)
def provide(tmp_path, monkeypatch):
    """Put a text in a fresh mirror as the release of a source."""
    monkeypatch.setenv("DEOGEN_MIRROR", str(tmp_path))
    monkeypatch.setenv("DEOGEN_CACHE", str(tmp_path / "cache"))

    def provide(name, text):
        path = tmp_path / SOURCES[name].file
        path.write_bytes(gzip.compress(text.encode()) if path.suffix == ".gz" else text.encode())
        variable = f"DEOGEN_{name.upper().replace('-', '_')}_SHA256"
        monkeypatch.setenv(variable, hashlib.sha256(text.encode()).hexdigest())
        forget()

    forget()
    yield provide
    forget()


def test_old_symbols_are_joined_and_other_genes_are_missing(provide):
    provide("gdi", "gene_name\tGDI\nTGFBR1\t1.5\nAARS\t2.5\nNOSUCHGENE\t3.5\n")
    values = gene_values("gdi")
    assert values[[TGFBR1, AARS1]].tolist() == [1.5, 2.5]
    assert np.isfinite(values).sum() == 2


def test_a_missing_download_is_an_error_not_a_missing_value():
    with pytest.raises(DownloadError, match="deogen data fetch prec"):
        gene_values("prec")


def test_a_source_is_parsed_once_for_each_checksum(provide, monkeypatch):
    provide("gdi", "gene_name\tGDI\nTGFBR1\t1.5\n")
    gene_values("gdi")
    forget()
    with monkeypatch.context() as patch:
        patch.delattr("deogen.sources.context_tables.read_gdi")
        assert gene_values("gdi")[TGFBR1] == 1.5
    provide("gdi", "gene_name\tGDI\nTGFBR1\t7\n")
    assert gene_values("gdi")[TGFBR1] == 7


@pytest.mark.parametrize("kept", [0, 0.5])
def test_damaged_arrays_are_made_again(provide, tmp_path, kept):
    provide("gdi", "gene_name\tGDI\nTGFBR1\t1.5\n")
    gene_values("gdi")
    forget()
    (path,) = (tmp_path / "cache/parsed").iterdir()
    whole = path.read_bytes()
    path.write_bytes(whole[: int(kept * len(whole))])
    assert gene_values("gdi")[TGFBR1] == 1.5
    assert path.stat().st_size == len(whole)


def test_a_mirror_needs_no_writable_cache(provide, tmp_path):
    (tmp_path / "cache").touch()
    provide("gdi", "gene_name\tGDI\nTGFBR1\t1.5\n")
    assert gene_values("gdi")[TGFBR1] == 1.5


def test_a_table_of_another_layout_is_refused(provide):
    provide("gdi", "gene\tscore\nTGFBR1\t1.5\n")
    with pytest.raises(UnusableFileError, match="layout"):
        gene_values("gdi")


def test_pathways_by_protein(provide):
    rows = [
        "pathway\texternal_id\tsource\thgnc_symbol_ids",
        "A\tNone\tX\tTP53,TGFBR1",
        "B\tNone\tX\tTP53",
    ]
    provide("consensuspathdb", "\n".join(rows))
    found = pathways("consensuspathdb")
    names = [
        [found.ids[i] for i in found.members[found.offsets[p] : found.offsets[p + 1]]]
        for p in (TP53, TGFBR1, PTEN)
    ]
    assert names == [["X: A", "X: B"], ["X: A"], []]


def test_interfaces_include_both_ends_and_distrust_a_longer_sequence(provide):
    provide(
        "insider",
        "P1\tP2\tP1_IRES\tP2_IRES\nP36897\tTP53\t[3-4,503]\t[3,394]\nPTEN\tPTEN\t[]\t[]\n",
    )
    protein = np.array([TGFBR1] * 5 + [PTEN, TP53, AARS1], np.int32)
    position = np.array([2, 3, 4, 5, 503, 3, 3, 3], np.int32)
    found = interfaces.interface_at(Variants(protein, position, np.zeros(8, np.uint8)))
    np.testing.assert_equal(found, [0, 1, 1, 0, 1, 0, np.nan, np.nan])
    assert found.dtype == np.float32


def test_pfam_regions_on_a_changed_sequence_are_left_out(provide):
    rows = [
        "P36897 10 20 9 21 PF90001 One",
        "P04637 5 9 5 9 PF90001 One",
        "P04637 380 400 380 400 PF90002 Two",
    ]
    provide("pfam-regions", "#title\n" + "\n".join(rows).replace(" ", "\t"))
    assert domains("pfam").of(TGFBR1) == [Domain("PF90001", "One", 10, 20)]
    assert domains("pfam").of(TP53) == []


@pytest.mark.shared
def test_the_real_tables(shared_data, monkeypatch):
    monkeypatch.setenv("DEOGEN_MIRROR", str(shared_data))
    assert gene_values("gdi")[TGFBR1] == pytest.approx(16.73502)
    assert gene_values("prec")[TGFBR1] == pytest.approx(0.778495647)
    assert np.diff(pathways("consensuspathdb").offsets)[TGFBR1] == 70
    assert Domain("PF01064", "Activin_recp", 34, 109) in domains("pfam").of(TGFBR1)
    assert set(interfaces.interface_at(Variants.all_of(human_proteome()[TP53]))) == {0, 1}
