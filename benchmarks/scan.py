"""Every substitution of a protein, and of the proteome."""

from pyarrow.parquet import read_metadata

from benchmarks import calls
from benchmarks.inputs import every_variant, proteins_near
from benchmarks.interfaces import Client, in_python, over_http
from benchmarks.measuring import DEOGEN, Bench, run
from benchmarks.peers import predict_proba
from benchmarks.rows import Peer, Row, growth
from deogen.variants.proteome import human_proteome
from deogen.variants.residues import CODE_OF_BYTE, UNKNOWN


def measure(bench: Bench) -> list[Row]:
    inputs = [proteins_near(bench.random, length) for length in bench.sizes(500)]
    names = [[protein.accession] for (protein,) in inputs]
    drawn = bench.random.choice(len(human_proteome()), bench.size(20), replace=False)
    many = [human_proteome()[index] for index in drawn]
    *python, all_in_python = in_python(
        calls.scan, [*names, [one.accession for one in many]], repeat=True
    )
    costs = {
        "command": [run(*DEOGEN, "scan", *name, "-o", bench.folder / "scan.tsv") for name in names],
        "Python": python,
        "HTTP": over_http(_scan, names, repeat=True),
    }
    lengths = [len(protein) for (protein,) in inputs]
    peers = [predict_proba(every_variant(proteins)) for proteins in inputs]
    variants = every_variant(many)
    size = f"{len(many)} random proteins, {len(variants):,} rows"
    return [
        Row("Scan, Python", size, all_in_python, predict_proba(variants)).faster(2),
        *growth("Scan", "residue", lengths, costs, peers),
    ]


def _scan(client: Client, accessions: list[str]) -> None:
    client.ask(f"/api/scan?protein={accessions[0]}&format=tsv")


def measure_proteome(bench: Bench) -> list[Row]:
    cost = run(*DEOGEN, "scan", "--all", "-o", bench.folder)
    parts = list(bench.folder.glob("*.parquet"))
    rows = sum(read_metadata(part).num_rows for part in parts)
    possible = (UNKNOWN - 1) * (CODE_OF_BYTE[human_proteome().residues] < UNKNOWN).sum()
    size = f"{rows:,} rows, {sum(part.stat().st_size for part in parts) / 1e9:.2f} GB of Parquet"
    peer = Peer("VespaG's published upper bound, not run here", 30 * 60)
    row = Row("`deogen scan --all`", size, cost, peer).under(15 * 60, 2000)
    return [row.must("every substitution", rows == possible)]
