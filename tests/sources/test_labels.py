import gzip
import hashlib
from itertools import count

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from deogen.errors import UnusableFileError, UsageError
from deogen.sources.labels import labels_of_tables, read_labels
from deogen.variants.proteome import human_proteome
from deogen.variants.readers.tables import read_table
from deogen.variants.residues import AMINO_ACIDS

RECEPTOR = human_proteome()["P36897"]
HEADER = "protein,change,label"
PREAMBLE = (
    "-----\n  UniProt - Swiss-Prot Protein Knowledgebase\n-----\nName: humsavar.txt\n___ ___\n"
)


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    folder, numbers = tmp_path_factory.mktemp("labels"), count()

    def table(*lines):
        path = folder / f"{next(numbers)}.txt"
        path.write_text("".join(f"{line}\n" for line in lines))
        return path

    return table


def change(position, *, matching=True):
    residue = RECEPTOR.sequence[position - 1]
    wild_type = residue if matching else "W" if residue != "W" else "C"
    return f"{wild_type}{position}{'D' if wild_type != 'D' else 'E'}"


def kept(labels):
    variants = labels.variants
    rows = zip(variants.wild_type, variants.position, variants.mutant, strict=True)
    names = [f"{AMINO_ACIDS[before]}{at}{AMINO_ACIDS[after]}" for before, at, after in rows]
    return dict(zip(names, labels.pathogenic.tolist(), strict=True))


def met(counts):
    return {fate: number for fate, number in counts.items() if number and fate != "rows"}


@pytest.mark.parametrize(
    "lines",
    [
        [HEADER, "TGFBR1,R487W,pathogenic", "P36897,p.Asn45Ser,benign"],
        [
            "id\tref\tposition\tmutant\ttarget",
            "P36897\tR\t487\tW\tDISEASE",
            "P36897\tN\t45\tS\tPOLYMORPHISM",
        ],
        ["target_id\tlabel", "NP_004603.1:p.Arg487Trp\t1", "NP_004603.1:p.Asn45Ser\t0"],
        ["gene;variant;verdict", "TGFBR1;R487W;Likely pathogenic", "TGFBR1;N45S;Benign"],
        [
            PREAMBLE
            + "TGFBR1  P36897  VAR_900001  p.Arg487Trp  LP/P  -  A disease, type 1 [MIM:1]",
            "-  P36897  VAR_900002  p.Asn45Ser  LB/B  rs1  -\n\n-----\nCopyrighted",
        ],
        [
            PREAMBLE + "TGFBR1 P36897 VAR_900001 p.Arg487Trp Disease       - A disease",
            "TGFBR1 P36897 VAR_900002 p.Asn45Ser  Polymorphism  - -",
        ],
        [
            "#AlleleID\tName\tGeneSymbol\tClinicalSignificance\tClinSigSimple",
            "1\tNM_004612.4(TGFBR1):c.1459C>T (p.Arg487Trp)\tTGFBR1\tPathogenic\t1",
            "2\tNM_004612.4(TGFBR1):c.134A>G (p.Asn45Ser)\tTGFBR1\tLikely benign\t0",
        ],
    ],
)
def test_each_layout_gives_the_same_labels(table, lines):
    labels = read_labels([table(*lines)])
    assert list(kept(labels).items()) == [("N45S", False), ("R487W", True)]
    assert set(labels.variants.protein) == {RECEPTOR.index}


def test_every_row_is_accounted_for(table):
    rows = {
        "pathogenic": "P36897,R487W,1",
        "benign": "P36897,N45S,0",
        "repeat": "TGFBR1,Asn45Ser,0",
        "unclassified": "P36897,R487W,VUS",
        "unreadable": "P36897,hello,1",
        "unsupported": "P36897,134A>G,1",
        "not_missense": "P36897,R487*,1",
        "unknown_protein": "NOSUCHGENE,N45S,1",
        "out_of_range": "P36897,A900D,1",
        "reference_mismatch": "P36897,W45S,1",
        "excluded": f"P36897,{change(100)},1",
    }
    path = table(HEADER, *rows.values())
    labels = read_labels([path], exclude=[table("gene,change", f"TGFBR1,{change(100)}")])
    assert met(labels.counts) == dict.fromkeys(rows, 1)
    assert labels.files[0].sha256 == hashlib.sha256(path.read_bytes()).hexdigest()
    assert sum(line.split()[0] == "1" for line in labels.report()) == len(rows)


def test_conflicts_within_and_between_files(table):
    first = table(HEADER, "P36897,N45S,1", "P36897,N45S,0", "P36897,R487W,1", "P36897,R487Q,1")
    second = table(HEADER, "P36897,N45S,1", "P36897,R487W,0", "P36897,R487Q,1", "P36897,R487P,0")
    labels = read_labels([first, second])
    assert kept(labels) == {"R487P": False, "R487Q": True}
    assert labels.in_file.tolist() == [[False, True], [True, True]]
    assert [met(file.counts) for file in labels.files] == [
        {"pathogenic": 1, "conflict": 2, "conflict_between_files": 1},
        {"benign": 1, "conflict_between_files": 2, "repeat_between_files": 1},
    ]


@given(
    st.lists(
        st.lists(st.tuples(st.integers(2, 7), st.booleans()), min_size=1), min_size=1, max_size=3
    )
)
def test_exactly_the_undisputed_variants_are_kept(table, files):
    files[0].append((50, True))
    paths = [
        table(HEADER, *(f"P36897,{change(at)},{int(bad)}" for at, bad in rows)) for rows in files
    ]
    everything = {row for rows in files for row in rows}
    labels = read_labels(paths)
    assert kept(labels) == {
        change(at): bad for at, bad in everything if (at, not bad) not in everything
    }
    for file, rows in zip(labels.files, files, strict=True):
        assert sum(met(file.counts).values()) == file.counts["rows"] == len(rows)


def test_a_chance_match_on_another_numbering_is_left_out(table):
    shifted = [f"P36897,{change(at, matching=at == 10)},1" for at in (10, 20, 30)]
    other = table(HEADER, f"P36897,{change(40)},0", *[f"P36897,{change(50, matching=False)},0"] * 2)
    labels = read_labels([table(HEADER, *shifted, shifted[0], shifted[0]), other])
    assert met(labels.files[0].counts) == {"doubtful_numbering": 3, "reference_mismatch": 2}
    assert kept(labels) == {change(40): False}


@pytest.mark.parametrize(
    ("matching", "expected"),
    [
        ([True] * 3, {"pathogenic": 3}),
        ([True] * 2, {"other_isoform": 2}),
        ([True] * 5 + [False], {"other_isoform": 6}),
    ],
)
@pytest.mark.parametrize("name", ["TGFBR1,NM_999999999.1", "TGFR1_HUMAN_r5_90_b0.5,"])
def test_an_unknown_numbering_counts_only_if_its_own_rows_prove_it(table, name, matching, expected):
    changes = [change(at, matching=matches) for at, matches in enumerate(matching, 10)]
    rows = [f"{name},{text},1" for text in [*changes, "M1V"]]
    others = "TGFBR1,,N45S,0", "NONE1_HUMAN_b0.5,,N45S,0"
    labels = read_labels([table("gene,transcript,change,label", *rows, *others)])
    assert met(labels.counts) == {"benign": 1, "unknown_protein": 1, "not_missense": 1, **expected}


def test_exclusion_ignores_labels_and_doubts(table):
    labelled = table(HEADER, "P36897,N45S,0", "P36897,R487W,1")
    doubtful = table(HEADER, "P36897,N45S,odd", "P36897,W46S,odd", "P36897,W47S,odd")
    assert kept(read_labels([labelled], exclude=[doubtful])) == {"R487W": True}
    with pytest.raises(UnusableFileError, match="exclude none"):
        read_labels([labelled], exclude=[table(HEADER, "NOSUCHGENE,N45S,1")])


def test_positive_names_the_label_and_finds_its_column(table):
    path = table("gene,change,ward,group", "TGFBR1,N45S,4,control", "TGFBR1,R487W,5,case")
    assert kept(read_labels([path], positive="case")) == {"N45S": False, "R487W": True}
    with pytest.raises(UsageError, match="'case'"):
        read_labels([table(HEADER, "P36897,N45S,0")], positive="case")


def test_stars_apply_where_a_file_has_them(table):
    starred = table(f"{HEADER},review_stars", "P36897,N45S,0,0", "P36897,R487W,1,1")
    labels = read_labels([starred, table(HEADER, "P36897,R487Q,1")], min_stars=1)
    assert met(labels.counts) == {"pathogenic": 2, "few_stars": 1}
    assert "no review status" in labels.files[1].notes[-1]


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ([HEADER], "no rows"),
        (["a,b", "1,2"], "needs the columns"),
        (["protein,change", "P36897,N45S"], "column of labels"),
        (["protein,change,a,b", "P36897,N45S,benign,1"], "column of labels"),
        (["protein,change,DMS_score_bin", "P36897,N45S,1"], "--positive"),
        ([HEADER, "P36897,N45S,case", "P36897,R487W,control"], "'case', 'control'.*--positive"),
        ([HEADER, "P36897,W45S,1"], "no usable label.*1 with the wrong reference"),
    ],
)
def test_an_unusable_file_is_refused_with_its_cause(table, lines, cause):
    with pytest.raises(UnusableFileError, match=cause):
        read_labels([table(*lines)])


def test_what_has_no_checksum_is_refused(tmp_path):
    for path in ("-", tmp_path):
        with pytest.raises(UnusableFileError, match="regular file"):
            read_labels([path])


def test_numbering_is_judged_across_chunks(table, monkeypatch):
    monkeypatch.setattr("deogen.sources.label_variants._ROWS_AT_ONCE", 2)
    shifted = [f"P36897,{change(at, matching=at == 10)},1" for at in (10, 20, 30)]
    labels = read_labels([table(HEADER, "TP53,P72R,0", *shifted, "TP53,R175H,1")])
    assert kept(labels) == {"P72R": False, "R175H": True}


def test_a_frame_gives_what_its_file_gives(table):
    path = table(HEADER, "P36897,R487W,1", "P36897,N45S,0")
    assert labels_of_tables([(path, read_table(path))]).report() == read_labels([path]).report()


@pytest.mark.shared
def test_humsavar_against_a_direct_count(shared_data):
    path = shared_data / "labels/humsavar_2020_trimmed.tsv.gz"
    proteome, matching = human_proteome(), set()
    sequences = {protein.accession: protein.sequence for protein in proteome}
    for line in gzip.decompress(path.read_bytes()).decode().splitlines()[1:]:
        accession, before, at, after, label = line.split("\t")
        if (
            label != "UNCLASSIFIED"
            and sequences.get(accession, "")[int(at) - 1 : int(at)] == before
        ):
            key = (proteome.offsets[proteome.index_of[accession]] + int(at) - 1) * 20
            matching.add((key + AMINO_ACIDS.index(after), label == "DISEASE"))
    labels = read_labels([path])
    found = set(zip(labels.variants.key, labels.pathogenic, strict=True))
    assert found <= matching
    assert len(matching - found) <= labels.counts["doubtful_numbering"] < 200


@pytest.mark.shared
@pytest.mark.parametrize(
    "name",
    [
        "humsavar_added_2021_2025.csv.gz",
        "clinvar_2026_test.parquet",
        "clinvar_cpt_since2017_revel.csv.gz",
        "clinvar_eve_labels.csv.gz",
        "clinvar_varipred_train.tsv.gz",
        "clinvar_varipred_test.tsv.gz",
        "dbnsfp42a_13_proteins.tsv.gz",
        "grimm2015_varibench_selected.csv.gz",
        "grimm2015_exovar.csv.gz",
        "formats/humsavar_2026_03_excerpt.txt.gz",
        "formats/clinvar_web_2024_MSH2.txt.gz",
        "formats/clinvar_web_old_BMPR2.txt.gz",
    ],
)
def test_real_files_load_with_their_labels_the_right_way_round(shared_data, humsavar, name):
    labels = read_labels([shared_data / "labels" / name])
    _, ours, theirs = np.intersect1d(
        labels.variants.key, humsavar.variants.key, return_indices=True
    )
    assert len(ours) > 10
    assert (labels.pathogenic[ours] == humsavar.pathogenic[theirs]).mean() > 0.7


@pytest.fixture(scope="module")
def humsavar(shared_data):
    return read_labels([shared_data / "labels/humsavar_2020_trimmed.tsv.gz"])


def test_humsavars_harmless_haemoglobin_variants_are_kept_but_not_trusted(table):
    humsavar = table(
        HEADER, "HBB,L29P,Polymorphism", "HBB,E7K,Polymorphism", "HBB,E7V,Disease",
        "TP53,P72R,Polymorphism",
    )  # fmt: skip
    current = table("HBA1  P69905  VAR_002719  p.Val2Glu  LB/B  -  -")
    labels = read_labels([humsavar, current, table(HEADER, "HBB,E7K,benign", "HBB,K18Q,LB/B")])
    assert len(labels) == 6
    assert sorted(labels.variants[~labels.trusted].names()["variant"]) == ["L29P", "V2E"]
    assert labels.report()[-1].startswith("2 of them")
