"""Which protein each edition of a transcript encodes, and where it is canonical."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from deogen.build.genome.annotation import Annotation, Sites, stem
from deogen.build.genome.placement import Track, find_codons
from deogen.variants.genome import GRCH37, GRCH38
from deogen.variants.pairwise import Stretch, Stretches, identical_stretches
from deogen.variants.proteome import human_proteome, protein_at
from deogen.variants.transcripts import Scope


class Product(NamedTuple):
    protein: int
    length: int = 0
    stretches: Stretches = ()

    @property
    def shared(self) -> int:
        return sum(stretch.length for stretch in self.stretches)


def product_of(track: Track, placed: Mapping[int, Sites]) -> Product:
    """The protein that shares most codons with the transcript, and where."""
    options = []
    for protein, codons in placed.items():
        rows = find_codons(track.codons, codons)
        shifts = np.where(rows >= 0, rows - np.arange(len(rows)), np.iinfo(np.int32).max)
        starts = np.flatnonzero(np.append(True, np.diff(shifts) != 0))
        runs = zip(starts.tolist(), np.diff(starts, append=len(rows)).tolist(), strict=True)
        stretches = tuple(Stretch(i + 1, int(rows[i]) + 1, n) for i, n in runs if rows[i] >= 0)
        options.append(Product(protein, len(rows), stretches))
    return max(options, key=lambda product: product.shared)


def with_mane_start(tracks: Sequence[Track]) -> Iterator[Track]:
    """RefSeq has since moved the start of many a transcript to that of its gene's MANE Select."""
    if not (tracks and tracks[0].mane):
        return
    select, refseq = tracks[0], [t for t in tracks if t.name[0] == "N" and not t.mane]
    is_new = not any(track.sites[0] == select.sites[0] for track in refseq)
    for track in refseq:
        if (later := find_codons(select.codons[:1], track.codons)[0]) > 0:
            yield track._replace(sites=track.sites[3 * later :])
        earlier = 3 * find_codons(track.codons[:1], select.codons)[0]
        if earlier > 0 and (is_new or select.sites[earlier] - select.sites[0] == earlier):
            yield track._replace(sites=np.append(select.sites[:earlier], track.sites))


def _whole(protein: int) -> Product:
    length = int(human_proteome().lengths[protein])
    return Product(protein, length, (Stretch(1, 1, length),))


class Editions:
    """Every edition of every transcript, from the products that the genome shows."""

    def __init__(
        self,
        annotation: Annotation,
        mapped: Mapping[str, Mapping[str, Product]],
        restarted: Mapping[str, Product],
    ) -> None:
        self._annotation, self._mapped, self._restarted = annotation, mapped, restarted
        self._old_lengths = annotation.old_lengths
        self._mane = [
            (row, self._mane_product(row["RefSeq_nuc"], row["RefSeq_prot"]))
            for row in annotation.mane
            if annotation.gene_of[stem(row["RefSeq_nuc"])]
        ]

    def _mane_product(self, name: str, refseq_protein: str) -> Product:
        """With no exons to go by, a protein that was never revised is known by its old length."""
        if name in self._mapped[GRCH38]:
            return self._mapped[GRCH38][name]
        protein = protein_at(self._annotation.gene_of[stem(name)][0])
        length = self._old_lengths.get(stem(name)) if refseq_protein.endswith(".1") else 0
        return _whole(protein.index) if length == len(protein) else Product(protein.index)

    def _editions(self) -> dict[str, list[tuple[str, Scope, Product]]]:
        """By id without its version."""
        known = defaultdict(list)
        for row, product in self._mane:
            for column in ("RefSeq_nuc", "Ensembl_nuc"):
                known[stem(row[column])].append((row[column], Scope.MANE, product))
        in_mane = {row["RefSeq_nuc"] for row in self._annotation.mane}
        for name, product in self._mapped[GRCH38].items():
            if name not in in_mane:
                known[stem(name)].append((name, Scope.GRCH38, product))
        for name, product in self._mapped[GRCH37].items():
            if name.startswith("ENST"):
                known[stem(name)].append((name, Scope.GRCH37, product))
            elif name not in known:
                known[name].append((name, Scope.GRCH38, product))
        for name, sequence in self._annotation.sequences.items():
            lengths = [p.length for _, scope, p in known[name] if scope is not Scope.GRCH37]
            if len(sequence) not in lengths and self._annotation.gene_of.get(name):
                known[name].append((name, Scope.GRCH38, self._aligned(name, sequence)))
        for name, scope, product in [*self._older_refseq(known), *self._later_ensembl(known)]:
            known[name].append((name, scope, product))
        for name, product in self._restarted.items():
            if known[name][0][1] is not Scope.MANE:
                known[name].append((name, Scope.LATER, product))
        for name, accessions in self._annotation.gene_of.items():
            if accessions and not known[name] and not name.startswith("NP_"):
                known[name].append((name, Scope.GRCH38, Product(protein_at(accessions[0]).index)))
        proteins = {row["protein.ID"]: row["refseq.ID"] for row in self._annotation.old_refseq}
        for row, _ in self._mane:
            for source in ("RefSeq", "Ensembl"):
                proteins.pop(stem(row[f"{source}_prot"]), None)
                proteins[row[f"{source}_prot"]] = stem(row[f"{source}_nuc"])
        for name, transcript in proteins.items():
            known[stem(name)] = [
                (name if scope is Scope.MANE else stem(name), scope, product)
                for _, scope, product in known[transcript]
            ]
        return known

    def _aligned(self, name: str, sequence: str) -> Product:
        options = (
            Product(protein.index, len(sequence), identical_stretches(sequence, protein.sequence))
            for protein in map(protein_at, self._annotation.gene_of[name])
        )
        return max(options, key=lambda product: product.shared)

    def _older_refseq(self, known: Mapping[str, list]) -> Iterator[tuple[str, Scope, Product]]:
        """RefSeq proteins that have, or may have, had a length of which no exons are known."""
        revised = {stem(r["RefSeq_nuc"]): r["RefSeq_prot"][-2:] != ".1" for r, _ in self._mane}
        for name, editions in known.items():
            if name.startswith("NM_") and revised.get(name, name in self._old_lengths):
                products = [product for _, _, product in editions]
                if self._old_lengths.get(name) not in [product.length for product in products]:
                    yield name, Scope.OLDER, Product(products[0].protein)

    def _later_ensembl(self, known: Mapping[str, list]) -> Iterator[tuple[str, Scope, Product]]:
        """Pfam's regions are from a later Ensembl, and show which transcripts have changed."""
        regions = defaultdict(list)
        for row in self._annotation.pfam:
            region = int(row["start"]), int(row["end"]), row["pfam"]
            regions[row["ensembl_transcript"]].append(region)
        successors = {p: sorted(regions[stem(row["Ensembl_nuc"])]) for row, p in self._mane}
        for name, editions in known.items():
            if not editions or editions[0][1] is not Scope.GRCH38:
                continue
            product = editions[0][2]
            own, expected = sorted(regions.get(name, ())), successors.get(product)
            if own and expected and own != expected:
                comparable = product == _whole(product.protein) and len(own) == len(expected)
                stretches = tuple(
                    Stretch(one[0], other[0], one[1] - one[0] + 1)
                    for one, other in (zip(own, expected, strict=True) if comparable else ())
                    if (one[2], one[1] - one[0]) == (other[2], other[1] - other[0])
                )
                yield name, Scope.LATER, Product(product.protein, 0, stretches)

    def arrays(self) -> dict[str, np.ndarray]:
        rows = [row for name, own in sorted(self._editions().items()) if name for row in own]
        numbers = {product: n for n, product in enumerate(sorted({row[2] for row in rows}))}
        mane = sorted(
            self._mane, key=lambda p: (p[1].protein, p[0]["MANE_status"] != "MANE Select")
        )
        return {
            "ids": np.array([stem(name) for name, _, _ in rows], "S"),
            "versions": np.array([name.partition(".")[2] or 0 for name, _, _ in rows], np.uint8),
            "scopes": np.array([scope for _, scope, _ in rows], np.uint8),
            "products": np.array([numbers[product] for _, _, product in rows], np.int32),
            "proteins": np.array([product.protein for product in numbers], np.uint16),
            "lengths": np.array([product.length for product in numbers], np.uint16),
            "counts": np.array([len(product.stretches) for product in numbers], np.uint16),
            "stretches": np.array([s for p in numbers for s in p.stretches], np.uint16),
            "mane_names": np.array([row["RefSeq_nuc"] for row, _ in mane], "S"),
            "mane_genes": np.array([row["symbol"].upper() for row, _ in mane], "S"),
            "mane_select": np.array([row["MANE_status"] == "MANE Select" for row, _ in mane]),
            "mane_products": np.array([numbers[product] for _, product in mane], np.int32),
        }
