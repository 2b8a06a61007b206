from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom
from sklearn.metrics import average_precision_score, roc_auc_score

from deogen.benchmark import (
    ClinicalSet,
    Column,
    Matrices,
    TableScores,
    benchmark_clinical,
    list_clinical_variants,
    read_clinical,
)
from deogen.variants.proteome import human_proteome
from deogen.variants.substitution import Variants

SHARES = {"P04637": 0.8, "P60484": 0.5, "P01112": 0.2, "P63165": 0}


@pytest.fixture(scope="module")
def labelled(scan_of):
    parts = [scan_of(accession).variants[::19] for accession in SHARES]
    columns = (
        np.concatenate([getattr(p, n) for p in parts]) for n in ("protein", "position", "mutant")
    )
    pathogenic = np.concatenate([np.arange(40) < 40 * share for share in SHARES.values()])
    return ClinicalSet("benign", Variants(*columns), pathogenic)


@pytest.fixture(scope="module")
def frame(labelled, table_of):
    skilled = labelled.pathogenic + np.random.default_rng(0).normal(size=160)
    return table_of(labelled.variants, skilled=skilled, gene_only=np.repeat([*SHARES.values()], 40))


def of(table, analysis, index="predictor"):
    return table[table.analysis == analysis].set_index(index)


def test_pooled_and_within_gene_aucs_and_what_the_gene_alone_gives(labelled, frame):
    scores = TableScores([frame], [Column("skilled", "higher"), Column("gene_only", "higher")])
    tables = benchmark_clinical([labelled], [scores, Matrices()], bootstraps=200).tables
    truth, pooled = labelled.pathogenic, of(tables["results"], "pooled").loc["skilled"]
    assert pooled.roc_auc == pytest.approx(roc_auc_score(truth, frame.skilled))
    assert pooled.pr_auc == pytest.approx(average_precision_score(truth, frame.skilled))
    assert pooled.roc_auc_low < pooled.roc_auc < pooled.roc_auc_high
    assert pooled.pr_auc_low < pooled.pr_auc < pooled.pr_auc_high

    within = np.mean(
        [roc_auc_score(truth[i : i + 40], frame.skilled[i : i + 40]) for i in (0, 40, 80)]
    )
    assert of(tables["ranking"], "by_gene").roc_auc["skilled"] == pytest.approx(within)
    knowledge = of(tables["gene_knowledge"], "pooled")
    assert knowledge.within_gene_auc["skilled"] == pytest.approx(within)
    assert knowledge.gene_mean_auc["gene_only"] == knowledge.roc_auc["gene_only"] > 0.8
    assert knowledge.within_gene_auc["gene_only"] == 0.5

    causes = of(tables["problems"], "by_gene", ["name", "predictor"]).cause
    assert causes["SUMO1", ""] == "one class only (0 pathogenic, 40 not)"
    assert causes["TP53", "gene_only"] == "constant scores"


def test_the_gene_balanced_auc_gives_nothing_for_knowing_the_gene(labelled, frame):
    scores = TableScores([frame], [Column("skilled", "higher"), Column("gene_only", "higher")])
    result = benchmark_clinical([labelled], [scores], bootstraps=200)
    ranking = of(result.tables["ranking"], "pooled")
    weights = np.repeat([8 / 32, 1, 1, 1, 1, 8 / 32, 0], [32, 8, 20, 20, 8, 32, 40])
    expected = roc_auc_score(labelled.pathogenic, frame.skilled, sample_weight=weights)
    assert ranking.gene_balanced_auc.to_dict() == pytest.approx(
        {"skilled": expected, "gene_only": 0.5}
    )
    assert ranking.gene_balanced_auc_low["skilled"] < expected
    assert set(ranking.resampled) == {"variants"}  # Four genes are too few to draw from.
    pair = of(result.tables["pairs"], "pooled").loc["skilled"]
    assert pair.gene_balanced_difference == pytest.approx(expected - 0.5)
    assert "gene_balanced_auc" in result.summary()
    assert f"{expected:.3f}" in result.page()


@pytest.mark.parametrize("analysis", ["pooled", "by_gene"])
def test_intervals_and_comparisons_resample_genes(table_of, analysis):
    """Each predictor is perfect in some genes and the reverse in the rest, so within a gene
    nothing is uncertain, and every AUC is the binomial share of the genes that are drawn.
    """
    proteome = human_proteome()
    variants = Variants.joined([Variants.all_of(proteome[n])[19:39] for n in range(25)])
    truth, gene = np.arange(500) % 2 == 0, np.arange(500) // 20
    frame = table_of(variants, a=1 * (truth == (gene < 15)), b=1 * (truth == (gene >= 15)))
    frame["rare"] = np.where(gene < 3, truth, np.nan)
    scores = TableScores([frame], [Column(name, "higher") for name in ("a", "b", "rare")])
    tables = benchmark_clinical([ClinicalSet("benign", variants, truth)], [scores]).tables

    low, high = binom.ppf([0.025, 0.975], 25, 0.6) / 25
    ranking = of(tables["ranking"], analysis)
    pair = of(tables["pairs"], analysis, ["predictor", "other"]).loc["a", "b"]
    assert ranking.loc["a", ["roc_auc", "roc_auc_low", "roc_auc_high"]].tolist() == pytest.approx(
        [0.6, low, high]
    )
    assert set(ranking.resampled) == {"genes"}
    assert pair.p_value == pytest.approx(binom.cdf(12, 25, 0.6), abs=0.015)
    if analysis == "pooled":
        assert ranking.gene_balanced_auc_low["a"] == pytest.approx(low)
        assert (
            pair.difference_low == pair.gene_balanced_difference_low == pytest.approx(2 * low - 1)
        )
    else:
        assert np.isnan(ranking.roc_auc_low["rare"])


def test_all_predictors_lose_the_rows_that_one_lacks(labelled, frame):
    scores = TableScores([frame[frame.index % 4 > 0]], [Column("skilled", "higher")])
    results = benchmark_clinical([labelled], [scores, Matrices()], bootstraps=0).tables["results"]
    assert of(results, "pooled").shared_rows.tolist() == [120] * 3


def test_a_training_gene_is_pooled_apart(labelled, frame, tmp_path):
    (tmp_path / "seen.txt").write_text("TP53\n")
    scores = TableScores(
        [frame], [Column("skilled", "higher", "supervised", tmp_path / "seen.txt")]
    )
    results = benchmark_clinical([labelled], [scores, Matrices()], bootstraps=0).tables["results"]
    for analysis, rows in (("pooled", slice(40, None)), ("pooled_seen", slice(40))):
        expected = roc_auc_score(labelled.pathogenic[rows], frame.skilled[rows])
        assert of(results, analysis).roc_auc["skilled"] == pytest.approx(expected)
    assert of(results, "pooled_all").shared_rows.to_dict() == {"BLOSUM62": 160, "Grantham": 160}
    assert set(of(results, "by_gene").name["skilled"]) == {"PTEN", "HRAS"}


def test_a_scan_is_a_predictor_on_the_variants_that_it_measured(labelled, scan_of):
    scan = scan_of("P60484", "a scan")
    results = benchmark_clinical([labelled], [Matrices()], scans=[scan], bootstraps=0).tables[
        "results"
    ]
    expected = roc_auc_score(labelled.pathogenic[40:80], -scan.measured[::19])
    assert of(results, "with_scans").roc_auc["Mutational scan"] == pytest.approx(expected)


def test_a_scan_that_meets_no_label_is_named(labelled, scan_of):
    scans = [scan_of("P51580"), replace(scan_of("P60484", "yeast"), protein=None)]
    tables = benchmark_clinical([labelled], [Matrices()], scans=scans, bootstraps=0).tables
    assert of(tables["problems"], "with_scans", "name").cause.to_dict() == {
        "TPMT": "its gene has no variant in the benign set",
        "yeast": "not of a human protein",
    }


def test_gnomad_loses_every_pathogenic_variant_whatever_its_stars(tmp_path):
    one, none = "criteria provided, single submitter", "no assertion criteria provided"
    pd.DataFrame(
        [
            ("NM_000546.6(TP53):c.524G>A (p.Arg175His)", "Pathogenic", one),
            ("NM_000546.6(TP53):c.524G>A (p.Arg175His)", "Benign", none),
            ("NM_000546.6(TP53):c.743G>A (p.Arg248Gln)", "Likely pathogenic", none),
            ("NM_000546.6(TP53):c.215C>G (p.Pro72Arg)", "Benign", one),
            ("NM_000314.8(PTEN):c.389G>A (p.Arg130Gln)", "Pathogenic", one),
        ],
        columns=["Name", "ClinicalSignificance", "ReviewStatus"],
    ).assign(VariationID=1).to_csv(tmp_path / "clinvar.txt", sep="\t", index=False)
    changes = ["Arg175His", "Arg248Gln", "Pro72Arg", "Pro47Ser", "Pro36Pro"]
    (tmp_path / "gnomad.csv").write_text(
        "gnomAD ID,Transcript,Protein Consequence\n"
        + "".join(f"17-1-A-G,ENST00000269305.9,p.{change}\n" for change in changes)
    )
    benign, gnomad = read_clinical(
        [tmp_path / "clinvar.txt"], [tmp_path / "gnomad.csv"], min_stars=1
    )
    assert sorted(benign.variants.position) == [72, 130, 175]
    assert dict(zip(gnomad.variants.position, gnomad.pathogenic, strict=True)) == {
        175: True,
        47: False,
        72: False,
    }
    assert len(gnomad.variants) == 3
    assert "of gnomad.csv, left out: 1 not missense" in gnomad.notes[0]
    assert "2 are also pathogenic" in gnomad.notes[1]
    assert sorted(list_clinical_variants([benign, gnomad]).variant) == [
        "P47S",
        "P72R",
        "R130Q",
        "R175H",
    ]


@pytest.mark.shared
def test_both_of_clinvars_web_exports_are_benchmarked(shared_data):
    sets = read_clinical(sorted((shared_data / "labels" / "formats").glob("clinvar_web_*")))
    tables = benchmark_clinical(sets, [Matrices()], bootstraps=100).tables
    assert of(tables["results"], "by_gene").name.tolist() == ["MSH2"] * 2
    assert (of(tables["ranking"], "by_gene").roc_auc > 0.5).all()
    assert of(tables["problems"], "by_gene", "name").cause["BMPR2"].startswith("one class only")
