"""Figures and pages that show why a variant has its score."""

from deogen.drawing import Figure
from deogen.report.variant import Report
from deogen.report.variant import make_report as report

__all__ = ["Figure", "Report", "report"]
