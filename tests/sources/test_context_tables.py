import gzip

import numpy as np
import pandas as pd
import pytest

from deogen.sources.context_tables import read_gdi, read_insider, read_prec

PAIRS = {
    "P1": ["A", "A"],
    "P2": ["B", "C"],
    "P1_IRES": ["[2,5-7]", "[9]"],
    "P2_IRES": ["[1]", "[]"],
}
RUNS = {"A": {(2, 2), (5, 7), (9, 9)}, "B": {(1, 1)}, "C": set()}


def test_the_imputed_gdi_is_missing(tmp_path):
    (tmp_path / "t").write_text("gene_name\tchr\tGDI\nAAA\t1\t3.5\nBBB\t2\t198.58178\n")
    np.testing.assert_equal(read_gdi(tmp_path / "t").value.to_numpy(), [3.5, np.nan])


def test_prec_has_bare_carriage_returns_and_empty_columns(tmp_path):
    (tmp_path / "t").write_bytes(b"gene\tP(rec)\trank\t\t\rAAA\t0.25\t1\t\t\rBBB\t0.5\t2\t\t")
    assert read_prec(tmp_path / "t").values.tolist() == [["AAA", 0.25], ["BBB", 0.5]]


def test_insider_in_each_of_its_forms(tmp_path):
    import rdata

    table = pd.DataFrame(PAIRS, dtype=object)
    rdata.write_rda(tmp_path / "frame.RData", {"interfaces": table})
    text = table.assign(Source="PDB").to_csv(sep="\t", index=False).encode()
    (tmp_path / "text.RData").write_bytes(text)
    (tmp_path / "text.tsv.gz").write_bytes(gzip.compress(text))
    assert [read_insider(path) for path in tmp_path.iterdir()] == [RUNS] * 3


@pytest.mark.shared
def test_the_insider_download_equals_its_text_copy(shared_data):
    stem = shared_data / "context/insider_H_sapiens_interfacesHQ_genename"
    assert read_insider(stem.with_suffix(".RData")) == read_insider(stem.with_suffix(".tsv.gz"))
