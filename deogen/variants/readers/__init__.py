"""Readers of the files that users have: lists, tables and VCF."""
