import random
import subprocess

import pyarrow as pa
import pytest

from deogen.io import lines
from deogen.prediction.annotated_vcf import annotate_vcf
from deogen.prediction.batch import Tally, predict_file, predict_source
from deogen.prediction.setup import set_up
from deogen.variants.readers import vcf_blocks
from deogen.variants.readers.formats import open_variants
from deogen.variants.readers.records import Reading

VEP = "Allele|Consequence|SYMBOL|Gene|Feature|Protein_position|Amino_acids|ALLELE_NUM|gnomAD"
HEADER = f"""##fileformat=VCFv4.3
##contig=<ID=17,length=83257441>
##reference=GRCh38
##INFO=<ID=AF,Number=A,Type=Float,Description="">
##INFO=<ID=DB,Number=0,Type=Flag,Description="">
##INFO=<ID=CSQ,Number=.,Type=String,Description="Format: {VEP}">
##INFO=<ID=ANN,Number=.,Type=String,Description="">
##INFO=<ID=BCSQ,Number=.,Type=String,Description="">
##FORMAT=<ID=GT,Number=1,Type=String,Description="">
#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\tA\tB\tC
"""
# In TP53, on GRCh38: the reference base, the residue, and what each other base makes of it.
CODONS = {
    7674221: ("G", "248|R", {"T": "", "A": "/W", "C": "/G"}),
    7675088: ("C", "175|R", {"A": "/L", "G": "/P", "T": "/H"}),
    7676154: ("G", "72|P", {"A": "/L", "C": "/R", "T": "/H"}),
}


def any_line(draw):
    pick = draw.choice
    ref, alt = pick([("C", "T")] * 5 + [("C", "CT"), ("CA", "C"), ("C", "T,G"), ("c", "<DEL>")])

    def entry(key):
        gene, transcript = pick(
            [("TP53", "ENST00000269305"), ("WRAP53", "ENST00000396463"), ("", "")]
        )
        terms = pick(
            ["intron_variant", "upstream_gene_variant"] * 6 + ["splice_region_variant", ""]
        )
        allele = pick([alt] * 3 + [alt[1:] or alt] * 3 + ["-"])
        return {
            "CSQ": f"{allele}|{terms}|{gene}|{pick(['', 'ENSG00000141510'])}|{transcript}|||1|"
            + pick(["", "0.1", "a%3Db", "0.2", "0|0"]),
            "ANN": f"{allele}|{terms}||{gene}|||{transcript}",
            "BCSQ": pick([f"{terms}|{gene}||protein_coding"] * 4 + ["@7"]),
        }[key]

    keys = draw.sample(["CSQ", "CSQ", "ANN", "BCSQ"], pick([0, 1, 1, 1, 2]))
    info = [f"{key}={','.join(entry(key) for _ in range(draw.randint(1, 3)))}" for key in keys]
    info += draw.sample(["AF=0.5", "DB", "XCSQ=1"], 2)
    places = ["17\t7675088", "17\t5000", "17\t7677000", "17\t7000000", "17\t9000", "Un\t5"]
    place = pick([*places, "17\t7680000", "17\t90000000"])
    calls = pick(["GT:DP\t0/1:7\t.\t1|1:9"] * 5 + ["DP\t1\t2\t3", "GT\t0/1"])
    line = f"{place}\t{pick('.x')}\t{ref}\t{alt}\t1.50\tPASS\t{';'.join(info)}\t{calls}"
    return pick([line] * 20 + ["", "# comment", "stray"])


@pytest.mark.parametrize("coding_only", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_reading_by_columns_gives_what_reading_each_line_does(
    tmp_path, monkeypatch, seed, coding_only
):
    draw = random.Random(seed)
    (path := tmp_path / "in.vcf").write_text(
        HEADER + "".join(f"{any_line(draw)}\n" for _ in range(600))
    )
    monkeypatch.setattr(lines, "BLOCK_BYTES", 20_000)
    monkeypatch.setattr(vcf_blocks, "_MOST_CLOSE_LINES", 50)

    def results(by_line):
        source, tally = open_variants(path, Reading(info=["AF", "DB", "gnomAD"])), Tally()
        if by_line:
            source = source._replace(records=iter(list(source.records)))
        options = {"explain": False, "lines": True, "coding_only": coding_only, "tally": tally}
        table = pa.concat_tables(predict_source(set_up(), source, **options))
        return table.to_pylist(), tally.counts, tally.remarks

    assert results(False) == results(True)
    blocks = vcf_blocks.blocks_of(open_variants(path, Reading()).records, "GRCh38")
    assert sum((~block.close).sum() for block in blocks) > 80


def test_only_coding_rows_are_kept_on_request_and_the_rest_are_counted(tmp_path):
    sites = ["5000\t.\tC\tT", "6000\t.\tC\tT,G", "7676230\t.\tG\tA"]
    body = "".join(f"17\t{site}\t.\t.\t.\tGT\t0/1\t0/0\t0/0\n" for site in sites)
    (path := tmp_path / "in.vcf").write_text(HEADER + body)
    (table,) = predict_file(path, coding_only=True, tally=(tally := Tally()))
    assert table["variant"].to_pylist() == ["P47S"]
    assert str(tally).startswith("1 row: 1 ok.\n3 rows outside coding sequence left out, with")
    annotate_vcf(path, tmp_path / "out.vcf", coding_only=True)
    assert (tmp_path / "out.vcf").read_text().count("\n17\t") == 1


def test_changes_in_one_codon_are_judged_together_wherever_a_block_ends(tmp_path, monkeypatch):
    sites = ["5000\t.\tC\tT", "7676229\t.\tG\tT", "7676230\t.\tG\tA", "7677000\t.\tC\tT"]
    body = "".join(f"17\t{site}\t.\t.\t.\tGT\t0/0\t0|1\t0/0\n" for site in sites)
    (path := tmp_path / "in.vcf").write_text(HEADER + body)
    for size in range(30, 130, 20):
        monkeypatch.setattr(lines, "BLOCK_BYTES", size)
        notes = pa.concat_tables(predict_file(path))["note"].to_pylist()
        assert ["In B, another change in this codon" in (note or "") for note in notes] == [
            0,
            1,
            1,
            0,
        ]


def several_alleles(draw):
    """As VEP annotates them, with indels among the substitutions."""
    body = ""
    for position, (ref, residue, changes) in CODONS.items():
        alts = draw.sample([*changes, f"{ref}A", f"{ref}TT"], draw.randint(2, 4))
        is_shortened = all(alt[0] == ref for alt in alts)
        entries = []
        for number, alt in enumerate(alts, 1):
            change = changes.get(alt, "/X")
            terms = {"/X": "frameshift", "": "synonymous"}.get(change, "missense")
            name = alt[1:] if is_shortened else alt
            entries += [f"{name}|{terms}_variant|TP53||ENST00000269305|{residue}{change}|{number}|"]
        calls = ["/".join(str(draw.randint(0, len(alts))) for _ in "12") for _ in "ABC"]
        cells = [17, position, ".", ref, ",".join(alts), ".", ".", f"CSQ={','.join(entries)}", "GT"]
        body += "\t".join(map(str, cells + calls)) + "\n"
    return body


@pytest.mark.tools
@pytest.mark.parametrize("seed", range(25))
def test_splitting_subsetting_and_rejoining_with_bcftools_changes_no_result(tmp_path, seed):
    draw, path = random.Random(seed), tmp_path / "in.vcf"
    path.write_text(HEADER + several_alleles(draw))

    def results():
        rows = pa.concat_tables(predict_file(path)).to_pylist()
        keys = "status", "variant", "score", "evidence"
        return {row["input"]: [row[key] for key in keys] for row in rows if row["ALT"] != "."}

    before = results()
    assert "ok" in [status for status, *_ in before.values()]
    steps = ["norm -m-any", "norm -m+any", "norm -m+snps", "view -a", "view -e POS=7676154"]
    steps += [f"view -a --force-samples -s {names}" for names in ("A", "A,B", "A,C")]
    for step in draw.choices(steps, k=4):
        done = subprocess.run(["bcftools", *step.split(), path], capture_output=True, check=True)
        path.write_bytes(done.stdout)
        after = results()
        assert after == {allele: before[allele] for allele in after}, step
