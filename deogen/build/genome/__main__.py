"""Placing every protein on GRCh38, carrying it to GRCh37, and writing the layer."""

from pathlib import Path

import numpy as np
import typer

from deogen.build.genome.annotation import Annotation, Lift, Locus, Sites, counterparts
from deogen.build.genome.blocks import Blocks, junctions
from deogen.build.genome.editions import Editions, Product, product_of, with_mane_start
from deogen.build.genome.gaps import mark_gaps
from deogen.build.genome.placement import Placer, Track, completed, with_stop
from deogen.io.archives import save_archive
from deogen.variants.genome import (
    ASSEMBLIES,
    FORMAT_VERSION,
    GRCH37,
    GRCH38,
    NONE,
    SPLICE_SITE,
)
from deogen.variants.proteome import human_proteome, protein_at

Placed = dict[int, Sites]  # the codons of each protein of a locus


class Builder:
    def __init__(self, annotation: Annotation) -> None:
        self._annotation = annotation
        self._blocks = {assembly: Blocks() for assembly in ASSEMBLIES}
        self._products: dict[str, dict[str, Product]] = {assembly: {} for assembly in ASSEMBLIES}
        self._restarted: dict[str, Product] = {}
        self._junctions: set[tuple[int, int]] = set()  # protein and coding base
        self._differing: set[int] = set()
        loci = annotation.loci(GRCH38)
        new = [locus for locus in loci if _tracks(locus)]
        old = annotation.loci(GRCH37)
        placed = {
            id(locus): self._on_grch38(locus, twin)
            for locus, twin in zip(new, counterparts(new, old), strict=True)
        }
        for locus, twin in zip(old, counterparts(old, new), strict=True):
            self._on_grch37(locus, twin, placed.get(id(twin), {}))
        self._add_fragments(GRCH38, loci)
        self._add_fragments(GRCH37, old)

    def _on_grch38(self, locus: Locus, twin: Locus | None) -> Placed:
        """Some of UniProt's proteins follow transcripts that only the older annotation has."""
        own, older = _tracks(locus), []
        if twin:
            lift = Lift(twin, locus)
            older = [t._replace(sites=lift(t.sites)) for t in _tracks(twin) if t.name[0] == "E"]
        placed = self._place(locus, own + older)
        self._add(GRCH38, placed, own, older, [])
        if placed:
            self._restarted |= {t.name: product_of(t, placed) for t in with_mane_start(own)}
        return placed

    def _on_grch37(self, locus: Locus, twin: Locus | None, there: Placed) -> None:
        own = _tracks(locus)
        # Where this assembly has an error, RefSeq's exons are out of frame, but still coding.
        broken = [t.sites() for t in locus.transcripts if t.name[0] == "N" and not t.complete]
        if twin is None or twin.accessions != locus.accessions:
            if own:
                self._add(GRCH37, self._place(locus, own), own, [], broken)
            return
        lift, placed = Lift(twin, locus), {}
        for protein, codons in there.items():
            lifted = lift(codons)
            lifted[(lifted == 0).any(axis=1)] = 0
            placed[protein] = np.where(codons == 0, 0, completed(lifted, own))
        newer = [track._replace(sites=lift(track.sites)) for track in _tracks(twin)]
        self._add(GRCH37, placed, own, newer, broken)

    def _place(self, locus: Locus, tracks: list[Track]) -> Placed:
        proteins, placed = list(map(protein_at, locus.accessions)), {}
        for protein in proteins:
            is_unique = [len(other) for other in proteins].count(len(protein)) == 1
            placer = Placer(protein, tracks, self._annotation.sequences)
            placed[protein.index], differing = placer.place(by_length=is_unique)
            self._differing.update((human_proteome().offsets[protein.index] + differing).tolist())
        return placed

    def _add(
        self,
        assembly: str,
        placed: Placed,
        own: list[Track],
        lifted: list[Track],
        broken: list[Sites],
    ) -> None:
        tracks = own + lifted
        sites = {protein: with_stop(codons, tracks) for protein, codons in placed.items()}
        allowed = np.concatenate([np.zeros(0, np.int64), *(t.sites for t in tracks if not t.mane)])
        # A base that MANE lacks is best named on a transcript of the canonical protein.
        lengths = [len(codons) for codons in placed.values()]
        tracks.sort(key=lambda track: 0 if track.mane else 2 - (len(track.codons) in lengths))
        self._blocks[assembly].add(sites or {NONE: np.zeros(1, np.int64)}, tracks, allowed, broken)
        for protein in sites if assembly == GRCH38 else ():
            bases = junctions(sites[protein], tracks).tolist()
            self._junctions.update((protein, base) for base in bases)
        for track in own if placed else ():
            if len(track.codons):
                product = product_of(track, placed)
                if product.shared >= self._products[assembly].get(track.name, product).shared:
                    self._products[assembly][track.name] = product

    def _add_fragments(self, assembly: str, loci: list[Locus]) -> None:
        """Genes with no whole transcript, such as those of antibodies and T-cell receptors."""
        blocks = self._blocks[assembly]
        known = set(blocks.proteins)
        for locus in loci:
            protein = protein_at(locus.accessions[0]).index if locus.accessions else NONE
            if (protein == NONE or protein not in known) and not _tracks(locus):
                exons = {exon for transcript in locus.transcripts for exon in transcript.exons}
                ends = (sorted((abs(first), abs(first + n - 1))) for first, n in sorted(exons))
                blocks.add_unmapped(protein, [(a - SPLICE_SITE, b + SPLICE_SITE) for a, b in ends])

    def write(self, folder: Path) -> None:
        protein, base = np.array(sorted(self._junctions)).T
        untranslated = mark_gaps(self._annotation, self._blocks[GRCH38], self._blocks[GRCH37])
        archives = {
            name: blocks.arrays() | {"untranslated": np.diff(untranslated[name].ravel(), prepend=0)}
            for name, blocks in self._blocks.items()
        }
        archives["transcripts"] = Editions(
            self._annotation, self._products, self._restarted
        ).arrays()
        archives["residues"] = {
            "junction_counts": np.bincount(protein, minlength=len(human_proteome())).astype("u2"),
            "junctions": base.astype(np.int32),
            "differing": np.array(sorted(self._differing), np.int32),
        }
        for name, arrays in archives.items():
            save_archive(folder / f"{name}.npz", FORMAT_VERSION, arrays)


def _tracks(locus: Locus) -> list[Track]:
    return [
        Track(t.name, t.sites(), t.mane) for t in locus.transcripts if t.residues and t.complete
    ]


def write_genome_layer(data: Path, folder: Path) -> None:
    Builder(Annotation(data)).write(folder)


if __name__ == "__main__":
    typer.run(write_genome_layer)
