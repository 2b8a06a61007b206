"""Figures and pages that show why a variant has its score."""

from deogen.report.figures.drawing import Figure
from deogen.report.single import Report, report

__all__ = ["Figure", "Report", "report"]
