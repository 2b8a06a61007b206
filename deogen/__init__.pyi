"""The public names. Each is imported on first use, so a command pays only for what it needs."""

from .benchmark import Column as Column
from .benchmark import Matrices as Matrices
from .benchmark import Method as Method
from .benchmark import ModelScores as ModelScores
from .benchmark import Scorer as Scorer
from .benchmark import TableScores as TableScores
from .benchmark import benchmark_clinical as benchmark_clinical
from .benchmark import benchmark_dms as benchmark_dms
from .benchmark import list_assay_variants as list_assay_variants
from .benchmark import read_assay as read_assay
from .benchmark import read_clinical as read_clinical
from .benchmark import read_scans as read_scans
from .errors import DeogenError as DeogenError
from .features.own_tables import read_feature_tables as read_feature_tables
from .imputation.api import Imputation as Imputation
from .imputation.api import impute as impute
from .model.calibration import ratios_by_points as ratios_by_points
from .model.card import card_lines as card_lines
from .model.card import panel_lines as panel_lines
from .model.export import write_trained as write_trained
from .model.training import train as train
from .prediction.annotated_vcf import annotate_vcf as annotate_vcf
from .prediction.api import predict as predict
from .prediction.api import predict_many as predict_many
from .prediction.api import scan as scan
from .prediction.batch import predict_file as predict_file
from .prediction.genomic_files import write_genomic_scan as write_genomic_scan
from .prediction.genomic_scan import scan_genomic as scan_genomic
from .prediction.panel import calibrate as calibrate
from .prediction.result import Prediction as Prediction
from .prediction.writers import write as write
from .report.variant import Report as Report
from .report.variant import make_report as make_report
from .sources.download import fetch as fetch
from .sources.labels import read_labels as read_labels
from .stats import gene_balanced_weights as gene_balanced_weights
from .variants.errors import ReferenceMismatchError as ReferenceMismatchError
from .variants.errors import VariantError as VariantError
from .variants.readers.records import Reading as Reading
from .variants.readers.tables import read_table as read_table

__version__: str
