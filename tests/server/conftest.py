import pytest
from fastapi.testclient import TestClient

from deogen.prediction.api import scan
from deogen.server.application import create_application
from deogen.server.models import ServedModels


@pytest.fixture(scope="session")
def client():
    with TestClient(create_application(ServedModels(["default"])), "http://localhost") as client:
        yield client


@pytest.fixture(scope="session")
def splice_vcf(tmp_path_factory):
    """One variant that has benign evidence on its own, annotated as lying in a splice region."""
    benign = scan("TGFBR1").query("evidence.str.startswith('BP4', na=False)").iloc[0]
    path = tmp_path_factory.mktemp("vcf") / "sample.vcf"
    path.write_text(
        "##fileformat=VCFv4.2\n"
        '##INFO=<ID=CSQ,Number=.,Type=String,Description="Annotations from Ensembl VEP. '
        'Format: Allele|Consequence|SYMBOL|Feature|Protein_position|Amino_acids">\n'
        "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\n"
        "9\t1000\t.\tA\tG\t.\tPASS\tCSQ=G|missense_variant&splice_region_variant|TGFBR1|"
        f"ENST00000374994|{benign.position}|{benign.wild_type}/{benign.mutant}\n"
    )
    return path
