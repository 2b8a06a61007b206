"""The map against ClinVar's names, VEP's, and bcftools csq. Run with -s for the figures."""

import subprocess
from collections import Counter
from functools import cache

import pytest
from Bio.Seq import reverse_complement

from deogen.build.identifiers import read_rows
from deogen.variants.codons import Bases
from deogen.variants.consequences import Kind
from deogen.variants.dna import locate, outside_exons
from deogen.variants.errors import VariantError
from deogen.variants.fasta import read_fasta
from deogen.variants.genome import POSITION_BITS, chromosome_number
from deogen.variants.hgvs import GenomicChange
from deogen.variants.notation import Mention, parse_change
from deogen.variants.resolution import Resolver
from deogen.variants.transcripts import editions

pytestmark = pytest.mark.shared


class SparseGenome(Bases):
    """A genome of which some bases are known."""

    def __init__(self, bases):
        super().__init__()
        self.reference, self.known = "test.fa", bases

    def in_genome(self, site, count=1):
        if site < 0:
            return super().in_genome(site, count)
        return "".join(self.known.get(site + step, "N") for step in range(count))


def site_of(chromosome, position):
    return (chromosome_number(chromosome) << POSITION_BITS) + int(position)


@cache
def missense_rows(path):
    """Each SNV with its transcript, c. name and protein change."""
    rows = []
    for row in read_rows(path):
        try:
            change = parse_change(row["hgvs_p"].rpartition(":")[2])
        except VariantError:
            continue
        if row["chrom"] != "-" and row["alt"] in "ACGT":
            transcript, _, name = row["hgvs_c"].rpartition(":")
            dna = GenomicChange(row["chrom"], int(row["pos"]), row["ref"], row["alt"])
            rows.append((dna, transcript or row["ensembl"], name, change, row))
    return rows


@pytest.mark.parametrize(
    ("name", "assembly"), [("truth_clinvar.GRCh38", "GRCh38"), ("truth_vep.GRCh37", "GRCh37")]
)
def test_missense_snvs_without_any_sequence(shared_data, name, assembly):
    rows, counts = missense_rows(shared_data / f"genome/{name}.tsv.xz"), Counter()
    resolver = Resolver(assembly=assembly)
    for dna, transcript, coding, change, _ in rows:
        found = locate(dna, assembly, Bases())
        codons = [outcome.codon for outcome in found if outcome.codon]
        counts["called non-coding"] += not found and outside_exons(dna, assembly).error.harmless
        counts["placed"] += bool(codons)
        counts["scored"] += any(outcome.substitution for outcome in found)
        assert {o.coding_change for o in found if o.transcript == transcript and o.codon} <= {
            coding
        }
        by_name = resolver.resolve(Mention("", str(change), transcript))
        counts["by name"] += by_name.error is None
        agrees = [
            c for c in codons if c.wild_type == change.wild_type and change.mutant in c.mutants
        ]
        is_doubted = any("unless GRCh37" in str(outcome.error) for outcome in found)
        counts["refused for GRCh37's allele"] += is_doubted
        if codons and not agrees and not is_doubted:
            # The truth is on another reading frame, or across another junction: never canonical.
            assert by_name.error, (dna, transcript)
            counts["on a codon that the canonical protein lacks"] += 1
        elif by_name.substitution and (own := [c for c in agrees if c.protein == by_name.protein]):
            counts["by name, on a wrong residue"] += (
                own[0].position != by_name.substitution.position
            )
    print(name, len(rows), {key: (n, f"{n / len(rows):.2%}") for key, n in counts.items()})
    assert counts["scored"] >= 0.60 * len(rows)
    assert counts["placed"] >= 0.96 * len(rows)
    assert counts["by name, on a wrong residue"] == 0


def test_missense_snvs_with_their_real_codons(shared_data):
    rows, known = missense_rows(shared_data / "genome/truth_vep.GRCh37.tsv.xz"), {}
    exons = read_rows(shared_data / "packaged/isoform_cds_exons.GRCh37.tsv.xz")
    exons = {row["transcript"].partition(".")[0]: row for row in exons}
    for dna, transcript, coding, _, row in rows:
        if transcript in exons and len(codon := row["codons"].partition("/")[0].upper()) == 3:
            number = int("".join(filter(str.isdecimal, coding))) - 1
            places = coding_places(exons[transcript])[number - number % 3 :][:3]
            if exons[transcript]["strand"] == "-":
                codon = reverse_complement(codon)[::-1]
            if dna.position in places:
                known |= {site_of(dna.chromosome, p): b for p, b in zip(places, codon, strict=True)}
    found = [(locate(row[0], "GRCh37", SparseGenome(known)), row[3]) for row in rows]
    right = sum(any(o.substitution and o.substitution[::2] == c[::2] for o in f) for f, c in found)
    print("with real codons", len(rows), right, f"{right / len(rows):.2%}")
    assert right >= 0.96 * len(rows)


def coding_places(row):
    places = []
    for exon in row["cds_exons"].split(","):
        start, end = map(int, exon.split("-"))
        places += range(start, end + 1) if row["strand"] == "+" else range(end, start - 1, -1)
    return places


def test_the_two_assemblies_agree(shared_data):
    counts = Counter()
    for row in read_rows(shared_data / "genome/truth_clinvar.both_builds.tsv.xz"):
        old, new = (
            Resolver(assembly=f"GRCh{n}").resolve(
                Mention(
                    "",
                    "",
                    dna=GenomicChange(
                        row["chrom"], int(row[f"pos{n}"]), row[f"ref{n}"], row[f"alt{n}"]
                    ),
                )
            )
            for n in (37, 38)
        )
        if old.codon and new.codon and row["ref37"] == row["ref38"]:
            assert (old.codon, old.coding_change) == (new.codon, new.coding_change), row
        is_same = (old.substitution, old.kind) == (new.substitution, new.kind)
        counts[
            "same"
            if is_same
            else f"{row['gene']}: {old.kind or old.substitution}/{new.kind or new.substitution}"
        ] += 1
    print(counts)
    assert counts["same"] >= 0.995 * counts.total()


def test_few_mane_select_transcripts_are_refused(shared_data):
    rows = read_rows(shared_data / "packaged/MANE.GRCh38.v1.5.summary.txt.gz")
    select = [row for row in rows if row["MANE_status"] == "MANE Select" and row["RefSeq_prot"]]
    refused = {
        r["symbol"] for r in select if not any(e.stretches for e in editions(r["RefSeq_nuc"]))
    }
    print("refused", len(refused), "of", len(select))
    assert len(refused) <= 200
    assert not refused & {"SCN5A", "TTN", "MUTYH", "PKP2", "WT1", "BTD"}


@pytest.mark.tools
def test_every_snv_of_real_coding_sequences_agrees_with_bcftools_csq(shared_data, tmp_path):
    """For bcftools, each gene is a contig of its own, with introns cut to 30 bases."""
    exons = {
        row["refseq"]: row for row in read_rows(shared_data / "genome/cds_exons.GRCh38.tsv.gz")
    }
    fasta, gff, vcf, known, real = [], [], [], {}, {}
    for header, cds in read_fasta(shared_data / "genome/cds_sample.fasta.gz"):
        name, row = header.split()[0], exons[header.split()[0]]
        forward = cds if row["strand"] == "+" else reverse_complement(cds)
        places, contig, spans = sorted(coding_places(row)), "", []
        for index, (place, base) in enumerate(zip(places, forward, strict=True)):
            if not index or place > places[index - 1] + 1:
                contig += "T" * 30
                spans.append([len(contig) + 1, 0])
            contig += base
            spans[-1][1] = len(contig)
            known[site_of(row["chrom"], place)], real[name, len(contig)] = (
                base,
                (row["chrom"], place),
            )
            vcf += [
                f"{name}\t{len(contig)}\t.\t{base}\t{alt}\t.\t.\t." for alt in "ACGT" if alt != base
            ]
        fasta.append(f">{name}\n{contig}{'T' * 30}")
        gff += gene_lines(name, row["strand"], spans, len(contig) + 30)
    header = ["##fileformat=VCFv4.2", *(f"##contig=<ID={text[1:].split()[0]}>" for text in fasta)]
    header.append("#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO")
    for file, lines in {"g.fa": fasta, "g.gff3": gff, "in.vcf": header + vcf}.items():
        (tmp_path / file).write_text("\n".join(lines) + "\n")
    command = "bcftools csq -l -f g.fa -g g.gff3 in.vcf -Ou | bcftools query -f"
    command += r" '%CHROM %POS %REF %ALT %BCSQ\n'"
    done = subprocess.run(
        command, shell=True, cwd=tmp_path, capture_output=True, text=True, check=True
    )
    genome, counts = SparseGenome(known), Counter()
    for name, position, ref, alt, annotation in map(str.split, done.stdout.splitlines()):
        found = locate(GenomicChange(*real[name, int(position)], ref, alt), "GRCh38", genome)
        ours = next((o for o in found if o.transcript == name and o.canonical), None)
        terms, *_, residues, _ = max((e.split("|") for e in annotation.split(",")), key=len)
        if ours is None:
            counts[f"not placed in {name}"] += 1
        elif ours.substitution:
            before, position, after = ours.substitution
            counts[
                "missense"
                if residues == f"{position}{before}>{position}{after}"
                else f"differs {name} {terms}"
            ] += 1
        else:
            expected = {
                "stop_gained": Kind.STOP_GAIN,
                "start_lost": Kind.START_LOSS,
                "stop_lost": Kind.STOP_LOSS,
                "synonymous": Kind.SYNONYMOUS,
                "stop_retained": Kind.SYNONYMOUS,
            }
            is_same = any(
                term in terms and ours.kind.startswith(kind) for term, kind in expected.items()
            )
            counts[
                "other" if is_same else f"differs {name} {terms} {ours.kind or ours.error.status}"
            ] += 1
    print(len(vcf), counts)
    # ABCC9's sample ends as the canonical SUR2A does, while MANE has SUR2B's last exon.
    assert counts.pop("not placed in NM_020297.4") == 414
    assert counts.keys() == {"missense", "other"}
    assert counts.total() == len(vcf) - 414


def gene_lines(name, strand, spans, length):
    def line(kind, start, end, phase, attributes):
        return f"{name}\t.\t{kind}\t{start}\t{end}\t.\t{strand}\t{phase}\t{attributes}"

    lines = [
        line("gene", 1, length, ".", f"ID=gene:{name};biotype=protein_coding;Name={name}"),
        line(
            "mRNA",
            1,
            length,
            ".",
            f"ID=transcript:{name};Parent=gene:{name};biotype=protein_coding",
        ),
    ]
    before = 0
    for start, end in spans if strand == "+" else spans[::-1]:
        lines.append(line("CDS", start, end, -before % 3, f"Parent=transcript:{name}"))
        before += end - start + 1
    return lines
