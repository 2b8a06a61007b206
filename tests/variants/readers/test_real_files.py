"""Every real sample file, with the positions checked against exon tables from another source."""

import csv
import re
from bisect import bisect
from collections import defaultdict

import pytest

from deogen.io.files import open_text
from deogen.variants.consequences import says_missense
from deogen.variants.identifiers import find_protein
from deogen.variants.notation import parse_change
from deogen.variants.readers.formats import open_variants
from deogen.variants.readers.records import Reading
from deogen.variants.resolution import Resolver, choose

pytestmark = pytest.mark.shared

# Variants (lines, or sites in VEP's text), then the least that are scored and checked on exons.
FILES = {
    "user-files/annovar.hg19_multianno.csv": (15, 2, 2),
    "user-files/annovar.hg19_multianno.txt": (10, 7, 7),
    "user-files/bcftools_bcsq.grch37.vcf": (495, 0.8 * 330, 242),
    "user-files/clinvar.grch38.vcf": (50, 0, 0),
    "user-files/gnomad_export_otof.grch38.csv": (393, 254, 254),
    "user-files/mavedb_brca1_scores.csv": (853, 659, 0),
    "user-files/snpeff_ann.grch37.vcf": (20, 17, 17),
    "user-files/vcf2maf.grch38.maf": (25, 14, 10),
    "user-files/vep_csq.grch37.vcf": (25, 0, 0),
    "user-files/vep_csq.grch38.vcf": (34, 23, 21),
    "user-files/vep_default.grch38.txt": (1, 0, 0),
    "user-files/vep_tab.grch37.txt": (17, 2, 2),
    "labels/formats/clinvar_2019_grch37_head.vcf.gz": (72, 0, 0),
    "labels/formats/clinvar_2020_grch38_exvus_benign.vcf.gz": (4843, 0, 0),
    "labels/formats/clinvar_2020_grch38_exvus_pathogenic.vcf.gz": (684, 0, 0),
    "labels/formats/clinvar_web_2024_MSH2.txt.gz": (7352, 2842, 2842),
    "labels/formats/clinvar_web_old_BMPR2.txt.gz": (504, 80, 80),
    "labels/formats/gnomad_v4.1_browser_BRCA1.csv.gz": (1722, 601, 601),
    "labels/formats/humsavar_2026_03_excerpt.txt.gz": (27, 27, 0),
    "labels/formats/variant_summary_excerpt.txt.gz": (24, 2, 2),
}


@pytest.fixture(scope="module")
def transcripts(shared_data):
    """For each assembly and chromosome: the span and the row of each MANE transcript."""
    found = defaultdict(list)
    for assembly in ("GRCh37", "GRCh38"):
        with open_text(shared_data / f"genome/cds_exons.{assembly}.tsv.gz") as text:
            for row in csv.DictReader(text, delimiter="\t"):
                found[assembly, row["symbol"]].append(row)
    return dict(found)


def first_base(transcript):
    return int(transcript["cds_exons"].split("-")[0])


def lifted(transcripts, transcript):
    """A GRCh38 transcript moved to GRCh37, if the genes on both sides of it moved alike."""
    shifts = sorted(
        (first_base(new), first_base(old) - first_base(new))
        for (assembly, gene), rows in transcripts.items()
        if assembly == "GRCh37" and rows[0]["chrom"] == transcript["chrom"]
        for old in rows
        for new in transcripts["GRCh38", gene]
        if new["refseq"] == old["refseq"]
    )
    after = bisect(shifts, (first_base(transcript),))
    around = [shift for _, shift in shifts[after - 1 : after + 1]]
    if len(around) < 2 or around[0] != around[1]:
        return []
    exons = re.sub(r"\d+", lambda base: str(int(base[0]) + around[0]), transcript["cds_exons"])
    return [transcript | {"cds_exons": exons}]


def codon(transcript, base):
    before = 0
    for exon in transcript["cds_exons"].split(","):
        start, end = map(int, exon.split("-"))
        if start <= base <= end:
            return (before + (base - start if transcript["strand"] == "+" else end - base)) // 3 + 1
        before += end - start + 1
    return None


def bases(cells):
    for name in ("POS", "Start", "Start_Position", "Position", "GRCh38Location", "Location"):
        if cells.get(name):
            return [int(base) for base in cells[name].split(":")[-1].split("-")]
    return []


def test_no_file_is_left_out(shared_data):
    paths = [*shared_data.glob("user-files/*.*"), *shared_data.glob("labels/formats/*")]
    assert {str(p.relative_to(shared_data)) for p in paths if p.suffix != ".md"} == set(FILES)


@pytest.mark.parametrize("name", FILES)
def test_every_variant_has_a_row_and_no_score_is_on_a_wrong_residue(shared_data, transcripts, name):
    source = open_variants(shared_data / name, Reading())
    resolver = Resolver(
        find_protein("BRCA1") if source.from_assay else None, assembly=source.assembly
    )
    sites, scored, missense, checked = set(), set(), set(), 0
    for number, record in enumerate(source.records):
        mention, outcome = choose(resolver, record.mentions)
        cells = dict(zip(source.columns, [*record.cells, *mention.cells], strict=True))
        site = [cells[key] for key in ("CHROM", "POS", "ID", "REF", "Location") if key in cells]
        site = tuple(site) or number
        sites.add(site)
        if any(says_missense(m.terms) for m in record.mentions):
            missense.add(site)
        if outcome.error:
            assert outcome.error.reason.endswith(".")
            assert outcome.error.status != "unreadable"
            continue
        scored.add(site)
        assembly = cells.get("Assembly") or source.assembly or "GRCh38"
        gene = cells.get("SYMBOL") if ("GRCh38", cells.get("SYMBOL")) in transcripts else None
        gene = gene or outcome.protein.gene
        for transcript in transcripts.get((assembly, gene)) or [
            moved
            for row in transcripts.get(("GRCh38", gene), ())
            for moved in lifted(transcripts, row)
        ]:
            ids = {
                transcript.get(key, "").split(".")[0] for key in ("refseq", "ensembl", "ensembl75")
            }
            longer = int(transcript["cds_length"]) // 3 - 1 - len(outcome.protein)
            if longer and outcome.transcript.split(".")[0] not in ids:
                continue
            # On another isoform the residue has the input's number, or its distance from the end.
            expected = {outcome.substitution.position + longer}
            if longer and (base := re.match(r"c\.(\d+)", outcome.coding_change)):
                expected |= {(int(base[1]) + 2) // 3}
            elif longer:
                expected |= {parse_change(mention.change).position}
            if codons := {codon(transcript, base) for base in bases(cells)}:
                assert codons & expected, record.text
                checked += 1
                break
    print(name, len(sites), "missense", len(missense), "scored", len(scored), "checked", checked)
    variants, least_scored, least_checked = FILES[name]
    assert len(sites) == variants
    assert len(scored) >= least_scored
    assert checked >= least_checked
