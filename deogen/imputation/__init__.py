"""Filling in a partial mutational scan of one protein."""
