"""Every missense change of one base, by genomic coordinate, for other programs to annotate with."""

from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from deogen.errors import UnusableFileError, UsageError
from deogen.io.arrays import number_array, repeated, text_array, words_array
from deogen.io.formats import concatenated
from deogen.parallel import finishing
from deogen.prediction.scans import change_columns
from deogen.prediction.setup import FilePath, Setup, set_up, whole_protein
from deogen.sources.download import DownloadError
from deogen.sources.mane import coding_sequences
from deogen.variants.errors import joined, titled
from deogen.variants.genome import CHROMOSOMES, GRCH38, POSITION_BITS, assembly_named, genome_map
from deogen.variants.proteome import Protein, human_proteome
from deogen.variants.snvs import Snvs, missense_snvs

if TYPE_CHECKING:
    import pandas as pd

COLUMNS = (
    *("CHROM", "POS", "REF", "ALT", "score", "prediction", "evidence", "evidence_points"),
    *("evidence_score", "effect", "gene", "accession", "variant", "transcript", "coding_change"),
    *("in_training", "known", "note", "assembly", "model"),
)
_RESIDUES_IN_A_REGION = 25_000
_REGIONS_WORTH_WORKERS = 30
_MOST_MISFITS = 0.1  # of a protein's codons; in the wrong genome, nine in ten misfit
_BASES = "ACGT"  # in this order, a base's complement is 3 less its index


Render = Callable[[pa.Table], bytes] | None


class Region(NamedTuple):
    """A stretch of one chromosome that no gene reaches out of, and the proteins that it encodes."""

    first: int
    last: int
    proteins: list[int]


@dataclass
class Coverage:
    """What a scan by coordinate holds.

    Attributes
    ----------
    snvs : int
        The number of rows.
    complete, incomplete, misfitting : set of str
        Accessions of the proteins that have all of their SNVs, that lack some or all, and that
        have none because the genome encodes another sequence.
    """

    snvs: int = 0
    complete: set[str] = field(default_factory=set)
    incomplete: set[str] = field(default_factory=set)
    misfitting: set[str] = field(default_factory=set)

    def add(self, other: "Coverage") -> None:
        self.snvs += other.snvs
        self.complete |= other.complete
        self.incomplete |= other.incomplete
        self.misfitting |= other.misfitting

    def __str__(self) -> str:
        lines = [f"{self.snvs:,} missense SNVs."]
        for accessions, problem in (
            (
                self.incomplete,
                "Some codons are not mapped, or their bases are unknown or differ, in",
            ),
            (self.misfitting, "Left out, since the genome encodes another sequence:"),
        ):
            proteins = map(human_proteome().__getitem__, accessions)
            by_gene = sorted(proteins, key=lambda one: (not one.gene, one.gene, one.accession))
            names = [one.gene or one.accession for one in by_gene]
            more = f" and {len(names) - 5:,} more" * (len(names) > 5)
            lines += [f"{problem} {', '.join(names[:5])}{more}."] * bool(names)
        return "\n".join(lines)


def scan_genomic(
    proteins: str | Sequence[str],
    *,
    assembly: str,
    reference: FilePath | None = None,
    chr_prefix: bool | None = None,
    model: FilePath = "default",
    jobs: int | None = None,
) -> "pd.DataFrame":
    """Every missense change of one base in some genes, in the order of the genome.

    Parameters
    ----------
    proteins : str or list of str
        Genes, accessions or transcripts.
    assembly : {"GRCh38", "GRCh37"}
    reference : path, optional
        An indexed FASTA file of that genome. Without it, MANE's transcripts are downloaded.
    chr_prefix : bool, optional
        Whether to write `chr17` or `17`. By default as `reference` has it, or else `chr17` on
        GRCh38 and `17` on GRCh37.
    model, jobs
        As for `predict`.

    Returns
    -------
    pandas.DataFrame
        `CHROM`, `POS`, `REF`, `ALT` and the results. `attrs["incomplete"]` has the accessions of
        proteins that lack some SNVs.

    Examples
    --------
    >>> snvs = scan_genomic("HBB", assembly="GRCh38")  # doctest: +SKIP
    >>> snvs.POS[snvs.variant == "E7V"].item()  # doctest: +SKIP
    5227002
    """
    from deogen.prediction.batch import as_frame

    scan = GenomicScan(assembly_named(assembly), reference, chr_prefix, model, jobs)
    coverage = Coverage()
    frame = as_frame(scan.pieces(scan.regions(proteins, coverage), coverage))
    frame.attrs["incomplete"] = sorted(coverage.incomplete | coverage.misfitting)
    return frame


@dataclass(frozen=True)
class GenomicScan:
    assembly: str
    reference: FilePath | None
    chr_prefix: bool | None
    model: FilePath
    jobs: int | None

    @cached_property
    def setup(self) -> Setup:
        return set_up(
            model=self.model, assembly=self.assembly, reference=self.reference, jobs=self.jobs
        )

    @cached_property
    def chromosomes(self) -> list[str]:
        """By number. Annotators match names to the letter, and find nothing under another."""
        given = self.setup.resolver.bases.contigs if self.chr_prefix is None else {}
        prefixed = any(name.startswith("chr") for name in given.values())
        if not given:
            prefixed = self.assembly == GRCH38 if self.chr_prefix is None else self.chr_prefix
        # hg19's chrM is another sequence than the one that is mapped, which UCSC calls chrMT.
        renamed = {"MT": "M"} if self.assembly == GRCH38 else {}
        usual = [f"chr{renamed.get(name, name)}" if prefixed else name for name in CHROMOSOMES]
        return [given.get(number, name) for number, name in enumerate(usual)]

    def regions(self, names: str | Sequence[str] | None, coverage: Coverage) -> list[Region]:
        """Whatever can be checked is checked here, before anything is written."""
        genome, proteome = genome_map(self.assembly), human_proteome()
        if names is None:
            held = self.setup.predictor.held
            proteins = [one for one in proteome if held is None or held[one.index]]
        else:
            names = [names] if isinstance(names, str) else names or [""]
            proteins = [whole_protein(set_up(name, model=self.model)) for name in names]
        genes = []
        for protein in proteins:
            copies = list(filter(None, map(genome.blocks_of, genome.loci_of(protein.index))))
            if not copies and names:
                raise UsageError(
                    f"deogen has no map of {titled(protein)} on {self.assembly}; leave out "
                    "--genomic to scan the protein."
                )
            coverage.incomplete.update([protein.accession] * (not copies))
            genes += [(min(c).start, max(b.end for b in c), protein.index) for c in copies]
        if not self.reference:
            try:
                coding_sequences()
            except DownloadError as error:
                problem = f"{error.problem} Or give your genome with --reference."
                raise DownloadError(error.source, problem) from error
        return _regions(genes)

    def pieces(
        self, regions: list[Region], coverage: Coverage, render: Render = None
    ) -> Generator[Any, None, None]:
        """Each region's table, or the bytes that a worker has rendered it as."""
        from tqdm import tqdm

        fitting: set[str] = set()
        many = len(regions) >= _REGIONS_WORTH_WORKERS
        scan = replace(self, jobs=1) if many else self
        tasks = ((scan, region, render) for region in regions)
        with finishing(_scan_region, tasks, self.jobs if many else 1, in_order=True) as results:
            for piece, covered in tqdm(results, "Scanning", len(regions), disable=not many):
                coverage.add(covered)
                fitting |= covered.complete | covered.incomplete
                if len(coverage.misfitting) > len(fitting):
                    raise UnusableFileError(
                        self.reference or "MANE",
                        f"does not encode these proteins where {self.assembly} has them; check "
                        "--assembly.",
                    )
                yield piece


def _regions(genes: list[tuple[int, int, int]]) -> list[Region]:
    regions: list[Region] = []
    residues, lengths = 0, human_proteome().lengths
    for first, last, protein in sorted(genes):
        reach = regions[-1].last if regions else 0
        is_full = first > reach and residues >= _RESIDUES_IN_A_REGION
        if is_full or first >> POSITION_BITS != reach >> POSITION_BITS:
            regions.append(Region(first, last, []))
            residues = 0
        regions[-1] = regions[-1]._replace(last=max(last, regions[-1].last))
        regions[-1].proteins.append(protein)
        residues += lengths[protein]
    return regions


def _scan_region(scan: GenomicScan, region: Region, render: Render) -> tuple[Any, Coverage]:
    coverage, tables, keys = Coverage(), [], []
    for protein in map(human_proteome().__getitem__, dict.fromkeys(region.proteins)):
        snvs = missense_snvs(protein, scan.assembly, scan.setup.resolver.bases)
        sites = (snvs.chromosome << POSITION_BITS) + snvs.position
        here = (region.first <= sites) & (sites <= region.last)
        codons = len(np.unique(snvs.variants.position))
        if snvs.misfits > _MOST_MISFITS * (snvs.misfits + codons):
            here[:] = False  # The codons that fit do so by chance.
            coverage.misfitting.add(protein.accession)
        elif snvs.undecided or codons < len(protein) - 1:
            coverage.incomplete.add(protein.accession)
        else:
            coverage.complete.add(protein.accession)
        tables.append(_protein_table(scan, protein, snvs, here))
        keys.append(((sites << 16) + (snvs.ref.astype(int) << 8) + snvs.alt)[here])
    table = _one_row_each(pa.concat_tables(tables).combine_chunks(), np.concatenate(keys))
    coverage.snvs = len(table)
    return render(table) if render else table, coverage


def _protein_table(scan: GenomicScan, protein: Protein, snvs: Snvs, chosen: np.ndarray) -> pa.Table:
    count = int(chosen.sum())
    ref, alt = (np.searchsorted(list(_BASES.encode()), a[chosen]) for a in (snvs.ref, snvs.alt))
    was, becomes = (
        words_array(_BASES, np.where(snvs.reverse[chosen], 3 - a, a)) for a in (ref, alt)
    )
    place = number_array(snvs.coding_position[chosen]).cast(pa.string())
    names, codes = np.unique(snvs.transcript[chosen], return_inverse=True)
    columns = change_columns(scan.setup, protein, snvs.variants[chosen], np.ones(count, bool)) | {
        "CHROM": words_array(scan.chromosomes, snvs.chromosome[chosen]),
        "POS": number_array(snvs.position[chosen]),
        "REF": words_array(_BASES, ref),
        "ALT": words_array(_BASES, alt),
        "transcript": words_array([name.decode() for name in names], codes),
        "coding_change": concatenated(["c.", place, was, ">", becomes]),
        "assembly": repeated(scan.assembly, count),
    }
    return pa.table({name: columns[name] for name in COLUMNS})


def _one_row_each(table: pa.Table, keys: np.ndarray) -> pa.Table:
    """Sorted. Where genes overlap, the row has the higher score and notes the others."""
    order = np.lexsort((np.from_dlpack(pc.negate(table["score"]).combine_chunks()), keys))
    table, keys = table.take(number_array(order)), keys[order]
    is_first = np.diff(keys, prepend=0) != 0
    kept = table.filter(number_array(is_first))
    if is_first.all():
        return kept
    notes = [note or "" for note in kept["note"].to_pylist()]
    others = table.filter(number_array(~is_first)).to_pylist()
    for row, other in zip((is_first.cumsum() - 1)[~is_first], others, strict=True):
        protein = titled(human_proteome()[other["accession"]])
        notes[row] = joined(notes[row], f"It is also {other['variant']} in {protein}.")
    return kept.set_column(COLUMNS.index("note"), "note", text_array(notes))
