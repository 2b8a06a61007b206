import pytest

from deogen.errors import UnusableFileError

VEP = "Allele|Consequence|SYMBOL|Feature|Protein_position|Amino_acids"


def vcf(key, fields, *records, meta=""):
    lines = [
        f"##fileformat=VCFv4.2{meta}",
        '##INFO=<ID=AF,Number=A,Type=Float,Description="">',
        f'##INFO=<ID={key},Number=.,Type=String,Description="Format: {fields}">',
        "#CHROM POS ID REF ALT QUAL FILTER INFO FORMAT mother child".replace(" ", "\t"),
        *(f"contig1 9 . {record} GT:DP 0/1:7 1|2:9".replace(" ", "\t") for record in records),
    ]
    return "\n".join(lines)


def csq(allele, mutant):
    return f"{allele}|missense_variant|TP53|ENST00000269305|175|R/{mutant}"


def results(rows):
    return [row["result"] for row in rows]


def test_a_row_for_each_allele_and_gene_with_its_context(read):
    entries = [csq("A", "L"), csq("T", "H"), "T|upstream_gene_variant|WRAP53|ENST00000396463||"]
    entries += ["T|regulatory_region_variant||ENSR1||"]
    rows = read(vcf("CSQ", VEP, f"C T,A 50 LowGQ AF=0.1,0.2;CSQ={','.join(entries)}"), info=["AF"])
    assert [(row["ALT"], row["AF"], row["SYMBOL"], row["result"]) for row in rows] == [
        ("T", "0.1", "TP53", "TP53 R175H"),
        ("T", "0.1", "WRAP53", "not_missense"),
        ("A", "0.2", "TP53", "TP53 R175L"),
    ]
    shown = [rows[2][name] for name in ("CHROM", "POS", "FILTER", "ALLELE_NUM", "mother", "child")]
    assert shown == ["contig1", "9", "LowGQ", "2", "0/1", "1|2"]


@pytest.mark.parametrize(
    ("alleles", "first", "second"),
    [
        ("AC AT,AA,A", "T", "A"),
        ("C T,A,CT", "T", "A"),
        ("CG TG,CA", "TG", "CA"),
        ("CG TG,CA", "T", "A"),
    ],
)
def test_alleles_are_matched_as_vep_spells_them(read, alleles, first, second):
    rows = read(vcf("vep", VEP, f"{alleles} . . vep={csq(second, 'L')},{csq(first, 'H')}"))
    assert results(rows)[:2] == ["TP53 R175H", "TP53 R175L"]


def test_a_line_split_after_annotation_takes_only_its_own_allele(read):
    entries = f"CSQ={csq('T', 'H')},{csq('A', 'L')}"
    rows = read(vcf("CSQ", VEP, f"C A . . {entries}", f"C G . . {entries}"))
    assert results(rows) == ["TP53 R175L", "unsupported"]


@pytest.mark.parametrize("alt", ["CT", "*", "<DEL>"])
def test_an_indel_never_takes_the_score_of_a_substitution_on_the_line_it_was_split_from(read, alt):
    assert results(read(vcf("CSQ", VEP, f"C {alt} . . CSQ={csq('T', 'H')}"))) == ["unsupported"]


def test_alleles_that_cannot_be_told_apart_get_no_score(read):
    rows = read(vcf("CSQ", VEP, f"CC TC,CT . . CSQ={csq('T', 'H')},{csq('T', 'L')}"))
    assert results(rows) == ["unsupported"] * 2


def test_indels_are_matched_too(read):
    frameshift = "{}|frameshift_variant|TP53|ENST00000269305|175|R/X".format
    records = (
        f"T TT,TTT . . CSQ={frameshift('TT')}",
        f"C CT . . CSQ={csq('T', 'H')},{frameshift('CT')}",
    )
    assert results(read(vcf("CSQ", VEP, *records))) == ["unsupported", *["not_missense"] * 2]


def test_a_gene_has_one_row_by_whatever_id(read):
    entries = "T|missense_variant|TP53|ENSG00000141510|ENST00000269305|175|R/H,"
    entries += "T|missense_variant|TP53|7157|NM_001126115.2|43|R/H"
    fields = VEP.replace("SYMBOL", "SYMBOL|Gene")
    assert results(read(vcf("CSQ", fields, f"C T . . CSQ={entries}"))) == ["TP53 R175H"]


def test_annovar(read):
    block = (
        "ANNOVAR_DATE=2020;Func.refGene=exonic{};Gene.refGene=TP53;ExonicFunc.refGene="
        "nonsynonymous_SNV;AAChange.refGene=TP53:NM_000546:exon5:c.G524{}:p.R175{};ALLELE_END"
    ).format
    info = ";".join([block("", "A", "H"), block("\\x3bsplicing", "T", "L")])
    rows = read(vcf("DP", "", f"C T,A . . {info}", f"C A . . {info}"))
    assert results(rows) == ["TP53 R175H", "TP53 R175L", "unsupported"]
    assert [row["splicing"] for row in rows] == [False, True, False]


def test_vep_without_transcripts_is_not_taken_as_canonical(read):
    fields = "Allele|Consequence|SYMBOL|Protein_position|Amino_acids"
    rows = read(vcf("CSQ", fields, "C T . . CSQ=T|missense_variant|TP53|175|R/H"))
    assert results(rows) == ["other_isoform"]


def test_snpeff(read):
    entry = "{}|missense_variant|MODERATE|TP53|TP53|transcript|NM_000546.6||||{}|||175/393||{}"
    good, wrong_build = (
        entry.format("T", "p.Arg175His", ""),
        entry.format("A", "p.Arg175Leu", "WARNING_REF_DOES_NOT_MATCH_GENOME"),
    )
    rows = read(vcf("ANN", "", f"C A,T . . ANN={good},{wrong_build}"))
    assert results(rows) == ["unsupported", "TP53 R175H"]


def test_bcftools(read):
    entry = "{}|TP53|ENST00000269305|protein_coding|-|175R>175{}|9C>{}"
    both = f"{entry.format('missense', 'H', 'T')},{entry.format('stop_gained', '*', 'A')}"
    rows = read(vcf("BCSQ", "", f"C A,T . . BCSQ={both}", "C T . . BCSQ=@8", "C T . . AF=1"))
    assert results(rows) == ["not_missense", "TP53 R175H", "unsupported", "unsupported"]


def test_a_bcftools_record_that_moved_is_not_called_harmless(read):
    entry = "stop_gained|TP53|ENST00000269305|protein_coding|-|175R>175*|7C>T"
    assert results(read(vcf("BCSQ", "", f"C T . . BCSQ={entry}"))) == ["unsupported"]


def test_the_assembly_is_read_from_the_header(read):
    record = "C G . . BCSQ=missense|PERM1|ENST00000433179|protein_coding|-|599E>599Q|9C>G"
    for length, result in [(248956422, "PERM1 E599Q"), (249250621, "PERM1 E693Q")]:
        content = vcf("BCSQ", "", record, meta=f"\n##contig=<ID=1,length={length}>")
        assert results(read(content)) == [result]


def test_spliceai_counts_for_its_own_allele(read):
    scores = "SpliceAI=T|TP53|0|0|0|0|1|2|3|4,A|TP53|0|0.4|0|0|1|2|3|4"
    rows = read(vcf("CSQ", VEP, f"C T,A . . {scores};CSQ={csq('T', 'H')},{csq('A', 'L')}"))
    assert [row["splicing"] for row in rows] == [False, True]


def test_without_annotation_the_coordinates_serve(read):
    content = vcf("DP", "", "G A,C . . DP=3").replace("contig1\t9", "17\t7676230")
    rows = read(f"{content}\nnot a record\n")
    assert results(rows) == ["TP53 P47S", "TP53 P47A", "unreadable"]


def test_an_unknown_info_field_is_refused(read):
    with pytest.raises(UnusableFileError, match="no INFO field DP"):
        read(vcf("CSQ", VEP), info=["DP"])


def test_without_bases_allele_numbers_hold_only_while_the_line_is_whole(read):
    fields = VEP.replace("Allele", "ALLELE_NUM")
    entries = f"CSQ={csq(1, 'H')},{csq(2, 'L')},{csq(3, 'P')}"
    rows = read(vcf("CSQ", fields, *(f"C {alts} . . {entries}" for alts in ("T,A,G", "A,G", "G"))))
    assert results(rows) == ["TP53 R175H", "TP53 R175L", "TP53 R175P", *["unsupported"] * 3]


def test_an_entry_in_another_layout_is_not_passed_over_for_a_harmless_one(read):
    entries = f"CSQ=T|intron_variant|TP53|ENST00000269305||,{csq('T', 'H')}|more"
    assert results(read(vcf("CSQ", VEP, f"C T . . {entries}"))) == ["unsupported"]


def test_a_splice_mark_counts_under_any_key(read):
    marks = "MC=SO:0001630|splice_region_variant", "ada_score=0.9", "DEOGEN_NOTE=splicing"
    rows = read(vcf("CSQ", VEP, *(f"C T . . {mark};CSQ={csq('T', 'H')}" for mark in marks)))
    assert [row["splicing"] for row in rows] == [True, True, False]


def test_genotypes_are_never_shown_under_another_samples_name(read):
    whole = vcf("CSQ", VEP, f"C T . . CSQ={csq('T', 'H')}")
    for damaged in (f"{whole}\t1/1\n", whole.replace("\t0/1:7", "") + "\n"):
        assert [(row["result"], row["mother"]) for row in read(damaged)] == [("unreadable", "")]
    with pytest.raises(UnusableFileError, match="cut short in line 5"):
        read(whole[:-20])
