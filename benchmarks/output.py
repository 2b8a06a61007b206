"""Writing results in each format, against pandas, and a scan by coordinate."""

import gzip
import io
from functools import partial

import pyarrow as pa
from Bio.Data.CodonTable import standard_dna_table

from benchmarks.inputs import proteins_near
from benchmarks.measuring import DEOGEN, Bench, Cost, fastest, run
from benchmarks.rows import Peer, Row
from deogen.prediction.scans import scan_tables
from deogen.prediction.writers import write
from deogen.sources.registry import SOURCES
from deogen.variants.identifiers import protein_named
from deogen.variants.transcripts import mane_transcripts


def measure(bench: Bench) -> list[Row]:
    (protein,) = proteins_near(bench.random, bench.size(500))
    table = pa.concat_tables(scan_tables([protein.accession], explain=False))
    frame = table.to_pandas()
    peers = {
        "tsv": partial(frame.to_csv, sep="\t", index=False),
        "json": partial(frame.to_json, orient="records"),
        "xlsx": partial(frame.to_excel, engine="xlsxwriter", index=False),
    }

    def row(format: str) -> Row:
        ours = fastest(lambda: write([table], io.BytesIO(), format))
        peer = Peer("pandas", fastest(lambda: peers[format](io.BytesIO())))
        return Row(f"Writing {format}", f"{len(table):,} rows", Cost(ours), peer)

    return [*map(row, peers), _by_coordinate(bench, "BRCA2")]


def _by_coordinate(bench: Bench, gene: str) -> Row:
    """On made-up codons, in a mirror of MANE."""
    protein = protein_named(gene)
    codon_of = {residue: codon for codon, residue in standard_dna_table.forward_table.items()}
    name, coding = mane_transcripts(protein)[0].name, "".join(map(codon_of.get, protein.sequence))
    exon = f"\t1\t{len(coding) + 3}\t.\t+\t.\tParent=rna-{name}\n"
    texts = {"mane-rna": f">{name}\n{coding}TAA\n", "mane-gff": f"1\t.\texon{exon}1\t.\tCDS{exon}"}
    for source, text in texts.items():
        (bench.folder / SOURCES[source].file).write_bytes(gzip.compress(text.encode()))
    options = "--genomic", "--assembly", "GRCh38", "-o", bench.folder / "scores.tsv.gz"
    folders = dict.fromkeys(("DEOGEN_MIRROR", "DEOGEN_CACHE"), str(bench.folder))
    cost = run(*DEOGEN, "scan", gene, *options, **folders)
    return Row("`deogen scan --genomic`, with its index", f"{len(protein):,} residues", cost)
