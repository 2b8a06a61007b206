import pytest

from deogen.errors import UnusableFileError

VEP = "Allele|Consequence|SYMBOL|Feature|Protein_position|Amino_acids"


def vcf(key, fields, *records, meta=""):
    lines = [
        f"##fileformat=VCFv4.2{meta}",
        '##INFO=<ID=AF,Number=A,Type=Float,Description="">',
        f'##INFO=<ID={key},Number=.,Type=String,Description="Format: {fields}">',
        "#CHROM POS ID REF ALT QUAL FILTER INFO FORMAT mother child".replace(" ", "\t"),
        *(f"17 9 . {record} GT:DP 0/1:7 1|2:9".replace(" ", "\t") for record in records),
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
    assert shown == ["17", "9", "LowGQ", "2", "0/1", "1|2"]


@pytest.mark.parametrize(
    ("alleles", "first", "second"),
    [
        ("T TT,TTT", "T", "TT"),
        ("AC A,AT", "-", "T"),
        ("CG TG,CA", "TG", "CA"),
        ("CG TG,CA", "T", "A"),
    ],
)
def test_alleles_are_matched_as_vep_spells_them(read, alleles, first, second):
    rows = read(vcf("vep", VEP, f"{alleles} . . vep={csq(second, 'L')},{csq(first, 'H')}"))
    assert results(rows) == ["TP53 R175H", "TP53 R175L"]


def test_a_line_split_after_annotation_takes_only_its_own_allele(read):
    entries = f"CSQ={csq('T', 'H')},{csq('A', 'L')}"
    rows = read(vcf("CSQ", VEP, f"C A . . {entries}", f"C G . . {entries}"))
    assert results(rows) == ["TP53 R175L", "unsupported"]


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
    assert results(rows) == ["not_missense", "TP53 R175H", "unsupported", "not_missense"]


def test_the_assembly_is_read_from_the_header(read):
    record = "C G . . BCSQ=missense|PERM1|ENST00000433179|protein_coding|-|599E>599Q|9C>G"
    for length, result in [(248956422, "PERM1 E599Q"), (249250621, "other_isoform")]:
        content = vcf("BCSQ", "", record, meta=f"\n##contig=<ID=1,length={length}>")
        assert results(read(content)) == [result]


def test_spliceai_counts_for_its_own_allele(read):
    scores = "SpliceAI=T|TP53|0|0|0|0|1|2|3|4,A|TP53|0|0.4|0|0|1|2|3|4"
    rows = read(vcf("CSQ", VEP, f"C T,A . . {scores};CSQ={csq('T', 'H')},{csq('A', 'L')}"))
    assert [row["splicing"] for row in rows] == [False, True]


def test_without_annotation_each_row_says_how_to_add_it(read):
    rows = read(vcf("DP", "", "C T,A . . DP=3") + "\nnot a record\n")
    assert results(rows) == ["unsupported", "unsupported", "unreadable"]
    assert "vep --cache" in rows[0]["why"]


def test_an_unknown_info_field_is_refused(read):
    with pytest.raises(UnusableFileError, match="no INFO field DP"):
        read(vcf("CSQ", VEP), info=["DP"])
