"""Alignments of one protein: finding and reading homologs, and scoring their columns."""
