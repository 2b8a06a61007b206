from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import spearmanr

from benchmarks.serving import chromium
from deogen.benchmark import Column, Matrices, Method, TableScores, benchmark_dms


@pytest.fixture(scope="module")
def benchmark_of(scan_of, table_of):
    assay = scan_of("P04637")
    noise = np.random.default_rng(1).normal(size=(2, len(assay)))
    good, twin = assay.measured + noise
    frame = table_of(assay.variants, good=good, twin=twin, aé=good, aü=twin)

    def benchmark_of(*columns, **options):
        return benchmark_dms([assay], [TableScores([frame], columns), Matrices()], **options)

    benchmark_of.good = spearmanr(good, assay.measured).statistic
    return benchmark_of


def words(result):
    return " ".join(result.summary().split())


def test_the_verdict_says_who_won_by_how_much_and_how_surely(benchmark_of):
    good, twin = (Column(name, "lower", "unsupervised") for name in ("good", "twin"))
    result = benchmark_of(good)
    lead = benchmark_of.good - result.tables["ranking"].spearman[1]
    assert (
        f"good comes first: its Spearman's correlation is {benchmark_of.good:.3f}, {lead:.3f} above"
        in words(result)
    )
    assert "which is a clear lead" in words(result)
    assert "which is a clear lead" in result.page()
    assert "which is no clear lead" in words(benchmark_of(good, twin))
    assert "no interval to say how sure" in words(benchmark_of(good, bootstraps=0))


@pytest.mark.parametrize(
    ("kind", "listed", "unknown"),
    [
        ("meta", False, True),
        ("undeclared", False, True),
        ("meta", True, False),
        ("empirical", False, False),
    ],
)
def test_unknown_training_is_marked_everywhere(benchmark_of, tmp_path, kind, listed, unknown):
    (tmp_path / "genes.txt").write_text("PTEN\n")
    column = Column("good", "lower", kind, [tmp_path / "genes.txt"] * listed)
    result = benchmark_of(column, bootstraps=0)
    assert (">training unknown</span>" in result.page()) == unknown
    assert ("training data is unknown for good" in words(result)) == unknown
    assert result.tables["ranking"].training[0].startswith("unknown") == unknown
    assert result.tables["results"].seen_in_training.isna()[0] == unknown


def test_a_rank_from_few_proteins_does_not_win(scan_of, table_of):
    assays = [scan_of(name, seed=n) for n, name in enumerate(("P04637", "P60484", "P01112"))]
    frames = [table_of(a.variants, all=a.measured + np.arange(len(a)) % 3) for a in assays]
    frames[0]["few"] = assays[0].measured
    scores = TableScores(frames, [Column(name, "lower") for name in ("all", "few")])
    result = benchmark_dms(assays, [scores, Matrices()], bootstraps=0)
    assert result.tables["ranking"].query("analysis == 'all'").predictor.iloc[0] == "few"
    assert "all comes first" in words(result)
    assert "few ranks higher, but on only 1 of the proteins" in words(result)


def test_a_supervised_scorer_of_ones_own_is_not_taken_for_untrained():
    assert Method("mine", "supervised", 1).training.startswith("unknown")


def test_names_that_make_one_file_name_keep_their_own_figures(benchmark_of):
    result = benchmark_of(Column("aé", "lower"), Column("aü", "lower"), bootstraps=0)
    assert len([name for name in result.figures if name.endswith("_scatter")]) == 2


def test_one_scan_has_its_outliers_and_figures(scan_of, table_of):
    assay = replace(scan_of("P04637"), measured=np.arange(760.0))
    mine = assay.measured.copy()
    mine[[0, 700]] = 2000, -1
    scorers = [TableScores([table_of(assay.variants, mine=mine)], [Column("mine", "lower")])]
    result = benchmark_dms([assay], [*scorers, Matrices()], bootstraps=0)
    rows = result.tables["by_variant"].query("predictor == 'mine'")
    assert (rows.predicted.tolist(), rows.measured.tolist()) == (list(mine), list(range(760)))
    outliers = result.tables["outliers"].query("predictor == 'mine'").set_index("mutant").difference
    assert (outliers.idxmax(), outliers.idxmin()) == (assay.changes[0], assay.changes[700])
    assert outliers.max() == pytest.approx(100 * 759 / 760)
    assert {"mine_scatter", "mine_heat_maps", "mine_outliers"} <= set(result.figures)
    assert assay.changes[0] in result.figures["mine_scatter"].svg
    assert result.figures["mine_heat_maps"].png().startswith(b"\x89PNG")


@pytest.mark.browser
def test_the_page_fits_a_phone_and_follows_its_theme(benchmark_of, tmp_path):
    benchmark_of(Column("good", "lower"), bootstraps=64).save(tmp_path)
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 320, "height": 700})
        page.goto((tmp_path / "index.html").as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") == 320
        assert page.locator("[data-figure=good_scatter] circle").count() > 500
        background = "getComputedStyle(document.body).backgroundColor"
        light = page.evaluate(background)
        page.emulate_media(color_scheme="dark")
        assert page.evaluate(background) != light
