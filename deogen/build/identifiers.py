"""Compute the shipped tables of gene names and transcripts.

    python -m deogen.build.identifiers ../shared/data features/identifiers

genes.tsv.xz        name, then its proteins: the main product first, or `?` if there is no telling
transcripts.tsv.xz  ids, protein, `Scope`, and length and identical stretches (`=` if canonical)
mane.tsv            the proteins whose MANE Select transcript is another isoform
"""

import csv
import lzma
from bisect import insort
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import typer

from deogen.io.files import open_text, written_whole
from deogen.variants.fasta import read_fasta
from deogen.variants.identifiers import AMBIGUOUS
from deogen.variants.pairwise import (
    Stretch,
    format_stretches,
    identical_stretches,
    shared_stretches,
)
from deogen.variants.proteome import human_proteome, protein_at
from deogen.variants.transcripts import CANONICAL, FORMAT_LINE, Scope

Row = dict[str, str]


def read_rows(path: Path, delimiter: str = "\t") -> list[Row]:
    with open_text(path) as text:
        return list(csv.DictReader(text, delimiter=delimiter))


class Genes:
    """The reviewed proteins of each gene, by its current names and by its other names."""

    def __init__(self, hgnc: Iterable[Row]) -> None:
        proteome = human_proteome()
        by_uniprot_name = defaultdict(list)
        for accession, gene in zip(proteome.accessions, proteome.genes, strict=True):
            by_uniprot_name[gene.upper()].append(accession)
        del by_uniprot_name[""]
        self.current: dict[str, list[str]] = dict(by_uniprot_name)
        self.others: dict[str, list[str]] = defaultdict(list)  # name -> current symbols
        self.approved = set()
        for row in hgnc:
            if row["Status"] != "Approved":
                continue
            symbol = row["Approved symbol"].upper()
            self.approved.add(symbol)
            listed = row["UniProt ID(supplied by UniProt)"].split(", ")
            listed = [accession for accession in listed if accession in proteome.index_of]
            if accessions := list(dict.fromkeys(by_uniprot_name.get(symbol, []) + listed)):
                for name in filter(None, (symbol, row["HGNC ID"], row["Ensembl gene ID"])):
                    self.current[name] = accessions
                others = f"{row['Previous symbols']}, {row['Alias symbols']}".upper().split(", ")
                for name in filter(None, dict.fromkeys(others)):
                    self.others[name].append(symbol)

    def of(self, *names: str) -> list[str]:
        """By the first current name, or else by a former one that only one gene has had."""
        names = tuple(name.upper() for name in names)
        names += tuple(self.others[n][0] for n in names if len(self.others.get(n, ())) == 1)
        return next((self.current[name] for name in names if name in self.current), [])

    def rows(self, mane_select: set[str]) -> list[tuple[str, str]]:
        def cell(accessions: list[str]) -> str:
            main = [a for a in accessions if a in mane_select or len(accessions) == 1]
            ordered = " ".join(dict.fromkeys(main + accessions))
            return ordered if len(main) == 1 else AMBIGUOUS + ordered

        cells = {name: cell(accessions) for name, accessions in self.current.items()}
        for name, symbols in self.others.items():
            if name not in cells and name not in self.approved:
                # An alias can name one product of its gene, as p14ARF does, and none says which.
                meanings = dict.fromkeys(a for symbol in symbols for a in self.current[symbol])
                cells[name] = AMBIGUOUS * (len(meanings) > 1) + " ".join(meanings)
        return sorted(cells.items())


# Where a transcript's gene is unknown, a lower identity could be that of a paralogue.
_SAME_GENE_IDENTITY = 0.99


class Product(NamedTuple):
    """What a transcript encodes, as the last columns of transcripts.tsv.xz say it."""

    accession: str
    length: str = ""
    stretches: str = ""


class Region(NamedTuple):
    start: int
    end: int
    family: str


def _stem(name: str) -> str:
    return name.partition(".")[0]


def _aligned(sequence: str, accessions: Sequence[str]) -> Product:
    """The gene's protein that shares most with the sequence, and where."""
    sequence = sequence.replace("*", "U")
    maps = {a: identical_stretches(sequence, protein_at(a).sequence) for a in accessions}
    accession = max(maps, key=lambda a: sum(stretch.length for stretch in maps[a]))
    if sequence == protein_at(accession).sequence:
        return Product(accession, "", CANONICAL)
    return Product(accession, str(len(sequence)), format_stretches(maps[accession]))


def _sequenced(data: Path, gene_of: dict[str, list[str]]) -> dict[str, tuple[int, Product]]:
    """The length and product of each Ensembl 86 transcript in the mammal alignments."""
    matches = defaultdict(list)
    for row in read_rows(data / "homologs/mammals_uniprot.tsv"):
        if row["uniprot"] and float(row["identity"]) >= _SAME_GENE_IDENTITY:
            matches[row["family"]].append(row["uniprot"])
    products = {}
    for path in sorted(data.glob("homologs/mammals.*.afa.xz")):
        for header, sequence in read_fasta(path):
            transcript, species = header.split("|")
            if species == "hg38":
                alike = matches[transcript] if len(matches[transcript]) == 1 else []
                if accessions := gene_of.get(transcript) or alike:
                    products[transcript] = len(sequence), _aligned(sequence, accessions)
    return products


def _codons(exons: Row) -> list[tuple[int, ...]]:
    """The three places in the genome of each codon but the stop."""
    bases: list[int] = []
    for exon in exons["cds_exons"].split(","):
        start, end = map(int, exon.split("-"))
        bases += range(start, end + 1) if exons["strand"] == "+" else range(end, start - 1, -1)
    return [tuple(bases[first : first + 3]) for first in range(0, len(bases) - 3, 3)]


class Transcripts:
    """Every edition of every transcript that the data tell of."""

    def __init__(self, data: Path, genes: Genes) -> None:
        self.mane = read_rows(data / "packaged/MANE.GRCh38.v1.5.summary.txt.gz")
        self.replaced = read_rows(data / "genome/MANE.GRCh38.v1.5.changed_select_accessions.txt.gz")
        self.exons = {
            _stem(r["refseq"]): r for r in read_rows(data / "genome/cds_exons.GRCh38.tsv.gz")
        }
        twins = read_rows(data / "genome/cds_exons.GRCh37.tsv.gz")
        self.twins = {_stem(row["refseq"]): row["ensembl75"] for row in twins}
        old_refseq = read_rows(data / "packaged/cdd_protein_domains.csv.gz", ",")
        self.old_lengths = {row["protein.ID"]: row["aa.length"] for row in old_refseq}

        self.gene_of: dict[str, list[str]] = {}
        self.regions: dict[str, list[Region]] = defaultdict(list)  # from a release after 86
        for row in read_rows(data / "packaged/ensembl_pfam_regions.tsv.gz"):
            region = Region(int(row["start"]), int(row["end"]), row["pfam"])
            insort(self.regions[row["ensembl_transcript"]], region)
            self.gene_of[row["ensembl_transcript"]] = genes.of(row["ensembl_gene"], row["gene"])
        for row in old_refseq:
            self.gene_of[row["refseq.ID"]] = self.gene_of[row["protein.ID"]] = genes.of(row["HGNC"])
        for name, row in self.exons.items():
            self.gene_of[name] = genes.of(row["symbol"])
        for row in self.mane:
            for name in (row["RefSeq_nuc"], row["Ensembl_nuc"]):
                self.gene_of[_stem(name)] = genes.of(row["HGNC_ID"], row["symbol"])
        self.sequenced = _sequenced(data, self.gene_of)
        self.old_lengths_of_protein = defaultdict(set)
        for row in old_refseq:
            for accession in (
                self.gene_of[row["protein.ID"]] if row["aa.length"].isdecimal() else ()
            ):
                self.old_lengths_of_protein[accession].add(int(row["aa.length"]))
        self.by_length = {(p.accession, length): p for length, p in self.sequenced.values()}
        self.products = {
            _stem(row["RefSeq_nuc"]): self._product(
                _stem(row["RefSeq_nuc"]), _stem(row["Ensembl_nuc"]), row["RefSeq_prot"]
            )
            for row in self.mane
            if row["RefSeq_prot"] and self.gene_of[_stem(row["RefSeq_nuc"])]
        }
        self._map_by_exons()

    def _map_by_exons(self) -> None:
        """An isoform of unknown sequence shares codons with its gene's canonical MANE one."""
        with_exons = {name: p for name, p in self.products.items() if name in self.exons}
        canonical = {
            p.accession: name for name, p in with_exons.items() if p.stretches == CANONICAL
        }
        for name, product in with_exons.items():
            if not product.stretches and product.accession in canonical:
                own, other = self.exons[name], self.exons[canonical[product.accession]]
                codons = _codons(own)
                stretches = shared_stretches(codons, _codons(other))
                if stretches and own["chrom"] == other["chrom"]:
                    mapped = str(len(codons)), format_stretches(stretches)
                    self.products[name] = Product(product.accession, *mapped)

    def _product(self, refseq: str, ensembl: str, refseq_protein: str) -> Product:
        """A MANE transcript's product: by its sequence if that is known, else by its length."""
        accessions, length = self.gene_of[refseq], None
        if refseq in self.exons:
            length = int(self.exons[refseq]["cds_length"]) // 3 - 1
        elif refseq_protein.endswith(".1") and self.old_lengths.get(_stem(refseq_protein)):
            length = int(self.old_lengths[_stem(refseq_protein)])
        for name in (ensembl, self.twins.get(refseq, "")):
            known_length, product = self.sequenced.get(name, (0, Product("")))
            if product.accession in accessions and length in (known_length, None):
                return product
        as_long = [a for a in accessions if len(protein_at(a)) == length]
        if len(as_long) == 1:
            return Product(as_long[0], "", CANONICAL)
        for accession in accessions:
            if length and (accession, length) in self.by_length:
                return self.by_length[accession, length]
        return Product(min(accessions, key=lambda a: abs(len(protein_at(a)) - (length or 0))))

    def _editions(self) -> Iterator[tuple[str, Scope, Product]]:
        current = {}
        for row in self.mane:
            refseq, ensembl = _stem(row["RefSeq_nuc"]), _stem(row["Ensembl_nuc"])
            if (product := self.products.get(refseq)) is None:
                continue
            unknown = Product(product.accession)
            current[ensembl] = current[refseq] = product
            for column in ("RefSeq_nuc", "RefSeq_prot", "Ensembl_nuc", "Ensembl_prot"):
                yield row[column], Scope.CURRENT, product
            if not self._kept_its_length(row["RefSeq_prot"], product):
                yield refseq, Scope.SUPERSEDED, unknown
                yield _stem(row["RefSeq_prot"]), Scope.SUPERSEDED, unknown
            earlier = self.sequenced.get(ensembl, (0, product))[1]
            if earlier != product:
                yield _stem(row["Ensembl_prot"]), Scope.EARLIER, earlier
            twin = self.twins.get(refseq)
            if twin and (twin != ensembl or earlier != product):
                yield twin, Scope.GRCH37, product
            if twin != ensembl:
                # A twin with another id shows that this one had other exons on GRCh37.
                for scope, then in [(Scope.GRCH37, unknown)] if twin else self._on_grch37(earlier):
                    yield ensembl, scope, then
                    yield _stem(row["Ensembl_prot"]), scope, then
        for name, (_, product) in self.sequenced.items():
            if current.get(name) != product:
                yield name, Scope.EARLIER, product
        for row in self.replaced:
            if (product := current.get(_stem(row["Current_MANE_Select_RefSeq"]))) is None:
                continue
            for name in (_stem(row[f"Old_MANE_Select_{s}"]) for s in ("RefSeq", "Ensembl")):
                if row["Update_Affects_CDS"] == "No":
                    if name not in current and name not in self.sequenced:
                        yield name, Scope.EARLIER, product
                elif name in self.exons and name not in current and self.gene_of[name]:
                    retired = self._product(name, "", "")
                    yield name, Scope.EARLIER, retired
                    if name in self.twins:
                        yield self.twins[name], Scope.GRCH37, retired

    def _on_grch37(self, product: Product) -> Iterator[tuple[Scope, Product]]:
        """With no twin to go by, ask RefSeq of that time whether the gene's model has changed."""
        old_lengths = self.old_lengths_of_protein[product.accession]
        length = int(product.length or len(protein_at(product.accession)))
        if length in old_lengths:
            yield Scope.GRCH37, product
        elif old_lengths and product.stretches == CANONICAL:
            # A residue kept its number, or its distance from the end.
            yield Scope.GRCH37, product
            old = min(old_lengths, key=lambda old: (abs(old - length), old))
            shared = min(old, length)
            from_the_end = (Stretch(old - shared + 1, length - shared + 1, shared),)
            yield Scope.RIVAL, Product(product.accession, str(old), format_stretches(from_the_end))
        else:
            yield Scope.GRCH37, Product(product.accession)

    def _kept_its_length(self, refseq_protein: str, product: Product) -> bool:
        """Whether the protein was never revised, or was as long in an old annotation."""
        length = product.length or str(len(protein_at(product.accession)))
        return (
            refseq_protein.endswith(".1") or self.old_lengths.get(_stem(refseq_protein)) == length
        )

    def _since(
        self, known: list[tuple[str, Scope, Product]]
    ) -> Iterator[tuple[str, Scope, Product]]:
        """Ask Pfam's regions whether an old id still encodes what its MANE successor does."""
        current = [
            (_stem(name), product) for name, scope, product in known if scope is Scope.CURRENT
        ]
        successors = {
            product: self.regions[name] for name, product in current if self.regions[name]
        }
        in_mane = {name for name, _ in current}
        for name, _, product in known:
            own, expected = self.regions[name], successors.get(product)
            if _stem(name) in in_mane or not (product.stretches and own and expected):
                continue
            if own == expected:
                yield name, Scope.EARLIER, product
                continue
            comparable = product.stretches == CANONICAL and len(own) == len(expected)
            stretches = tuple(
                Stretch(one.start, other.start, one.end - one.start + 1)
                for one, other in (zip(own, expected, strict=True) if comparable else ())
                if (one.family, one.end - one.start) == (other.family, other.end - other.start)
            )
            yield name, Scope.LATER, Product(product.accession, "", format_stretches(stretches))

    def rows(self) -> list[tuple[str, ...]]:
        names, known = defaultdict(list), list(self._editions())
        for name, scope, product in [*known, *self._since(known)]:
            names[product, scope].append(name)
        described = {_stem(name) for group in names.values() for name in group}
        for name, accessions in sorted(self.gene_of.items()):
            if name and accessions and name not in described:
                names[Product(accessions[0]), Scope.GENE].append(name)
        return sorted(
            (" ".join(dict.fromkeys(group)), product.accession, scope, *product[1:])
            for (product, scope), group in names.items()
        )

    def select(self) -> Iterator[tuple[str, Product]]:
        for row in self.mane:
            product = self.products.get(_stem(row["RefSeq_nuc"]))
            if product and row["MANE_status"] == "MANE Select":
                yield row["RefSeq_nuc"], product


def _write(path: Path, header: str, rows: Iterable[Sequence[str]]) -> None:
    text = "\n".join([FORMAT_LINE, header, *map("\t".join, rows), ""]).encode()
    with written_whole(path) as scratch:
        scratch.write_bytes(lzma.compress(text) if path.suffix == ".xz" else text)


def write_identifier_tables(data: Path, folder: Path) -> None:
    genes = Genes(read_rows(data / "packaged/hgnc_entries.tsv.gz"))
    transcripts = Transcripts(data, genes)
    select = list(transcripts.select())
    canonical = {p.accession for _, p in select if p.stretches == CANONICAL}
    placed = {product.accession for _, product in select if product.stretches}
    differing = sorted(
        (p.accession, n, p.stretches) for n, p in select if p.accession not in canonical
    )
    _write(folder / "genes.tsv.xz", "name\taccessions", genes.rows(placed))
    header = "ids\taccession\tscope\tlength\tstretches"
    _write(folder / "transcripts.tsv.xz", header, transcripts.rows())
    _write(folder / "mane.tsv", "accession\ttranscript\tstretches", differing)


if __name__ == "__main__":
    typer.run(write_identifier_tables)
