"""Any predictor against mutational scans and clinical labels; see docs/benchmark.md."""

from deogen.benchmark.clinical import (
    ClinicalSet,
    benchmark_clinical,
    list_clinical_variants,
    read_clinical,
)
from deogen.benchmark.dms import benchmark_dms, list_assay_variants, read_assay
from deogen.benchmark.result import Result
from deogen.benchmark.score_table import Column, TableScores
from deogen.benchmark.scorers import AlignmentScores, Matrices, Method, ModelScores, Scorer
from deogen.sources.assay import Assay
from deogen.sources.scans import read_scans, read_score_set

__all__ = [
    "AlignmentScores",
    "Assay",
    "ClinicalSet",
    "Column",
    "Matrices",
    "Method",
    "ModelScores",
    "Result",
    "Scorer",
    "TableScores",
    "benchmark_clinical",
    "benchmark_dms",
    "list_assay_variants",
    "list_clinical_variants",
    "read_assay",
    "read_clinical",
    "read_scans",
    "read_score_set",
]
