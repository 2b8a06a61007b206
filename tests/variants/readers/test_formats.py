import csv
import datetime
import gzip
import io
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import Workbook

from deogen.errors import DeogenError, UnusableFileError
from deogen.io.lines import LONGEST_LINE, FileTooLargeError
from deogen.variants.readers.formats import open_variants
from deogen.variants.readers.records import Reading

CLEAN = "gene,variant,remark\nTP53,R175H,hot\nBRCA1,C61G,\nTP53,R213*,stop\n"
EXPECTED = ["TP53 R175H", "BRCA1 C61G", "not_missense"]


def results(rows):
    return [row["result"] for row in rows]


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", ",,\n,,\n\n"),
        CLEAN.lower(),
        CLEAN.upper(),
        f"\ufeff{CLEAN}",
        f"sep=,\n{CLEAN}",
        f"Variants, seen in 2024,\n\n{CLEAN}",
        f"# a comment\n#{CLEAN}# the end",
        CLEAN.replace("hot", '"hot,\n""spot"""'),
        CLEAN.replace("hot", '"hot'),
        CLEAN.replace("hot", "hot,spot"),
        "TP53 R175H\n\n# BRCA1 C64G\n  brca1:p.Cys61Gly  \nTP53\tR213*",
        '"TP53","R175H"\r\n"BRCA1","C61G"\r\n,\r\n"TP53","R213*"',
        *(
            f"{title}\nTP53 R175H\nBRCA1 C61G\nTP53 R213*"
            for title in ("My variants", "Mutation list")
        ),
        f"TP53 R175H,,\n{CLEAN}",
        CLEAN.replace("gene,variant", "Gen,Austausch"),
        CLEAN.replace("remark", ""),
        CLEAN.partition("\n")[2].replace(",\n", ",mutation\n"),
        "s1 TP53 R175H 0.5\ns2 BRCA1 C61G 0\ns3 TP53 R213* 0",
        '"gene","variant"\n"1","TP53","R175H"\n"2","BRCA1","C61G"\n"3","TP53","R213*"',
        "variant\nTP53 R175H\nBRCA1:C61G\nTP53,R213*\n",
        "gene   change\nTP53   R175H\nBRCA1  C61G\nTP53   R213*\n",
    ],
)
def test_files_as_people_save_them_give_the_clean_result(read, saved):
    assert results(read(saved)) == EXPECTED


@pytest.mark.parametrize(
    "saved",
    [
        "TP53 R175H\nBRCA1 C61G\nnew variant\nTP53 R213*",
        "TP53 R175H\nBRCA1 C61G\n# variants\nTP53 R213*",
        "TP53,R175H,hot\nBRCA1,C61G,\ngene,variant,remark\nTP53,R213*,stop",
    ],
)
def test_no_variant_is_lost_above_a_line_that_looks_like_a_header(read, saved):
    assert [result for result in results(read(saved)) if result in EXPECTED] == EXPECTED


def test_a_first_row_without_a_variant_is_not_taken_for_a_header(read):
    assert len(read("PTEN,deletion,x\nTP53,R175H,y\nBRCA1,C61G,z")) == 3


def test_gzip(read):
    assert read(gzip.compress(CLEAN.encode()), "variants.csv.gz") == read(CLEAN)


cells = st.text(st.characters(codec="utf-8", exclude_characters="\r\0\ufeff"), max_size=12)


@given(st.lists(st.tuples(cells, cells), min_size=1, max_size=5), st.sampled_from(",;\t"))
def test_whatever_the_csv_module_writes_reads_back(read, remarks, delimiter):
    text = io.StringIO()
    rows = [["TP53", first, "R175H", second] for first, second in remarks]
    csv.writer(text, delimiter=delimiter).writerows([["gene", "a", "change", "b"], *rows])
    found = [(row["a"], row["b"], row["result"]) for row in read(text.getvalue())]
    assert found == [(first.strip(), second.strip(), "TP53 R175H") for first, second in remarks]


HEADERS = [
    "",
    "gene,variant\n",
    "uniprot;ref;position;alt;transcript;consequence;spliceai\n",
    "Name\tProtein change\n",
    "Chr,Start,AAChange.refGene,ExonicFunc.refGene\n",
    "#Uploaded_variation\tConsequence\tProtein_position\tAmino_acids\tExtra\n",
    "Hugo_Symbol\tHGVSp_Short\tTranscript_ID\tall_effects\n",
    "input,accession,variant,status,model\n",
    *(
        f'##fileformat=VCFv4.2\n##INFO=<ID={key},Description="Format: {fields}">\n'
        f"#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\tS\n1\t5\t.\tA\tG,T\t.\t.\t{key}="
        for key, fields in [
            ("CSQ", "Allele|Consequence|Feature|Protein_position|Amino_acids"),
            ("ANN", ""),
            ("BCSQ", ""),
        ]
    ),
]
WORDS = "TP53 R175H p. ENST00000269305 missense 175 R/H 175R>175H G A 5A>G @ - . 9e9 ² 1/1"
pieces = st.sampled_from([*WORDS.split(), *'\t\t\n,,;||||:="#& '])


@settings(max_examples=300)
@given(st.sampled_from(HEADERS), st.lists(pieces, max_size=40).map("".join) | st.binary())
def test_no_file_ends_in_a_traceback(read, header, body):
    with suppress(DeogenError):
        rows = read(header.encode() + (body.encode() if isinstance(body, str) else body))
        assert all(row["result"] for row in rows)


def workbook(path, **sheets):
    book = Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)


def test_a_workbook_with_a_title_numbers_and_a_date(read):
    rows = [["Cohort 3"], [], ["Gene", "Ref", "Position", "Alt"], ["TP53", "Arg", 175.0, "His"]]
    rows += [[datetime.datetime(2024, 9, 2), "R", 12, "C"]]
    workbook(read.folder / "a.xlsx", about=[["Read me"]], data=rows)
    scored, dated = read(None, "a.xlsx")
    assert scored["result"] == "TP53 R175H"
    assert "turned into a date" in dated["why"]


def test_no_sheet_of_variants_is_passed_over_in_silence(read):
    workbook(
        read.folder / "b.xlsx", one=[["variant"], ["TP53 R175H"]], two=[["variant"], ["BRCA1 C61G"]]
    )
    with pytest.raises(UnusableFileError, match="--sheet"):
        read(None, "b.xlsx")
    assert results(read(None, "b.xlsx", sheet="two")) == ["BRCA1 C61G"]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("absent.txt", None, "No such file"),
        ("empty.txt", b"\n\n", "no variants"),
        ("other.csv", b"a,b,c\n1,2,3\n", "--change-column"),
        ("windows.csv", CLEAN.encode("utf-16"), "UTF-8"),
        ("cut.csv.gz", gzip.compress(CLEAN.encode())[:-12], "cannot be read"),
        ("damaged.xlsx", b"PK\3\4 and no more", "Excel"),
        ("damaged.parquet", b"PAR1", "Parquet"),
        ("long.txt", b"TP53 R175H\n" + b"A" * (LONGEST_LINE + 1), "line 2 .* 16 MB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unusable_file_is_refused_with_its_cause(read, name, content, cause):
    with pytest.raises(UnusableFileError, match=cause):
        read(content, name)


def test_a_bad_row_stops_no_other(read):
    rows = read(f"TP53 R175H\n#N/A ???\n{'MK' * 20_001} M1K\n17 7675088 C T\nBRCA1 C61G\n")
    assert results(rows) == [
        "TP53 R175H",
        "unknown_protein",
        "unsupported",
        "needs_sequence",
        "BRCA1 C61G",
    ]
    assert "40,000" in rows[2]["why"]
    assert "--reference" in rows[3]["why"]


@pytest.mark.parametrize("start", ["variant", "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO"])
def test_short_lines_under_a_wide_header_count_towards_the_limit(tmp_path, start):
    header = "\t".join([start, *(f"c{number}" for number in range(2000))])
    (tmp_path / "wide.txt").write_text(f"{header}\n" + "TP53 R175H\n" * 2000)
    with pytest.raises(FileTooLargeError):
        list(open_variants(tmp_path / "wide.txt", Reading(), most_bytes=1_000_000).records)
