from dataclasses import replace

import numpy as np
import pytest

from deogen.benchmark import Matrices, benchmark_dms, supervised
from deogen.errors import UnusableFileError
from deogen.imputation.process import Estimate

SPLITS = ["random", "modulo", "contiguous"]


@pytest.fixture
def folder(tmp_path):
    for split, shift in zip(SPLITS, (0.2, 0.1, 0), strict=True):
        values = {"TP53": 0.2, "again": 0.4, "PTEN": 0.7, "not_tested": 0}
        rows = "".join(f"{name},{value + shift}\n" for name, value in values.items())
        (tmp_path / f"DMS_level_Spearman_fold_{split}_5.csv").write_text(f"DMS_id,Theirs\n{rows}")
    return tmp_path


def test_means_are_by_protein_and_over_the_assays_that_both_have(scan_of, folder, monkeypatch):
    def held_out(_, assay, seed):
        sign = -1 if assay.name in ("again", "HRAS") else 1
        return dict.fromkeys(SPLITS, Estimate(sign * assay.measured, None))

    monkeypatch.setattr(supervised, "held_out", held_out)
    assays = [scan_of("P04637"), scan_of("P04637", "again"), scan_of("P60484"), scan_of("P01112")]
    result = benchmark_dms(assays, [Matrices()], supervised_leaderboard=folder, bootstraps=0)
    means = result.tables["supervised"].set_index("predictor")[[*SPLITS, "assays"]]
    assert means.loc["Theirs"].tolist() == pytest.approx([0.7, 0.6, 0.5, 3])
    assert means.loc["deogen impute"].tolist() == pytest.approx([0.5, 0.5, 0.5, 3])
    assert "'HRAS': no assay of that name is published" in " ".join(result.omissions())
    assert "are not the same folds" in result.page()


def test_a_position_is_learned_from_its_other_rows_but_never_from_itself(scan_of):
    assay = scan_of("P04637")
    by_position = np.random.default_rng(3).normal(size=41)[assay.position]
    assay = replace(assay, measured=by_position + assay.measured / 10)
    viral = replace(scan_of("P60484", "virus"), protein=None, group="viral")
    tables = benchmark_dms([assay, viral], [Matrices()], supervised=True, bootstraps=0).tables
    (row,) = tables["supervised"].itertuples()
    assert row.random > 0.9
    assert max(row.modulo, row.contiguous) < 0.5
    causes = tables["problems"].query("analysis == 'supervised'").set_index("name").cause
    assert causes.to_dict() == {"virus": "is not a scan of a human protein"}


def test_a_folder_that_lacks_a_split_is_refused(folder):
    next(folder.glob("*modulo*")).unlink()
    with pytest.raises(UnusableFileError, match="'modulo' in its name, not 0"):
        supervised.read_splits(folder)


@pytest.mark.shared
def test_proteingyms_files_are_read(shared_data):
    table = supervised.read_splits(shared_data / "dms" / "leaderboards")
    assert (table.name.nunique(), table.predictor.nunique()) == (217, 11)
    row = table.set_index(["name", "predictor"]).loc["A0A140D2T1_ZIKV_Sourisseau_2019", "Kermut"]
    assert (row.random, row.modulo) == (0.585, 0.418)
