"""Proteins, substitutions, their notations and the files that hold them."""
