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


def test_an_annotation_for_another_gene_does_not_hide_a_missense_change(predicted):
    header = "build,chr,pos,ref,alt,gene,consequence,HGVSp"
    rows = ["hg38,17,7676230,G,A,WRAP53,upstream_gene_variant,", "hg38,17,7677000,G,A,TP53,intron,"]
    table = predicted([header, *rows]).to_pydict()
    assert (table["gene"], table["variant"]) == (["TP53", "TP53"], ["P47S", None])
    assert "found by the coordinate" in table["note"][0]


def test_a_tables_changes_in_one_codon_are_judged_together_within_a_sample(predicted):
    rows = ["a,17,7676229,G,T", "a,17,7676230,G,A", "b,17,7676230,G,A"]
    notes = predicted(["sample,chr,pos,ref,alt", *rows], assembly="GRCh38")["note"].to_pylist()
    assert ["may be in phase" in (note or "") for note in notes] == [True, True, False]


def test_a_position_that_a_spreadsheet_rounded_is_not_read(predicted):
    table = predicted(["chr,pos,ref,alt", "17,7.67623E+06,G,A"], assembly="GRCh38")
    assert "a position with all its digits" in table["reason"][0].as_py()


@pytest.mark.parametrize(
    ("contig", "assembly", "outcome"),
    [
        ("17,length=83257441", None, "P47S"),
        ("17", None, "P47S"),
        ("17,length=83257441", "GRCh37", "contigs are those of GRCh38"),
        ("17,length=81195210", None, "outside the coding"),
    ],
)
def test_the_assembly_of_a_raw_vcf(predicted, contig, assembly, outcome):
    lines = ["#CHROM POS ID REF ALT QUAL FILTER INFO", "17 7676230 . G A . . ."]
    lines = ["##fileformat=VCFv4.2", f"##contig=<ID={contig}>", *lines]
    try:
        found = predicted(
            [line.replace(" ", "\t") for line in lines], assembly=assembly
        ).to_pylist()
    except UsageError as error:
        found = error
    assert outcome in str(found)


@pytest.mark.parametrize(
    ("lines", "unusable"),
    [
        (["gene,change", "NOSUCH,R175H", "TP53,what"], True),
        (["gene,change", "NOSUCH,R175H", "TP53,R213*"], False),
        (["gene,change"], False),
    ],
)
def test_a_file_is_unusable_if_none_of_its_rows_is_understood(predicted, lines, unusable):
    predicted(lines, tally=(tally := Tally()))
    assert tally.is_unusable == unusable


def raw_vcf(meta, *sites):
    lines = ["#CHROM POS ID REF ALT QUAL FILTER INFO", *(f"{site} . . ." for site in sites)]
    return ["##fileformat=VCFv4.2", meta, *(line.replace(" ", "\t") for line in lines)]


def test_untranslated_regions_sort_between_the_benign_and_the_harmless(predicted):
    sites = ["17 5000 . C T", "13 20192782 . C T", "17 7676154 . G C", "17 7675088 . CG C"]
    table = predicted(raw_vcf("##reference=GRCh38", *sites), sort=True)
    assert table["POS"].to_pylist() == ["7675088", "7676154", "20192782", "5000"]


@pytest.mark.parametrize("genome", ["hg18.fa", "file:///ref/chm13v2.0.fa", "GRCm39"])
def test_a_vcf_that_names_another_genome_is_not_read_on_ours(predicted, genome):
    for site in ("12 25289551 . C A", "12 25245350 . C A"):  # KRAS G12V on hg18, and on GRCh38
        table = predicted(raw_vcf(f"##reference={genome}", site))
        assert table["status"].to_pylist() == ["unsupported"]


def test_a_folder_does_not_name_the_genome(predicted):
    table = predicted(raw_vcf("##reference=/home/mm10/genome.fa", "12 25245350 . C A"))
    assert table["variant"].to_pylist() == ["G12V"]


def test_a_row_that_names_another_genome_is_not_read_on_ours(predicted):
    rows = ["12,25289551,C,A,hg18", "12,25289551,C,A,36", "12,25245350,C,A,38"]
    table = predicted(["chr,pos,ref,alt,build", *rows])
    assert table["status"].to_pylist() == ["unsupported", "unsupported", "ok"]
    assert table["input"][0].as_py() == "12:25289551:C:A"


@pytest.mark.parametrize("header", [["chrom,start,end,ref,alt"], []])
def test_a_start_that_counts_from_zero_is_not_read_as_the_base_before(predicted, header):
    rows = ["chr12,25245350,25245351,C,A", "chr12,25245350,25245350,C,A"]
    rows += ["chr12,25245349,25245351,ACC,TTT", "chr12,25245350,25245351,-,A"]
    table = predicted([*header, *rows], assembly="GRCh38")
    assert table["variant"].to_pylist() == [None, "G12V", "G12K", None]
    assert ["BED" in (why or "") for why in table["reason"].to_pylist()] == [1, 0, 0, 0]
