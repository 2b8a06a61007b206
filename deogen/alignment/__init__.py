"""Homolog search and query-anchored alignments."""
