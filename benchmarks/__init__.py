"""Measuring deogen's speed and accuracy, and writing the figures into its docs."""
