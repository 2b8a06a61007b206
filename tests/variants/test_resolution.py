from itertools import permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from deogen.variants.identifiers import find_protein
from deogen.variants.notation import Mention
from deogen.variants.proteome import human_proteome
from deogen.variants.resolution import Resolved, Resolver, choose
from deogen.variants.transcripts import read_transcript_proteins

CANONICAL, UNKNOWN = "ENST00000269305", "ENST00000999999"


@pytest.mark.parametrize(
    ("text", "start", "words"),
    [
        ("Q15910 p.Y646N", "reference_mismatch", ["646", "is I (Ile)", "isoform", "Y641N"]),
        ("HBB E6V", "reference_mismatch", ["first methionine", "E7V"]),
        ("AKT1:Asp46Glu", "ok: P31749 D46E", []),
        ("HGNC:11772 N45S", "ok: P36897 N45S", []),
        ("hgnc:11772:p.Asn45Ser", "ok: P36897 N45S", []),
        ("UniProtKB:P36897:N45S", "ok: P36897 N45S", []),
        ("H3-3A G34R", "ok: P84243 G34R", ["older numbering", "G35R"]),
        ("MTHFR C677T", "out_of_range", ["bases"]),
        ("BRCA1 185delAG", "unsupported", ["change of DNA"]),
        ("BRCA1 5382insC", "unsupported", ["change of DNA"]),
        ("CFTR 508del", "not_missense", ["in-frame"]),
        ("p14ARF R99Q", "ambiguous_protein", ["Q8N726", "P42771"]),
        ("NM_001110792.2 R167W", "reference_mismatch", ["R167W on NM_001110792.2"]),
        ("GNB1 p.Phe235%3D", "not_missense", ["synonymous"]),
        ("ALDH3A2 p.Gln35ArgfsTer7", "not_missense", ["frameshift"]),
        ("TP53 R213*", "not_missense", ["stop gain"]),
        ("TP53 p.Met1?", "not_missense", ["start loss"]),
        ("TP53 M1I", "not_missense", ["start loss"]),
        ("Q9NZV5 V428A", "ok: Q9NZV5 V428A", []),
        ("Q9NZV5 p.Sec462Gly", "unsupported", ["selenocysteine"]),
        ("Q9NZV5 C462G", "reference_mismatch", ["U (Sec)"]),
        ("YAP1 D170N:I193K", "unsupported", ["multiple change"]),
        ("CDKN2A G101W", "ok: P42771 G101W", ["another product", "Q8N726"]),
        ("ALK5 N45S", "ok: P36897 N45S", ["TGFBR1"]),
        ("TP53 R394H", "out_of_range", ["393"]),
        ("TP53 D0H", "out_of_range", []),
        ("NOSUCHGENE R213*", "unknown_protein", []),
        ("R175H", "unknown_protein", ["--protein"]),
        ("NM_000546.6(BRCA1):p.Arg175His", "ambiguous_protein", ["TP53", "BRCA1"]),
    ],
)
def test_inputs_that_broke_other_tools(told, text, start, words):
    result = told(text)
    assert result.startswith(start)
    assert [word for word in words if word not in result] == []


def test_another_isoform_is_mapped_and_both_numberings_are_shown(told):
    assert told("NM_004456.5:p.Tyr646Asn").startswith("ok: Q15910 Y641N Y646N on NM_004456.5")
    assert "NM_004456.5, another isoform, this is Y646N" in told("EZH2 Y641N")


def test_mane_transcripts_of_one_gene_are_mapped_by_the_codons_that_they_share(told):
    # KRAS4B is MANE Select, and has its own last exon after residue 150. UniProt has KRAS4A.
    assert told("NM_004985.5(KRAS):c.35G>A (p.Gly12Asp)").startswith("ok: P01116 G12D")
    assert told("NM_004985.5:p.Val152Gly").startswith("other_isoform")
    # BRAF's Plus Clinical transcript has 40 more residues, and ClinVar's V640E.
    assert told("NM_001374258.1:p.Val640Glu").startswith("ok: P15056 V600E")


def test_a_list_of_transcripts_is_not_taken_for_its_first(told):
    mention = Mention("TP53", "R175H", "NM_000546.6;NM_001126115.1")
    assert told(mention).startswith("other_isoform")


def test_residues_that_only_the_other_isoform_has_are_not_mapped(told):
    # EZH2's MANE protein has five more residues after 297.
    assert told("NM_004456.5:p.Asn300Asp").startswith("other_isoform")


@pytest.mark.parametrize(
    ("text", "result"),
    [
        ("NM_000335.5:p.Glu1783Lys", "Q14524 E1784K"),  # SCN5A
        ("NM_001267550.2:p.Cys31712Arg", "Q8WZ42 C30071R"),  # TTN
        ("NM_001048174.2:p.Gly368Asp", "Q9UIF7 G393D"),  # MUTYH
        ("NM_001005242.3:p.Cys752Arg", "Q99959 C796R"),  # PKP2
        ("NM_001370658.1:p.Asp424His", "P43251 D444H"),  # BTD
        ("NM_024426.6:p.Arg467Trp", "P19544 R394W"),  # WT1
        ("NM_206926.2:p.Gly281Ser", "Q9NZV5 G315S"),  # SELENON
        ("NM_001126115.1:p.Arg43His", "P04637 R175H"),
    ],
)
def test_published_names_on_other_isoforms(told, text, result):
    assert told(text).startswith(f"ok: {result}")


def test_a_matching_residue_proves_nothing(told):
    assert told("P04637-2 R175H").startswith("other_isoform")
    # SCN5A's neonatal exon 6 is as long as the adult one, and mostly alike.
    assert told("NM_198056.3:p.Arg222Gln").startswith("ok")
    assert told("NM_001099404.2:p.Arg222Gln").startswith("other_isoform")


def test_a_transcript_whose_start_has_moved_is_not_read_in_its_old_numbering(told):
    # Version 1 began 14 residues earlier. G382 in it and G368 in version 2 are one residue.
    assert told("NM_001048171.1:p.Gly382Asp").startswith("ok: Q9UIF7 G393D")
    assert not told("NM_001048171.2:c.1103G>A").startswith(("ok", "needs_sequence"))


def test_a_minor_transcript_with_a_start_of_its_own_is_trusted_only_if_never_revised(told):
    # In 2019, residue 57 of this isoform was PLEKHG5's first.
    change = f"{find_protein('PLEKHG5').sequence[99]}156W"
    assert told(f"NM_001042663.1:{change}").startswith("ok")
    for name in (f"NM_001042663.3:{change}", f"NM_001042663:{change}", "NM_001042663.3:c.466A>G"):
        assert told(name).startswith("other_isoform") and "may have moved" in told(name)


def test_older_versions_count_only_where_the_protein_kept_its_length(told):
    assert told("NM_000546.5:p.Arg175His").startswith("ok: P04637 R175H")
    assert told("NM_001103170.3:p.Pro104Ser").startswith("ok: Q5VUY0")
    assert told("NM_001103170.1:p.Pro104Ser").startswith("other_isoform")


def test_an_id_whose_gene_model_changed_since_grch37_is_read_by_its_assembly(told):
    # On GRCh37 this transcript was 94 residues shorter; E599 there is E693, and both are E.
    assert human_proteome()["Q5SV97"].sequence[598:693:94] == "EE"
    assert told("ENST00000433179 E599Q", assembly="GRCh38").startswith("ok: Q5SV97 E599Q")
    assert told("ENST00000433179 E599Q", assembly="GRCh37").startswith("ok: Q5SV97 E693Q")
    assert told("ENST00000433179 E599Q").startswith("other_isoform")


def test_a_stated_length_must_be_that_of_the_known_protein(told):
    mention = Mention("TP53", "R175H", "ENST00000269305", "missense_variant", 393)
    assert told(mention).startswith("ok")
    assert told(mention._replace(length=394)).startswith("ok")  # with the stop codon
    assert told(mention._replace(length=354)).startswith("other_isoform")


def test_the_users_fasta_maps_an_isoform_of_titin(told, tmp_path):
    titin = human_proteome()["Q8WZ42"].sequence
    (tmp_path / "t.fa").write_text(f">NP_001254479.2 NM_001267550.2\n{titin[:500]}{titin[600:]}*\n")
    sequences = read_transcript_proteins(tmp_path / "t.fa")
    for name in ("NM_001267550.2", "NP_001254479"):
        result = told(f"{name}:{titin[29_999]}29900W", sequences=sequences)
        assert result.startswith(f"ok: Q8WZ42 {titin[29_999]}30000W")
    assert told(f"NM_001267550.1:{titin[29_999]}29900W", sequences=sequences)[:2] != "ok"


@given(st.integers(0, len(human_proteome()) - 1), st.integers(1, 600), st.sampled_from("ALSG"))
def test_a_change_is_ok_exactly_when_its_reference_residue_is_there(index, position, wild_type):
    protein = human_proteome()[index]
    resolved = Resolved.of(
        [Resolver().resolve(Mention(protein.accession, f"{wild_type}{position}W"))]
    )
    there = protein.sequence[position - 1 : position] == wild_type
    assert resolved.ok.tolist() == [there]
    assert resolved.variants.position.tolist() == [position] * there


@pytest.mark.parametrize("text", ["MUTYH G396D", "KRAS D153V"])
def test_a_neighbour_that_fits_by_chance_is_not_suggested_where_mane_differs(told, text):
    assert told(text).startswith("reference_mismatch")
    assert "methionine" not in told(text)


@pytest.mark.parametrize(
    ("change", "assembly", "start"),
    [
        ("F635L", "GRCh37", "ok: P15056 F635L"),
        ("F635L", "", "other_isoform"),
        ("F635L", "GRCh38", "ok: P15056 F595L"),
        ("V600E", "", "ok: P15056 V600E"),
        ("V600E", "GRCh38", "reference_mismatch"),
    ],
)
def test_an_id_that_changed_after_grch37_is_not_read_in_its_old_numbering(
    told, change, assembly, start
):
    # This transcript of BRAF gained 40 residues. F635 on it is now F595, and both are F.
    assert told(f"ENST00000288602 {change}", assembly=assembly).startswith(start)


def outcome_in_any_order(*mentions):
    outcomes = [choose(Resolver(), order)[1] for order in permutations(mentions)]
    assert len({(o.transcript, o.substitution, o.note, str(o.error)) for o in outcomes}) == 1
    return outcomes[0]


def on_tp53(transcript, change, terms="missense_variant"):
    return Mention("TP53", change, transcript, terms)


def test_the_canonical_transcript_is_picked_even_if_another_matches_by_chance():
    outcome = outcome_in_any_order(on_tp53(UNKNOWN, "R248H"), on_tp53(CANONICAL, "R175H"))
    assert str(outcome.substitution) == "R175H"


@pytest.mark.parametrize(
    ("other", "status"),
    [
        (on_tp53(UNKNOWN, "R248H"), "other_isoform"),
        (on_tp53(UNKNOWN, "R9*", "stop_gained"), "not_missense"),
    ],
)
def test_a_silent_canonical_transcript_hides_nothing(other, status):
    error = outcome_in_any_order(other, on_tp53(CANONICAL, "", "intron_variant")).error
    assert (error.status, error.harmless) == (status, False)


def test_a_stop_on_another_transcript_is_noted_beside_the_score():
    outcome = outcome_in_any_order(
        on_tp53(UNKNOWN, "R9*", "stop_gained"), on_tp53(CANONICAL, "R175H")
    )
    assert outcome.note == f"On {UNKNOWN} it is a stop gain (nonsense)."


def test_a_mapped_change_is_refused_when_the_canonical_transcript_lacks_it():
    twin = on_tp53(UNKNOWN, "R175H")._replace(
        sequence=Resolver().resolve(on_tp53("", "R175H")).protein.sequence[:300]
    )
    assert str(outcome_in_any_order(twin).substitution) == "R175H"
    outcome = outcome_in_any_order(twin, on_tp53(CANONICAL, "", "intron_variant"))
    assert outcome.error.status == "other_isoform"


def test_of_two_products_the_main_one_is_scored_and_the_other_named():
    outcome = outcome_in_any_order(
        Mention("CDKN2A", "R115L", "NM_058195.4", "missense_variant"),
        Mention("CDKN2A", "G101W", "NM_000077.5", "missense_variant"),
    )
    assert (outcome.protein.accession, outcome.note) == (
        "P42771",
        "It is also R115L in Q8N726 (CDKN2A).",
    )


def test_a_variant_speaks_for_itself_before_its_haplotype_does():
    joint = on_tp53(CANONICAL, "R175Y")._replace(note="This is a joint effect.")
    outcome = outcome_in_any_order(joint, on_tp53(CANONICAL, "R175H"))
    assert (str(outcome.substitution), "R175Y" in outcome.note) == ("R175H", True)


@pytest.mark.parametrize(
    ("text", "offset", "result"),
    [
        ("TP53 M1V", 39, "ok: P04637 M40V"),
        ("NM_000546.6:p.Met1Val", 39, "ok: P04637 M40V"),
        ("TP53 M1V", 40, "reference_mismatch"),
        ("TP53 M1del", 39, "in-frame"),
        ("TP53 p.Met1?", 39, "unknown effect"),
        ("TP53 M1V", 0, "start loss"),
        ("TP53 M21V", -20, "start loss"),
        ("TP53 c.2T>C", 39, "unsupported: --offset"),
        ("KRAS c.35G>T", 1, "unsupported: --offset"),
    ],
)
def test_an_offset_decides_which_methionine_is_the_start(told, text, offset, result):
    assert result in told(text, offset=offset)


@pytest.mark.parametrize("name", ["HBB", "NM_000518.5"])
@pytest.mark.parametrize(
    ("coding", "result"),
    [("c.19G>A", "ok: P68871 E7K"), ("c.16G>A", "ok: P68871 E7K"), ("c.22G>A", "lies in codon 8")],
)
def test_with_an_offset_a_coding_name_may_count_either_way(told, name, coding, result):
    assert result in told(f"{name}:{coding} (p.Glu6Lys)", offset=1)
