"""No reader loses a line: each is in a row, in the header, blank, or reported."""

import random
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import Workbook

from deogen.errors import DeogenError
from deogen.io.lines import Fate
from deogen.prediction.batch import Tally, predict_source
from deogen.prediction.setup import set_up
from deogen.sources.labels import read_labels
from deogen.sources.scans import read_score_set
from deogen.variants.proteome import human_proteome
from deogen.variants.readers.formats import open_variants
from deogen.variants.readers.records import Reading

TP53 = human_proteome()["P04637"].sequence
VCF = (
    '##fileformat=VCFv4.2\n##INFO=<ID=CSQ,Description="Format: Allele|Consequence|Feature|HGVSp">\n'
    "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO"
)
# The header, and a row with a change and a remark.
FORMATS = {
    "list": ("", "TP53 {change} # {remark}"),
    "csv": ("gene,change,label,remark", "TP53,{change},benign,{remark}"),
    "tsv": ("gene\tremark\tchange\tlabel", "TP53\t{remark}\t{change}\tbenign"),
    "no header": ("", "S1;TP53;{change};{remark}"),
    "mavedb": ("hgvs_pro,score,remark", "p.{change},0.5,{remark}"),
    "humsavar": ("Preamble\n____ ____", "TP53   P04637  VAR_000001  p.{change}  LB/B  -  {remark}"),
    "vep": (
        "#Uploaded_variation\tConsequence\tFeature\tHGVSp\tExtra",
        "{change}\tmissense_variant\tENST00000269305\tp.{change}\t{remark}",
    ),
    "vcf": (VCF, "c1\t9\t{remark}\tC\tT\t.\t.\tCSQ=T|missense_variant|ENST00000269305|p.{change}"),
}
REMARKS = [
    "",
    "new",
    '"',
    '"see above',
    'of 2"',
    '"fine"',
    "#3",
    "'",
    "see UniProt VAR_007757 p.Cys61Gly",
]
STRAYS = ["", " ", "# comment", '# a " quote', "## more", "#", "Total: 5", '"', "- - -"]
contents = st.lists(
    st.tuples(st.sampled_from(REMARKS), st.lists(st.sampled_from(STRAYS), max_size=1)),
    min_size=5,
    max_size=9,
)


def saved(folder, kind, content):
    """The file, and each change by the number of its line."""
    header, row = FORMATS[kind]
    lines, changes = header.splitlines(), {}
    for position, (remark, strays) in enumerate(content, 100):
        change = f"{TP53[position - 1]}{position}W"
        lines.append(row.format(change=change, remark=remark))
        changes[len(lines)] = change
        lines += strays
    (folder / "file.txt").write_text("\n".join([*lines, ""]))
    return folder / "file.txt", lines, changes


def checked(path):
    """The results, once the summary and the lines that gave rows are seen to add up."""
    source, tally = open_variants(path, Reading(), implied=True), Tally()
    tables = predict_source(set_up("TP53"), source, explain=False, lines=True, tally=tally)
    rows = [row for table in tables for row in table.to_pylist()]
    account = tally.account
    assert sorted({row["line"] for row in rows}) == list(account.lines(Fate.ROW))
    assert tally.counts.total() == len(rows)
    for fate in (Fate.SKIPPED, Fate.CONTINUED, Fate.MERGED):
        for first in list(account.lines(fate))[:1]:
            assert any(f"{account.count(fate):,} " in r and f" {first}" in r for r in tally.remarks)
    return rows, account


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("accounts")


@pytest.mark.parametrize("kind", FORMATS)
@settings(max_examples=25)
@given(content=contents)
def test_every_variant_gets_its_row_whatever_surrounds_it(folder, kind, content):
    path, lines, changes = saved(folder, kind, content)
    rows, account = checked(path)
    assert {row["line"]: row["variant"] for row in rows if row["variant"]} == changes
    assert account.total == len(lines)
    assert not any(lines[number - 1].strip(' "') for number in account.lines(Fate.BLANK))
    assert account.count(Fate.HEADER) == len(FORMATS[kind][0].splitlines())


@settings(max_examples=15)
@given(content=contents)
def test_so_it_does_in_a_workbook(folder, content):
    _, lines, changes = saved(folder, "tsv", content)
    book = Workbook()
    for line in lines:
        book.active.append(line.split("\t"))
    book.save(folder / "book.xlsx")
    rows, _ = checked(folder / "book.xlsx")
    assert {row["line"]: row["variant"] for row in rows if row["variant"]} == changes


@pytest.mark.parametrize("kind", ["csv", "tsv", "humsavar"])
@settings(max_examples=15)
@given(content=contents)
def test_every_label_is_kept_and_skipped_lines_are_reported(folder, kind, content):
    path, lines, changes = saved(folder, kind, content)
    labels = read_labels([path])
    assert labels.variants.names()["variant"] == list(changes.values())
    told = sum(int(note.split()[0]) for note in labels.files[0].notes if note[0].isdecimal())
    below = lines[len(FORMATS[kind][0].splitlines()) :]
    lacking = sum(bool(line.strip()) for line in below) - labels.counts["rows"] - told
    assert -sum(not line.strip() for line in below) <= lacking <= 0  # A cell may hold blank lines.


@settings(max_examples=15)
@given(content=contents)
def test_every_measurement_is_kept(folder, content):
    path, lines, changes = saved(folder, "mavedb", content)
    (assay,) = read_score_set(path, "TP53")
    assert assay.changes == list(changes.values())
    assert len(assay) + sum(assay.left_out.values()) >= sum(
        bool(line.strip()) for line in lines[1:]
    )


SEEDS = [
    path.read_bytes()
    for path in sorted((Path(__file__).parents[2] / "cases").iterdir())
    if path.suffix != ".xlsx"
] + [
    b"chr,pos,ref,alt,gene,HGVSc\n17,7675088,C,T,TP53,c.524G>A\n7,140753336,A,T,BRAF,c.1799T>A\n",
    b"Chr\tStart\tRef\tAlt\tAAChange.refGene\n17\t7675088\tC\tT\tTP53:NM_000546:exon5:c.G524A:p.R175H\n",
    b"input\taccession\tvariant\tstatus\treason\tmodel\nx\tP04637\tR175H\tok\t\ta\ny\t\t\tz\tWhy.\ta\n",
    b"TP53 R175H\nchr17:7675088:C:T\nNM_000546.6:c.524G>A\n",
]
PIECES = [*(bytes([byte]) for byte in b'\t\n\r,;|=:"#&./*-@ 09AT'), "é²".encode(), b"9" * 5000]


def damaged(draw):
    """One of the sample files, with a few pieces cut out, repeated or put in."""
    data = draw.choice(SEEDS)
    for _ in range(draw.randint(1, 5)):
        start = len(data) - draw.randint(0, min(len(data), draw.choice([150, 400, 5000])))
        end, other = start + draw.choice([0, 1, 3, 30]), draw.choice(SEEDS)
        borrowed = other[draw.randrange(len(other)) :][:40]
        new = draw.choice(
            [b"", draw.choice(PIECES), draw.choice(PIECES), data[start:end] * 3, borrowed]
        )
        data = data[:start] + new + data[end:]
    return data


def check_damaged(path, seed):
    path.write_bytes(data := damaged(random.Random(seed)))
    try:
        _, account = checked(path)
    except DeogenError:
        return
    assert account.total == len(data.splitlines())


def test_a_damaged_file_is_refused_or_fully_accounted_for(folder):
    for seed in range(40):
        check_damaged(folder / "damaged.txt", seed)
