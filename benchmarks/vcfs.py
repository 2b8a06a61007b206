"""From a VCF to a table, beside what bcftools takes to annotate it or to list its annotation."""

import subprocess
from pathlib import Path

from benchmarks.genomes import EXOME, GENOME, Genome
from benchmarks.measuring import DEOGEN, FLAT, Bench, Cost, run
from benchmarks.rows import Peer, Row

_LISTED = r"%CHROM\t%POS\t%ID\t%REF\t%ALT\t%QUAL\t%FILTER[\t%GT]\t%SYMBOL\t%Consequence\t%Feature"
_LISTED += r"\t%HGVSc\t%HGVSp\t%Protein_position\t%Amino_acids\n"


def _genome(bench: Bench) -> Genome:
    return Genome(bench.random, 50 if bench.trial else 25_000)


def _predict(bench: Bench, path: Path, missense: int, *options: object) -> Cost:
    cost = min(run(*DEOGEN, "predict", "--input", path, *options) for _ in range(bench.runs))
    scored = cost.said.partition(" ok")[0].rpartition(" ")[2].replace(",", "")
    assert not missense or int(scored) >= 0.98 * missense, (missense, cost.said)
    return cost


def _bcftools(bench: Bench, command: str, *arguments: object) -> Peer:
    """A trial needs no bcftools."""
    costs = (run("bcftools", command, *arguments) for _ in range(bench.runs))
    return Peer(f"bcftools {command}", 1.0 if bench.trial else min(costs).seconds)


def _annotated(bench: Bench, genome: Genome, work: str, records: int, coding_share: float) -> Row:
    path = bench.folder / "vep.vcf"
    missense = genome.write_vcf(path, records, coding_share, annotated=True)
    peer = _bcftools(bench, "+split-vep", "-d", "-f", _LISTED, path)
    size = f"{records:,} records, {missense:,} missense"
    return Row(work, size, _predict(bench, path, missense), peer)


def measure_exome(bench: Bench) -> list[Row]:
    row = _annotated(bench, _genome(bench), "Exome from VEP to TSV", bench.size(50_000), EXOME)
    return [row.under(10, 1000)]


def measure_annotated(bench: Bench) -> list[Row]:
    genome = _genome(bench)
    small, large = (
        _annotated(bench, genome, "Genome from VEP to TSV", bench.size(records), GENOME)
        for records in (200_000, 1_000_000)
    )
    grown = large.cost.megabytes / small.cost.megabytes
    return [small, large.within(3).must(f"memory ({grown:.2f}) is flat", grown <= FLAT)]


def measure_raw(bench: Bench) -> list[Row]:
    genome, records = _genome(bench), bench.size(5_000_000)
    path, fasta, gff = (bench.folder / name for name in ("raw.vcf", "genome.fa", "genes.gff3"))
    missense = genome.write_vcf(path, records, GENOME, annotated=False)
    options: list[object] = ["--coding-only"]
    if bench.trial:
        missense = 0
    else:
        genome.write_fasta(fasta)
        genome.write_gff(gff)
        subprocess.run(["bcftools", "view", "-Oz", "-o", f"{path}.gz", path], check=True)
        path, options = Path(f"{path}.gz"), [*options, "--reference", fasta]
    peer = _bcftools(bench, "csq", "--local-csq", "-f", fasta, "-g", gff, "-Ou", path)
    cost = _predict(bench, path, missense, *options)
    row = Row("Raw genome to scored coding rows", f"{records:,} records", cost, peer)
    return [row.faster(2).must("under 1,000 MB", cost.megabytes < 1000)]
