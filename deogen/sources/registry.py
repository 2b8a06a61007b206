"""Every outside data set: where it is, what it must hash to, its licence and its parser."""

import os
import pkgutil
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from deogen.errors import UsageError

_GITHUB = "https://raw.githubusercontent.com"
_UNIPROT = "https://ftp.uniprot.org/pub/databases/uniprot/current_release/knowledgebase"
_MANE = "https://ftp.ncbi.nlm.nih.gov/refseq/MANE/MANE_human/release_1.5"
_ALPHAFOLD = re.compile(r"alphafold:([A-Z][A-Z0-9]{5,9})")
_MAVEDB_URN = re.compile(r"urn:mavedb:\d{8}-(?:[a-z]+|0)-\d+")


@dataclass(frozen=True)
class Source:
    """One file of outside data."""

    name: str
    title: str
    file: str  # its name in the cache, and in a mirror
    urls: tuple[str, ...]  # tried in order
    licence: str
    size: int | None  # bytes; approximate where there is no checksum
    parser: str  # "module:function" of a path, imported when it is needed
    sha256: str | None = None  # only where the URL is immutable
    # Other paths that a mirror may use, with their own checksum where the copy is converted.
    copies: Mapping[str, str | None] = field(default_factory=dict)
    assembler: str | None = None  # "module:function", where the URL only lists further files
    marker: str = ""  # text near its beginning, which tells it from a server's apology

    @property
    def parse(self) -> Callable[..., Any]:
        return pkgutil.resolve_name(self.parser)


SOURCES = {
    source.name: source
    for source in (
        Source(
            "gdi",
            "Gene Damage Index",
            "NCBoost_geneDB.tsv",
            (
                f"{_GITHUB}/RausellLab/NCBoost/a69b9f028d9507c8b69592d037709427f9f12393"
                "/NCBoost_data/NCBoost_geneDB.tsv",
            ),
            "no open licence known",
            2_208_201,
            "deogen.sources.context_tables:read_gdi",
            "73161961673ccdcd4a3bc184a6028f66cae3478b934cef8b7ac1d40c6fd9f017",
            {"context/gdi_NCBoost_geneDB.tsv.gz": None},
        ),
        Source(
            "prec",
            "P(rec), the probability of recessive disease",
            "lof_annotations.tab.txt",
            (
                f"{_GITHUB}/dgaston/kvasir/40b38e36864e4143ec2a7cf7faa15c9585f2b1b8"
                "/resources/db_build/lof_annotations.tab.txt",
            ),
            "none stated",
            409_651,
            "deogen.sources.context_tables:read_prec",
            "72f4b106a46ca9a4346dd895a1cb21f9dfec5ce02c672d99209b2b292f1a74e6",
            {"context/prec_macarthur2012.tsv.gz": None},
        ),
        Source(
            "insider",
            "Interactome INSIDER interfaces",
            "H_sapiens_interfacesHQ_genename.RData",
            (
                f"{_GITHUB}/SengerG/PPIs_Data-Code/d37de09efe5b89279387d90eee6f416b06b05751"
                "/RData/H_sapiens_interfacesHQ_genename.RData",
            ),
            "none stated",
            2_840_126,
            "deogen.sources.context_tables:read_insider",
            "ba7ac0183be0ba4b524d790eb1360888a7a69c0bb5ed060bb8f4150dbc44f397",
            {
                "context/insider_H_sapiens_interfacesHQ_genename.tsv.gz": (
                    "9dbdc6fdbf9cbce7f8ce4fac1045b79cf0c6afa348eb128b200af54530df3a90"
                ),
                "context/insider_H_sapiens_interfacesHQ_genename.RData": None,
            },
        ),
        Source(
            "consensuspathdb",
            "ConsensusPathDB pathways",
            "CPDB_pathways_genes.tab",
            (
                f"{_GITHUB}/DBinary/ProMeta/d95bd4e2f671fee83b8cabb74df67bd7729ae42e"
                "/resource/CPDB_pathways_genes.tab",
            ),
            "academic use only",
            1_502_899,
            "deogen.sources.context_tables:read_consensuspathdb",
            "a8f458142ff8aa7f0f0cc42c1febd062e77bd41b950f00b02d40b67353c58858",
            {"context/CPDB_pathways_genes.tab.gz": None},
        ),
        Source(
            "pfam-regions",
            "Pfam 37.0 regions of human proteins",
            "9606.tsv.gz",
            (
                "https://ftp.ebi.ac.uk/pub/databases/Pfam/releases/Pfam37.0/proteomes/9606.tsv.gz",
                f"{_GITHUB}/G3viz/g3viz/6b5dce98c3f05cf0323e07daca1eef244a6995cb"
                "/prepare_data/9606.tsv.gz",
            ),
            "CC0",
            2_956_741,
            "deogen.sources.context_tables:read_pfam_regions",
            "6f85ca120a29956108ee94b7633e1460ec8688e2ee7938a99691b3a06a4facce",
            {"context/pfam_9606.tsv.gz": None},
        ),
        Source(
            "pfam-hmms",
            "Pfam-A profile HMMs, current release",
            "Pfam-A.hmm.gz",
            ("https://ftp.ebi.ac.uk/pub/databases/Pfam/current_release/Pfam-A.hmm.gz",),
            "CC0",
            350_000_000,
            "pyhmmer.plan7:HMMFile",
        ),
        Source(
            "mane-rna",
            "MANE 1.5 transcript sequences",
            "MANE.GRCh38.v1.5.refseq_rna.fna.gz",
            (f"{_MANE}/MANE.GRCh38.v1.5.refseq_rna.fna.gz",),
            "public domain",
            25_000_000,
            "deogen.variants.fasta:read_fasta",
        ),
        Source(
            "mane-gff",
            "MANE 1.5 exons and coding regions",
            "MANE.GRCh38.v1.5.refseq_genomic.gff.gz",
            (f"{_MANE}/MANE.GRCh38.v1.5.refseq_genomic.gff.gz",),
            "public domain",
            8_300_000,
            "deogen.io.files:open_text",
        ),
        Source(
            "swissprot",
            "Swiss-Prot sequences, current release",
            "uniprot_sprot.fasta.gz",
            (f"{_UNIPROT}/complete/uniprot_sprot.fasta.gz",),
            "CC BY 4.0",
            90_000_000,
            "deogen.variants.fasta:read_fasta",
        ),
        Source(
            "humsavar",
            "Humsavar labels, current release",
            "humsavar.txt",
            (f"{_UNIPROT}/complete/docs/humsavar.txt", f"{_UNIPROT}/variants/humsavar.txt"),
            "CC BY 4.0",
            9_000_000,
            "deogen.variants.readers.tables:read_table",
            marker="VAR_",
        ),
        Source(
            "clinvar",
            "ClinVar variant summary, current release",
            "variant_summary.txt.gz",
            ("https://ftp.ncbi.nlm.nih.gov/pub/clinvar/tab_delimited/variant_summary.txt.gz",),
            "public; attribution requested",
            400_000_000,
            "deogen.variants.readers.tables:read_table",
        ),
        Source(
            "proteingym",
            "ProteinGym 1.3 substitution assays",
            "DMS_ProteinGym_substitutions.zip",
            (
                "https://marks.hms.harvard.edu/proteingym/ProteinGym_v1.3"
                "/DMS_ProteinGym_substitutions.zip",
            ),
            "MIT",
            None,
            "deogen.variants.readers.tables:read_table",  # of each file in its folder
            copies={"DMS_ProteinGym_substitutions": None, "dms/assays": None},
        ),
        Source(
            "proteingym-index",
            "ProteinGym's index of assays",
            "DMS_substitutions.csv",
            (
                f"{_GITHUB}/OATML-Markslab/ProteinGym/bb685245f8f4bb95a5b54b470396c23826cd6284"
                "/reference_files/DMS_substitutions.csv",
            ),
            "MIT",
            None,
            "deogen.sources.scans:read_scans",
            copies={"dms/assays.tsv": None},
            marker="DMS_id",
        ),
        Source(
            "start2fold",
            "Start2Fold early-folding residues",
            "start2fold_efr.tsv",
            (
                f"{_GITHUB}/JonStargaryen/jstructure/1e95f39e316b03247d0747f4b7f4bbffd0a6a46c"
                "/jstructure-structural-information-explorer/src/main/resources/data/efr.list",
            ),
            "none stated",
            8_400,
            "deogen.variants.readers.tables:read_table",
            copies={"context/start2fold_efr.tsv": None},
            assembler="deogen.sources.assemblers:start2fold",
        ),
    )
}

# What the deogen2 model reads.
FOR_DEOGEN2 = ("gdi", "prec", "insider", "consensuspathdb", "pfam-regions")
# The commits on Hugging Face. Other weights would give other scores under the same model version.
ESM_REVISIONS = {
    "facebook/esm2_t30_150M_UR50D": "a695f6045e2e32885fa60af20c13cb35398ce30c",
    "facebook/esm2_t33_650M_UR50D": "08e4846e537177426273712802403f7ba8261b6c",
}


def find_source(name: str) -> Source:
    """A source, score set or structure by name, with `DEOGEN_<NAME>_URL` and `_SHA256` applied."""
    if _MAVEDB_URN.fullmatch(name):
        return _score_set(name)
    if structure := _ALPHAFOLD.fullmatch(name):
        return _structure(structure[1])
    if name not in SOURCES:
        raise UsageError(
            f"No source is called {name!r}: choose from {', '.join(SOURCES)}, "
            "or give a name like urn:mavedb:00000001-b-2 or alphafold:P04637."
        )
    source, prefix = SOURCES[name], "DEOGEN_" + name.upper().replace("-", "_")
    if url := os.environ.get(f"{prefix}_URL"):
        source = replace(source, urls=(url,))
    if (sha256 := os.environ.get(f"{prefix}_SHA256", "").lower()) and sha256 != source.sha256:
        source = replace(source, sha256=sha256, copies={})
    return source


def _score_set(urn: str) -> Source:
    api = os.environ.get("DEOGEN_MAVEDB_URL") or "https://api.mavedb.org/api/v1"
    file = urn.replace(":", "-") + ".csv"
    return Source(
        urn,
        "MaveDB score set",
        file,
        (f"{api.rstrip('/')}/score-sets/{urn}/scores",),
        "set by the depositor; mostly CC0",
        None,
        "deogen.variants.readers.tables:read_table",
        copies={f"dms/mavedb/{file}.gz": None},
        marker="hgvs_",
    )


def _structure(accession: str) -> Source:
    """AlphaFold DB withdraws old versions of a model, so its API is asked for the current one."""
    api = os.environ.get("DEOGEN_ALPHAFOLD_URL") or "https://alphafold.ebi.ac.uk/api"
    stem = f"AF-{accession}-F1"
    return Source(
        f"alphafold:{accession}",
        "AlphaFold DB's model",
        f"{stem}.cif",
        (f"{api.rstrip('/')}/prediction/{accession}",),
        "CC BY 4.0",
        None,
        "deogen.io.files:open_text",
        # As in AlphaFold DB's archive of the human proteome.
        copies=dict.fromkeys(
            f"{stem}-model_v6.{kind}" for kind in ("cif", "cif.gz", "pdb", "pdb.gz")
        ),
        assembler="deogen.sources.assemblers:alphafold_model",
        marker="data_",
    )
