"""Whether an amino-acid change in a human protein is harmful, and why.

`predict` explains one variant, `predict_many` scores many and `scan` a whole protein.
"""

import importlib
from typing import TYPE_CHECKING, Any

from deogen.errors import DeogenError

if TYPE_CHECKING:
    from deogen.benchmark import (
        Column,
        Matrices,
        Method,
        ModelScores,
        Scorer,
        TableScores,
        benchmark_clinical,
        benchmark_dms,
        list_assay_variants,
        read_assay,
        read_clinical,
        read_scans,
    )
    from deogen.imputation.api import Imputation, impute
    from deogen.prediction.api import predict, predict_many, scan
    from deogen.prediction.genomic_files import write_genomic_scan
    from deogen.prediction.genomic_scan import scan_genomic
    from deogen.prediction.result import Prediction
    from deogen.variants.errors import VariantError

__version__ = "0.1.0"
__all__ = [
    "Column",
    "DeogenError",
    "Imputation",
    "Matrices",
    "Method",
    "ModelScores",
    "Prediction",
    "Scorer",
    "TableScores",
    "VariantError",
    "benchmark_clinical",
    "benchmark_dms",
    "impute",
    "list_assay_variants",
    "predict",
    "predict_many",
    "read_assay",
    "read_clinical",
    "read_scans",
    "scan",
    "scan_genomic",
    "write_genomic_scan",
]

# Imported on first use, so that a command pays only for what it needs.
_MODULE_OF = {
    "Column": "benchmark",
    "Matrices": "benchmark",
    "Method": "benchmark",
    "ModelScores": "benchmark",
    "Scorer": "benchmark",
    "TableScores": "benchmark",
    "benchmark_clinical": "benchmark",
    "benchmark_dms": "benchmark",
    "list_assay_variants": "benchmark",
    "read_assay": "benchmark",
    "read_clinical": "benchmark",
    "read_scans": "benchmark",
    "impute": "imputation.api",
    "Imputation": "imputation.api",
    "predict": "prediction.api",
    "predict_many": "prediction.api",
    "scan": "prediction.api",
    "scan_genomic": "prediction.genomic_scan",
    "write_genomic_scan": "prediction.genomic_files",
    "Prediction": "prediction.result",
    "VariantError": "variants.errors",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'deogen' has no attribute {name!r}")
    return getattr(importlib.import_module(f"deogen.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
