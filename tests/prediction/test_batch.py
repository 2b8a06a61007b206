import pyarrow as pa
import pytest

from deogen.errors import UsageError
from deogen.prediction import batch
from deogen.prediction.api import scan
from deogen.prediction.batch import Tally, predict_file
from deogen.prediction.result import KEYS
from deogen.prediction.writers import write
from deogen.variants.readers.tables import read_table


@pytest.fixture
def predicted(tmp_path):
    def predicted(lines, **options):
        (tmp_path / "in.csv").write_text("\n".join(lines))
        return pa.concat_tables(predict_file(tmp_path / "in.csv", **options))

    return predicted


@pytest.fixture(scope="module")
def by_score():
    """TP53's changes, the mildest first."""
    return scan("TP53").dropna(subset="score").sort_values("score")


def test_own_columns_come_first_and_clashes_get_a_prefix(predicted):
    table = predicted(
        ["z,gene,score,input_score,change,feature_PR", "0,TP53,007,8,R175H,9"], explain=True
    )
    own = ["z", "input_gene", "input_input_score", "input_score", "change", "input_feature_PR"]
    assert table.column_names[: len(own) + len(KEYS)] == [*own, *KEYS]
    assert table["input_input_score"].to_pylist() == ["007"]


def test_a_header_alone_gives_an_empty_table(predicted):
    for sort in (False, True):
        table = predicted(["note_1,change"], sort=sort)
        assert (len(table), table.column_names) == (0, ["note_1", "change", *KEYS])


def test_batches_change_nothing_and_all_are_counted(predicted, by_score, monkeypatch):
    lines = [*by_score.input[:20], "TP53 R213*", "nothing"]
    whole, tally = predicted(lines), Tally()
    monkeypatch.setattr(batch, "BATCH_ROWS", 3)
    assert predicted(lines, tally=tally) == whole
    assert str(tally) == "22 rows: 20 ok, 1 not_missense, 1 unreadable."


def test_sorting_never_buries_what_was_not_scored(predicted, by_score, monkeypatch):
    monkeypatch.setattr(batch, "BATCH_ROWS", 7)
    sample = by_score.iloc[::150]
    grave = ["TP53 R213*", "TP53 Q35fs", "P04637-2 R175H", "TP53 A175H"]
    lines = ["TP53 R175=", *sample.input.sample(frac=1, random_state=1), *grave]
    table = predicted(lines, sort=True).to_pandas()
    harmful = (sample.prediction == "deleterious").sum()
    assert 0 < harmful < len(sample)
    assert table.input[harmful : harmful + len(grave)].tolist() == grave
    assert table.score.dropna().tolist() == pytest.approx(sample.score[::-1].tolist())
    assert table.input.iloc[-1] == "TP53 R175="


def test_only_benign_evidence_is_withheld_near_splicing(predicted, by_score):
    rows = by_score[by_score.evidence != "indeterminate"].iloc[[0, -1]]
    assert [evidence[:3] for evidence in rows.evidence] == ["BP4", "PP3"]
    lines = [f"{text},{score}" for score in (0.1, 0.2) for text in rows.input]
    table = predicted(["variant,spliceai", *lines]).to_pandas()
    assert table.evidence.tolist() == [*rows.evidence, "indeterminate", rows.evidence.iloc[1]]
    assert "BP4 is withheld" in table.note[2]
    assert table.score[2] == table.score[0]


def test_an_assay_numbered_along_a_fragment_is_refused_until_the_offset_is_given(
    predicted, by_score
):
    rows = by_score[(by_score.position > 100) & (by_score.mutant == "W")].iloc[:30]
    lines = [f"urn:mavedb:1#1,p.{r.wild_type}{r.position - 93}W,0.5" for r in rows.itertuples()]
    lines = ["accession,hgvs_pro,score", *lines]
    with pytest.raises(UsageError, match="--offset 93"):
        predicted(lines, protein="TP53")
    table = predicted(lines, protein="TP53", offset=93)
    assert table["variant"].to_pylist() == rows.variant.tolist()
    assert set(predicted(lines)["status"].to_pylist()) == {"unknown_protein"}


def test_the_protein_option_may_be_a_transcript_and_yields_to_a_rows_own(predicted):
    table = predicted(["Y646N", "TP53 R175H"], protein="NM_004456.5")
    assert table["variant"].to_pylist() == ["Y641N", "R175H"]
    with pytest.raises(UsageError, match="--protein"):
        predicted(["Y646N"], protein="NOSUCHGENE")


def test_paths_may_be_text(tmp_path):
    (tmp_path / "list.txt").write_text("TP53 R175H\n")
    write(predict_file(str(tmp_path / "list.txt")), str(tmp_path / "results.tsv"), "tsv")
    assert read_table(str(tmp_path / "results.tsv")).accession.tolist() == ["P04637"]
