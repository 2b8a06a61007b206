import numpy as np
import pysam
import pytest
from Bio.Data.CodonTable import unambiguous_dna_by_id
from Bio.Seq import reverse_complement, translate
from hypothesis import given
from hypothesis import strategies as st

import deogen
from deogen.errors import DeogenError, UnusableFileError
from deogen.variants.codons import Bases, genetic_code
from deogen.variants.dna import locate
from deogen.variants.genome import INTRON_AFTER, MAIN, POSITION_BITS, REVERSE, UNMAPPED, genome_map
from deogen.variants.hgvs import GenomicChange
from deogen.variants.identifiers import find_protein
from deogen.variants.notation import Mention, parse_variant
from deogen.variants.resolution import Resolver
from deogen.variants.snvs import missense_snvs


def effect(outcome):
    if outcome.substitution:
        return outcome.substitution.mutant
    return outcome.codon.mutants if outcome.codon else outcome.kind


@pytest.mark.parametrize(("mitochondrial", "table"), [(False, 1), (True, 2)])
def test_the_genetic_codes_are_biopythons(mitochondrial, table):
    known = unambiguous_dna_by_id[table]
    assert genetic_code(mitochondrial) == known.forward_table | dict.fromkeys(
        known.stop_codons, "*"
    )


@pytest.mark.parametrize(
    ("text", "assembly", "result"),
    [
        ("chr12:25245350:C:A", "GRCh38", ("KRAS", "G12V", "NM_004985.5", "c.35G>T")),
        ("12:25398284:C:A", "GRCh37", ("KRAS", "G12V", "NM_004985.5", "c.35G>T")),
        ("chr6:26092913:G:A", "GRCh38", ("HFE", "C282Y", "NM_000410.4", "c.845G>A")),
        ("chr1:11796321:G:A", "GRCh38", ("MTHFR", "A222V", "NM_005957.5", "c.665C>T")),
        ("12:25245350:CC:AA", "GRCh38", ("KRAS", None, "NM_004985.5", "c.34_35delinsTT")),
        ("12:25245349:ACC:TTT", "GRCh38", ("KRAS", "G12K", "NM_004985.5", "c.34_36delinsAAA")),
        ("m.14484T>C", "", ("MT-ND6", "M64V", "ENST00000361681", "c.190A>G")),
        ("m.3460G>A", "GRCh37", ("MT-ND1", "A52T", "ENST00000361390", "c.154G>A")),
        ("KRAS c.35G>T", "", ("KRAS", "G12V", "NM_004985.5", "c.35G>T")),
        ("CALM2 c.293A>G", "", ("CALM2", "N98S", "NM_001743.6", "c.293A>G")),
        ("NM_004456.5:c.1936T>A", "", ("EZH2", "Y641N", "NM_004456.5", "c.1936T>A")),
        ("chr17:7675993:C:T", "GRCh38", ("TP53", None, "NM_000546.6", "c.375+1G>A")),
        ("chr17:7675238:T:C", "GRCh38", ("TP53", None, "NM_000546.6", "c.376-2A>G")),
    ],
)
def test_published_variants(text, assembly, result):
    outcome = Resolver(assembly=assembly).resolve(parse_variant(text))
    change = outcome.substitution and str(outcome.substitution)
    assert (outcome.protein.gene, change, outcome.transcript, outcome.coding_change) == result


@pytest.mark.parametrize(
    ("texts", "status", "words"),
    [
        ("17:7675088:C:T TP53:c.524G>A", "needs_sequence", "R175H or R175K or R175Q"),
        ("m.8993T>G", "needs_sequence", "L156R or L156W"),
        ("17:7675088:A:T TP53:c.524T>A", "reference_mismatch", "Codon 175"),
        ("TP53:c.5240G>A", "reference_mismatch", "1,182 coding bases"),
        (
            "17:7675088:CG:C 17:7675088:C:CA TP53:c.100del TP53:c.100dup",
            "not_missense",
            "frameshift",
        ),
        ("17:7675087:GCGC:G 17:7675088:-:AAA TP53:c.100_102del", "not_missense", "in-frame"),
        ("17:7676593:A:G 17:7676591:CCAT:C TP53:c.2T>C TP53:c.1del", "not_missense", "start loss"),
        ("17:7669611:A:G TP53:c.1180T>C", "not_missense", "stop loss"),
        ("17:7675992:A:C 17:7675990:TGACC:T TP53:c.375+2T>G", "not_missense", "splice-site"),
        ("TP53:c.370_375+3del TP53:c.376-1G>A", "not_missense", "splice-site"),
        ("17:7675989:C:T TP53:c.375+5G>A", "not_missense", "in a splice region"),
        ("17:7675994:C:T TP53:c.375G>A", "not_missense", "synonymous change in a splice region"),
        ("17:g.7675040_7675250dup", "not_missense", "splice-site"),  # around exon 5
        ("17:g.7675088dup 17:g.7675085_7675088dup", "not_missense", "frameshift"),
        ("17:g.7675300_7675950dup", "not_missense", "outside"),
        ("17:g.7660000_7690000dup", "not_missense", "<DUP>"),
        ("17:g.7669609_7669611del TP53:c.1180_1182del", "not_missense", "stop loss"),
        ("TP53:c.-1_1insA TP53:c.1dup TP53:c.1182_*1insA", "not_missense", "unknown effect"),
        ("17:7676594:T:TA 17:7669608:G:GA 17:g.7676594dup", "not_missense", "unknown effect"),
        ("TP53:c.5000del TP53:c.5000+50G>A", "reference_mismatch", "1,182 coding bases"),
        ("17:83257442:A:C MT:16570:A:C", "reference_mismatch", "ends before"),
        ("17:7675088:C:.", "not_missense", "placeholder"),
        ("17:7675900:C:T TP53:c.375+50G>A TP53:c.-5G>A TP53:c.*5G>A", "not_missense", "outside"),
        ("TP53:c.-5_*5del 17:7675088:C:<DEL>", "not_missense", "rearrangement"),
        ("TP53:c.(?_-1)_(366+1_367-1)del TP53:c.5_6insSVA", "not_missense", "rearrangement"),
        ("NC_000017.11:g.(?_7669609)_(7676594_?)dup", "not_missense", "rearrangement"),
        ("TP53:c.77-?_418+?del 17:g.7600000_7675088inv", "not_missense", "rearrangement"),
        ("17:7675088:C", "unreadable", "cannot be read"),
        ("TP53:c.523_528delinsAAAAAA", "unsupported", "multiple change"),
        ("TP53:c.523_528delinsAAATAA", "not_missense", "stop gain"),
        ("12:25209908:A:C KRAS:c.455T>G", "other_isoform", "canonical"),
        ("chrUn_KI270302v1:1000:A:C", "unsupported", "none of them"),
    ],
)
def test_what_is_not_scored_is_named(told, texts, status, words):
    for text in texts.split():
        result = told(text, assembly="GRCh38")
        assert (result.startswith(status), words in result) == (True, True), (text, result)


def test_an_exon_that_grch37_has_out_of_frame_is_not_called_non_coding(told):
    assert "R227Q" in told("2:31754395:C:T", assembly="GRCh37")  # SRD5A2
    assert "outside" not in told("2:31805706:G:C", assembly="GRCh37")


@pytest.mark.parametrize(
    ("assembly", "place", "gene"),
    [
        ("GRCh38", "2:88857500", "IGKC"),
        ("GRCh38", "2:88857685", "IGKC"),  # its splice site
        ("GRCh37", "2:89157000", "IGKC"),
        ("GRCh38", "7:142801100", "TRBC2"),
    ],
)
def test_genes_without_a_whole_transcript_are_not_called_non_coding(told, assembly, place, gene):
    result = told(f"{place}:A:C", assembly=assembly)
    assert result.startswith("unsupported") and gene in result


@pytest.mark.parametrize(
    ("text", "assembly"),
    [
        ("13:20192782:C:T", "GRCh38"),  # GJB2 c.-23+1G>A
        ("13:20766921:C:T", "GRCh37"),
        ("13:20766921:C:T", None),
        ("17:7687376:C:T", "GRCh38"),  # TP53 c.-29+1G>A
    ],
)
def test_a_splice_site_of_an_untranslated_exon_is_not_called_harmless(text, assembly):
    (reason,) = deogen.predict_many([text], assembly=assembly).reason
    assert "perhaps at a splice site" in reason and "assess it by other means" in reason


def test_an_annotator_knows_the_untranslated_exons_better(told):
    dna = GenomicChange("13", 20191000, "C", "T")
    assert "untranslated" in told(Mention("", "", dna=dna), assembly="GRCh38")
    annotated = Mention("GJB2", "", terms="intron_variant", dna=dna)
    assert "outside the coding sequence;" in told(annotated, assembly="GRCh38")


@pytest.mark.parametrize("assembly", ["GRCh38", "GRCh37"])
@pytest.mark.parametrize("gene", ["FOXL3", "ZNF892", "SMIM43", "DELEC1"])
def test_a_gene_without_exons_is_not_called_non_coding(told, gene, assembly):
    genome, protein = genome_map(assembly), find_protein(gene)
    near = genome.blocks_near(0, 25 << POSITION_BITS)
    block = next(b for b in near if genome.protein_of_locus[b.locus] == protein.index)
    chromosome, position = divmod(block.start + 5, 1 << POSITION_BITS)
    assert "outside" not in told(f"{chromosome}:{position}:N:C", assembly=assembly)


def test_a_splice_site_beside_an_unmapped_stretch_is_named_on_its_own_strand():
    genome, wanted, checked = genome_map("GRCh38"), REVERSE | MAIN | INTRON_AFTER, 0
    for block in genome.blocks_near(1 << POSITION_BITS, 4 << POSITION_BITS):
        if block.flags & wanted == wanted and block.protein_offset >= 0:
            first = genome.blocks_near(block.start - 1, block.start - 1)[0]
            if first.flags & UNMAPPED and first.locus == block.locus:
                chromosome, position = divmod(block.start - 1, 1 << POSITION_BITS)
                change = GenomicChange(str(chromosome), position, "C", "T")
                assert locate(change, "GRCh38", Bases())[0].coding_change.endswith("G>A")
                checked += 1
    assert checked


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("X:76937961:C:A", "E929D, unless GRCh37 has Gln"),  # ATRX, rs3088074
        ("11:108380334:T:A", "D1967V, unless GRCh37 has Asn"),  # EXPH5, rs1943382
    ],
)
def test_a_codon_in_which_grch37_has_another_allele_needs_its_sequence(told, text, words):
    result = told(text, assembly="GRCh37")
    assert result.startswith("needs_sequence") and words in result


def test_the_input_or_the_genome_settles_grch37s_allele(told, tmp_path, monkeypatch):
    assert "ok: P46100 E929K" in told("X:76937963:C:T", assembly="GRCh37")
    assert "ok: P46100 E929D" in told("X:77682469:C:A", assembly="GRCh38")
    # A made-up allele near the start of a chromosome, so that the genome is small.
    alleles = {find_protein("TP53").index: {7: "N"}}
    monkeypatch.setattr("deogen.variants.codons.older_alleles", lambda: alleles)
    assert "unless" in told("17:7579893:T:A", assembly="GRCh37")
    for codon, result in [("GAT", "ok: P04637 D7V"), ("AAT", "reference_mismatch")]:
        bases = "N" * 7_579_891 + reverse_complement(codon)
        (path := tmp_path / f"{codon}.fa").write_text(f">17\n{bases}\n")
        pysam.faidx(str(path))
        assert result in told("17:7579893:T:A", assembly="GRCh37", bases=Bases(path))


def test_a_scan_of_grch37_leaves_out_such_a_codon():
    for assembly, is_listed in [("GRCh38", True), ("GRCh37", False)]:
        snvs = missense_snvs(find_protein("EXPH5"), assembly, Bases())
        assert (1967 in snvs.variants.position) == is_listed


def test_a_protein_that_two_transcripts_encode_between_them_is_placed(told):
    assert "ok: Q9Y520 A906T" in told("1:171509327:G:A", assembly="GRCh37")  # PRRC2C, rs760644
    assert "ok: Q9Y520 A906T" in told("NM_001387844.1:p.Ala908Thr")


def test_a_mane_transcript_as_long_as_the_protein_by_chance_is_another_isoform(told):
    assert told("NM_001388419.1:p.Pro1704Arg").startswith("ok: O60229 P1702R")  # KALRN


def test_the_mitochondrion_of_hg19_is_another_sequence(told):
    assert told("chrM:3460:G:A", assembly="GRCh37").startswith("unsupported")
    assert told("chrM:3460:G:A", assembly="GRCh38").startswith("ok")


@given(st.integers(3, 1178), st.text("ACGT", min_size=1, max_size=3))
def test_every_way_of_giving_bases_agrees_with_translation(tp53, offset, alt):
    cds, places, path = tp53
    start = offset - offset % 3
    alt = alt[: start + 3 - offset]
    ref, last = cds[offset : offset + len(alt)], offset + len(alt)
    if ref == alt or places[offset] - places[last - 1] > 2:
        return
    expected = translate(cds[start:offset] + alt + cds[last : start + 3])
    name = parse_variant(f"TP53 c.{offset + 1}_{last}del{ref}ins{alt}")
    change = GenomicChange("17", places[last - 1], *map(reverse_complement, (ref, alt)))
    for mention in (name, Mention("", "", dna=change)):
        for bases in (Bases(path), Bases(None, lambda: {"NM_000546.6": cds})):
            assert effect(Resolver(assembly="GRCh38", bases=bases).resolve(mention)) == expected
        assert expected in effect(Resolver(assembly="GRCh38").resolve(mention))
    assert effect(Resolver(bases=Bases(path)).resolve(name)) == expected


def test_a_base_that_the_genome_or_mane_lacks_gets_no_score(told, tp53):
    cds, _, path = tp53
    for bases in (Bases(path), Bases(None, lambda: {"NM_000546.6": cds})):
        for text in ("17:7675089:T:A", "TP53 c.523A>T"):
            assert told(text, assembly="GRCh38", bases=bases).startswith("reference_mismatch")


def test_mane_is_fetched_once_and_only_when_needed(told):
    calls = []

    def fetch():
        calls.append(1)
        raise DeogenError("no network")

    bases = Bases(None, fetch)
    assert (told("KRAS c.35G>T", bases=bases)[:2], calls) == ("ok", [])
    assert {told("TP53 c.524G>A", bases=bases)[:14] for _ in range(2)} == {"needs_sequence"}
    assert calls == [1]


def test_a_file_that_is_no_genome_is_refused(tmp_path):
    (tmp_path / "proteins.fa").write_text(">P04637\nMEEP\n")
    for name in ("proteins.fa", "absent.fa"):
        with pytest.raises(UnusableFileError):
            Bases(tmp_path / name)


def test_the_quick_test_misses_nothing_that_the_full_one_finds():
    places = np.arange(7675900, 7676700)
    near = genome_map("GRCh38").near_coding(17, places, places)
    found = [bool(locate(GenomicChange("17", int(p), "N", "A"), "GRCh38", Bases())) for p in places]
    assert (near >= found).all()
    assert 0 < sum(found) <= near.sum() < sum(found) + 50


@pytest.mark.parametrize("has_sequence", [True, False])
def test_the_listed_snvs_are_those_that_resolve(tp53, has_sequence):
    cds, places, path = tp53
    bases = Bases(path if has_sequence else None)
    snvs = missense_snvs(find_protein("TP53"), "GRCh38", bases)
    rows = zip(snvs.position.tolist(), map(chr, snvs.ref), map(chr, snvs.alt), strict=True)
    listed = dict(zip(rows, snvs.variants.names()["variant"], strict=True))
    resolved = {}
    for place, ref in zip(places, reverse_complement(cds)[::-1], strict=True):
        for alt in set("ACGT") - {ref}:
            (outcome,) = locate(GenomicChange("17", place, ref, alt), "GRCh38", bases)
            if outcome.substitution:
                resolved[place, ref, alt] = str(outcome.substitution)
    assert listed == resolved if has_sequence else listed.items() < resolved.items()
    assert (snvs.undecided == 0, snvs.misfits) == (has_sequence, 0)
    assert [places[number - 1] for number in snvs.coding_position] == snvs.position.tolist()


def test_a_coordinate_in_two_genes_has_the_higher_score_and_notes_the_other():
    result = deogen.predict("m.8531A>G")
    scores = {name: deogen.predict(name).score for name in ("MT-ATP8 T56A", "MT-ATP6 N2S")}
    best, other = sorted(scores, key=scores.get, reverse=True)
    assert (f"{result.gene} {result.variant}", other.split()[1] in result.note) == (best, True)


def test_python_takes_coordinates_and_a_genome(tp53):
    result = deogen.predict("chr17:7675088:C:T", assembly="hg38", reference=tp53[2])
    assert (result.variant, result.coding_change) == ("R175H", "c.524G>A")
    parts = deogen.predict_many([("chr12", 25245350, "C", "A")], assembly="GRCh38")
    assert list(parts.variant) == ["G12V"]
    assert result.score == deogen.predict("TP53 R175H").score


def test_the_command_takes_every_form(run):
    words = "chr12:25245350:C:A KRAS c.35G>T NC_000012.11:g.25398284C>A rs1801133 -f tsv"
    status, out, _ = run("predict", *words.split())
    assert status == 0
    assert [row.split("\t")[3] for row in out.splitlines()[1:]] == ["G12V"] * 3 + ["A222V"]
