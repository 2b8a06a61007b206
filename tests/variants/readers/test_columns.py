import pytest
from openpyxl import Workbook

from deogen.errors import DeogenError, UnusableFileError, UsageError


def table(*rows):
    return "".join("\t".join(row.split(" | ")) + "\n" for row in rows)


@pytest.mark.parametrize(
    "content",
    [
        table("UniProt ID | AA change", "P04637 | p.Arg175His"),
        table("id | ref | position | mutant", "P04637 | R | 175 | H"),
        table(
            "chrom | pos | ref | alt | gene | ref_aa | aa_pos | alt_aa",
            "17 | 9 | C | T | TP53 | R | 175 | H",
        ),
        table("variant | gene | mutation", "17-7675088-C-T | TP53 | R175H"),
        table("accession | gene | protein", "sample 7 | TP53 | p.R175H"),
        table("uniprot | gene | change", "NA | TP53 | R175H"),
        table("gene | change | T2D | feature", "TP53 | R175H | substitution | DNA binding"),
        table(
            "Transcript | HGVS Consequence | VEP Annotation",
            "ENST00000269305.9 | p.Arg175His | missense_variant",
        ),
    ],
)
def test_columns_are_found_by_their_usual_names(read, content):
    assert [row["result"] for row in read(content)] == ["TP53 R175H"]


@pytest.mark.parametrize("position", ["1699", "1,699", "1.699", "1 699", "1699.0", "1.699E+03"])
def test_positions_as_spreadsheets_show_them(read, position):
    (row,) = read(table("gene | wt | position | mut", f"BRCA1 | R | {position} | W"))
    assert row["result"] == "BRCA1 R1699W"


def test_columns_can_be_named(read):
    content = table("a | b | c | d | e", "TP53 | R248Q | R | 175 | H")
    assert read(content, protein_column="a", change_column="b")[0]["result"] == "TP53 R248Q"
    parts = {"ref_column": "c", "position_column": "d", "alt_column": "e"}
    assert read(content, protein_column="a", **parts)[0]["result"] == "TP53 R175H"
    for names in ({"change_column": "z"}, {"change_column": "b", "protein_column": "z"}):
        with pytest.raises(DeogenError, match="no column 'z'"):
            read(content, **names)


def test_a_transcript_column_is_obeyed_unless_it_is_turned_off(read):
    content = table("gene | change | transcript", "TP53 | R175H | uc002gij.3")
    assert read(content)[0]["result"] == "other_isoform"
    assert read(content, transcript_column="")[0]["result"] == "TP53 R175H"


@pytest.mark.parametrize("cell", ["NM_001126115.1", "NM_001126115.1:c.524G>A"])
def test_a_transcript_is_obeyed_whatever_its_column_is_called(read, cell):
    (row,) = read(table("gene | change | x", f"TP53 | R175H | {cell}"))
    assert row["result"] == "reference_mismatch"
    assert (
        read(table("uniprot | change | x", f"P04637 | R175H | {cell}"))[0]["result"] == "TP53 R175H"
    )


def test_an_isoform_column_is_obeyed(read):
    (row,) = read(table("uniprot | isoform | change", "P04637 | P04637-2 | R175H"))
    assert row["result"] == "other_isoform"


def test_a_column_of_descriptions_yields_to_one_of_genes(read):
    rows = "TP53 | p53 | R175H", "PTEN | phosphatase | R130Q", "BRCA1 | ligase | C61G"
    found = [row["result"] for row in read(table("gene | protein | change", *rows))]
    assert found == ["TP53 R175H", "PTEN R130Q", "BRCA1 C61G"]


def test_of_two_unnamed_columns_of_changes_none_is_guessed(read):
    with pytest.raises(DeogenError, match="all hold protein changes"):
        read(table("Gen | alt | neu", "EZH2 | Y646N | Y641N"))


def test_remarks_are_no_consequence(read):
    (row,) = read(table("gene | change | annotation", "TP53 | R175H | sister has a frameshift"))
    assert row["result"] == "TP53 R175H"


def test_bases_are_not_taken_for_residues(read):
    with pytest.raises(DeogenError, match="No column holds a protein change"):
        read(table("gene | pos | ref | alt", "TP53 | 245 | G | A"))
    (row,) = read(table("chr | pos | ref | alt | gene", "17 | 245 | G | A | TP53"))
    assert (row["result"], "outside the coding" in row["why"]) == ("not_missense", True)


def test_clinvar_is_read_from_name_alone(read):
    rows = read(
        table(
            "Name | Gene(s) | Protein change | Accession | VariationID",
            "NM_000546.6(TP53):c.524G>A (p.Arg175His) | TP53 | R248H, R175H | VCV01 | 1",
            "NM_000546.6(TP53):c.375+1G>A | TP53 | R248H | VCV02 | 2",
            "GRCh38/hg38 17p13.1(chr17:1-9)x1 | TP53|WRAP53 |  | VCV03 | 3",
        )
    )
    assert [row["result"] for row in rows] == ["TP53 R175H", "not_missense", "not_missense"]
    assert "splice-site" in rows[1]["why"]


def test_annovar_picks_the_canonical_transcript(read):
    changes = "TP53:NM_001126115:exon1:c.G128A:p.R248H;TP53:NM_000546:exon5:c.G524A:p.R175H"
    rows = read(
        table(
            "Chr | Start | Func.refGene | Gene.refGene | ExonicFunc.refGene | AAChange.refGene",
            f'17 | 1 | exonic;splicing | TP53 | nonsynonymous SNV | "{changes}"',
            "17 | 2 | exonic | TP53 | stopgain | TP53:NM_000546:exon6:c.C637T:p.R213X",
            "17 | 3 | intronic | TP53 | . | .",
            "17 | 4 | exonic | TP53 | nonframeshift substitution | TP53:NM_000546:exon5:p.R175Y",
        )
    )
    assert [row["result"] for row in rows] == [
        "TP53 R175H",
        "not_missense",
        "not_missense",
        "TP53 R175Y",
    ]
    assert [row["splicing"] for row in rows] == [True, False, False, False]


def test_maf_falls_back_on_all_effects(read):
    effects = "TP53,missense_variant,p.Arg43His,ENST00000504937,;"
    effects += "TP53,missense_variant,p.Arg175His,ENST00000269305,NM_000546.6"
    header = "Hugo_Symbol | Variant_Classification | HGVSp_Short | Transcript_ID | all_effects"
    start = "TP53 | Missense_Mutation | p.R43H | ENST00000504937 | "
    rows = read(table("#version 2.4", header, start + effects, start))
    assert [row["result"] for row in rows] == ["TP53 R175H", "TP53 R175H"]


def test_our_own_output_is_not_mapped_a_second_time(read):
    header = "input | accession | variant | status | transcript | model"
    (row,) = read(
        table(header, "NM_004456.5 Y646N | Q15910 | Y641N | ok | NM_004456.5 | default 1")
    )
    assert row["result"] == "EZH2 Y641N"


def test_our_own_output_still_warns_of_splicing(read):
    header = "input | accession | variant | status | note | model"
    (row,) = read(table(header, "17:9:C:T | P04637 | R175H | ok | An effect on splicing. | a"))
    assert row["splicing"]


def test_vep_text_gives_a_row_for_each_allele_and_gene(read):
    rows = read(
        table(
            "## ENSEMBL VARIANT EFFECT PREDICTOR",
            "#Uploaded_variation | Location | Allele | Gene | Feature | Consequence | "
            "Protein_position | Amino_acids | Extra",
            "v1 | 17:9 | T | ENSG00000141510 | ENST00000504937 | missense_variant | 43 | R/H | -",
            "v1 | 17:9 | A | ENSG00000141510 | ENST00000269305 | synonymous_variant | 175 | R | -",
            "v1 | 17:9 | T | ENSG00000141510 | ENST00000269305 | missense_variant | 175/393 | R/H"
            " | SpliceAI_pred_DS_AG=0.31",
            "v1 | 17:9 | T | ENSG00000141499 | ENST00000396463 | upstream_gene_variant | - | - | -",
        )
    )
    assert [(row["result"], row["Feature"][-4:], row["splicing"]) for row in rows] == [
        ("TP53 R175H", "9305", True),
        ("not_missense", "9305", False),
        ("not_missense", "6463", False),
    ]


@pytest.mark.parametrize(
    ("column", "value", "flagged"),
    [
        ("spliceai_ds_max", "0.2", True),
        ("spliceai_ds_max", "0.19", False),
        ("Splice AI", "0,35", True),
        ("SpliceAI", "T|TP53|0.01|0.00|0.50|0.00|-3|12|40|7", True),
        ("SpliceAI", "T|TP53|0.01|0.00|0.00|0.00|-3|12|40|7", False),
        ("SpliceAI_pred_DP_AG", "12", False),
        ("Consequence", "missense_variant&splice_region_variant", True),
    ],
)
def test_signs_of_splicing(read, column, value, flagged):
    (row,) = read(table(f"variant | {column}", f"TP53 R175H | {value}"))
    assert (row["result"], row["splicing"]) == ("TP53 R175H", flagged)


def results(rows):
    return [row["result"] for row in rows]


@pytest.mark.parametrize("marks", [('"', '"'), ('"see above', 'lesion 2"')])
@pytest.mark.parametrize("between", ["", "NRAS\tQ61R\n", "NRAS\tQ61R\tnew\n"])
def test_stray_quotes_that_pair_up_swallow_no_row(read, marks, between):
    text = "gene\tchange\tnote\nTP53\tR175H\t{}\n" + between + "KRAS\tG12D\t{}\n"
    expected = ["TP53 R175H", *["NRAS Q61R"] * bool(between), "KRAS G12D"]
    assert results(read(text.format(*marks))) == expected


@pytest.mark.parametrize("delimiter", ",;\t")
def test_ditto_marks_swallow_no_row_wherever_they_stand(read, delimiter):
    rows = ["gene note ref pos alt", "TP53 new R 175 H", 'SOD1 " A 5 V', 'KRAS " G 12 D']
    text = "\n".join(rows).replace(" ", delimiter)
    assert results(read(text)) == ["TP53 R175H", "SOD1 A5V", "KRAS G12D"]


@pytest.mark.parametrize("note", ["Father has:\nBRCA1, C61G, het", "\nseen twice"])
def test_a_remark_of_several_lines_stays_one_cell(read, note):
    (row,) = read(f'gene,change,note\nTP53,R175H,"{note}"\n')
    assert (row["result"], row["note"]) == ("TP53 R175H", note.strip())


def test_a_comment_may_start_with_a_number(read):
    assert results(read("#2024\n#1, from the lab\nTP53 R175H\n")) == ["TP53 R175H"]


def test_a_samples_number_is_no_comment(read):
    rows = read("#1,TP53,R175H\n# from the lab\n#2,KRAS,G12D\nS3,NRAS,Q61R\nS4,BRAF,V600E\n")
    assert results(rows) == ["TP53 R175H", "KRAS G12D", "NRAS Q61R", "BRAF V600E"]


@pytest.mark.parametrize(
    "names",
    [
        "Variant,Variant",
        "Variant,Second variant",
        "Mutation 1,Mutation 2",
        "AA change,AA change (allele 2)",
    ],
)
def test_a_second_allele_is_not_passed_over(read, names):
    with pytest.raises(UsageError, match=f"'{names.split(',')[0]}', .* all hold protein changes"):
        read(f"Gene,{names}\nCFTR,G551D,R117H\n")
    assert results(read(f"Gene,{names}\nCFTR,G551D,\n")) == ["CFTR G551D"]


def test_a_second_allele_may_come_late(read):
    with pytest.raises(UsageError, match="all hold protein changes"):
        read("Gene,Variant,Variant 2\n" + "CFTR,G551D,\n" * 300 + "CFTR,G551D,R117H\n")


@pytest.mark.parametrize(
    ("text", "column"),
    [
        ("Gene,Variant,Gene 2,Variant 2\nKRAS,G12D,NRAS,Q61K", "Variant 2"),
        ("Gene 1,Gene 2,Variant 1,Variant 2\nKRAS,NRAS,G12D,Q61K", "Variant 2"),
        ("Gene,Variant,Gene,Variant\nKRAS,G12D,NRAS,Q61K", "Variant_4"),
    ],
)
def test_a_second_change_goes_with_the_second_gene(read, text, column):
    assert results(read(text, change_column=column)) == ["NRAS Q61K"]


def test_a_legend_is_no_sheet_of_variants(read):
    workbook = Workbook()
    for row in (["gene", "change"], ["TP53", "R175H"]):
        workbook.active.append(row)
    for legend in ("TP53\nS100P\nKRAS", "P1,F12A\nP2,F13C", "Variant 1,first allele"):
        sheet = workbook.create_sheet()
        for line in legend.splitlines():
            sheet.append(line.split(","))
    workbook.save(read.folder / "legend.xlsx")
    assert results(read(None, "legend.xlsx")) == ["TP53 R175H"]


def test_one_change_in_two_notations_is_one_variant(read):
    assert results(read("Gene,Change,Change3\nCFTR,G551D,p.Gly551Asp\n")) == ["CFTR G551D"]
    assert results(read("Gene,Change,Change3\nTP53,R213*,Arg213Ter\n")) == ["not_missense"]


@pytest.mark.parametrize(
    ("text", "result"),
    [
        ("Accession,Gene,Change\nP01116,NRAS,G12D\n", "ambiguous_protein"),
        ("Gene,Change\nNRAS,KRAS G12D\n", "ambiguous_protein"),
        ("Accession,Gene,Change\nP01116,TP53,G12D\n", "KRAS G12D"),
        ("Accession,Gene,Change\nP0DP23,CALM2,N98S\n", "CALM1 N98S"),
        ("Accession,Gene,Change\nQ8N726,CDKN2A,R99Q\n", "CDKN2A R99Q"),
    ],
)
def test_a_row_that_names_two_proteins_is_ambiguous_if_the_change_fits_both(read, text, result):
    assert results(read(text)) == [result]


@pytest.mark.parametrize("header", [[], ["Gen", "Variante"]])
def test_no_sheet_of_variants_is_passed_over(read, header):
    workbook = Workbook()
    for sheet in (workbook.active, workbook.create_sheet("Second")):
        for row in (header, ["TP53", "R175H"], ["KRAS", "G12D"]):
            sheet.append(row)
    workbook.save(read.folder / "sheets.xlsx")
    with pytest.raises(UnusableFileError, match="--sheet"):
        read(None, "sheets.xlsx")
    assert results(read(None, "sheets.xlsx", sheet="Second")) == ["TP53 R175H", "KRAS G12D"]


@pytest.mark.parametrize(
    "content",
    [
        "chrom,pos,ref,alt\nchr17,7676230,G,A",
        'Chr,Start,End,Ref,Alt,build\n17,"7,676,230","7,676,230",g,a,hg38',
        "Chromosom;Stelle;Von;Nach;Probe\n17;7676230;G;A;x",
        "17 7676230 7676230 G A sample1",
        "NCBI_Build,Chromosome,Start_Position,Reference_Allele,Tumor_Seq_Allele1,"
        "Tumor_Seq_Allele2\n37,17,7579548,G,A,G",
        "sample,variant\nS1,17-7676230-G-A",
        "Gene,cDNA\nTP53,c.139C>T",
        "Gene,HGVSc,HGVSp\nTP53,c.139C>T,",
    ],
)
def test_a_table_may_give_only_dna(read, content):
    assert results(read(content)) == ["TP53 P47S"]


@pytest.mark.parametrize(
    "content",
    [
        "gene,transcript,change\nTP53,ENST00000504937;ENST00000269305,p.R43H;p.R175H",
        "gene,transcript,change\nTP53,NM_000546.6|ENST00000269305,p.R175H",
        'gene,HGVSp\nTP53,"NM_001126115.2:p.Arg43His,NM_000546.6:p.Arg175His"',
    ],
)
def test_a_cell_may_list_several_transcripts(read, content):
    assert results(read(content)) == ["TP53 R175H"]


@pytest.mark.parametrize(
    "content",
    [
        "gene,change,cDNA\nTP53,R248Q,c.524G>A",
        "gene,change,x\nTP53,R175L,c.524G>A",
        "build,chr,pos,ref,alt,gene,change\nhg38,17,7675088,C,T,TP53,R248Q",
        'gene,change\nTP53,"NM_000546.6:p.Arg175His,NM_007294.4:p.Cys61Gly"',
        "#Uploaded_variation\tConsequence\tFeature\tHGVSp\tProtein_position\tAmino_acids\n"
        "v1\tmissense_variant\tENST00000269305\tp.Arg175His\t248\tR/Q",
    ],
)
def test_a_row_that_contradicts_itself_has_no_score(read, content):
    (row,) = read(content)
    assert not row["result"].startswith(("TP53", "BRCA1"))


@pytest.mark.parametrize(
    ("column", "value", "flagged"),
    [
        ("Effekt", "splice_region", True),
        ("Comment", "may affect splicing", True),
        ("Near splice site", "Yes", True),
        ("Near splice site", "No", False),
        ("dbscSNV_ADA_SCORE", "0.93", True),
        ("pangolin_largest_ds", "-0.45", True),
        ("Distance to splice site", "1", False),
        ("Description", "splicing factor 3b subunit 1", False),
        ("Comment", "no effect on splicing", False),
    ],
)
def test_splice_marks_under_other_names(read, column, value, flagged):
    (row,) = read(table(f"variant | {column}", f"TP53 R175H | {value}"))
    assert (row["result"], row["splicing"]) == ("TP53 R175H", flagged)


def test_joined_tables_are_one_if_their_headers_agree_and_else_refused(read):
    first = "gene,change,sample\nTP53,R175H,a\n"
    assert results(read(f"{first}\ufeff{first}")) == ["TP53 R175H"] * 2
    with pytest.raises(UnusableFileError, match="line 3 is the header of a second table"):
        read(f"{first}sample,change,gene\nKRAS,G12D,NRAS\n")


def test_a_programs_table_that_stops_within_a_row_is_refused(read):
    whole = "gene,change,sample\n" + "TP53,R175Hfs*5,a\n" * 30
    with pytest.raises(UnusableFileError, match="cut short in line 31"):
        read(whole[:-7])
    assert len(read(whole[:-1])) == 30


@pytest.mark.parametrize("note", ["a, b\nc, d", "one\n \ntwo", "a,b\nc"])
def test_a_remark_of_several_lines_may_stand_before_the_change(read, note):
    (row,) = read(f'gene,note,change\nTP53,"{note}",R175H\n')
    assert (row["result"], row["note"]) == ("TP53 R175H", note)
