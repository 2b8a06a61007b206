"""The ESM-2 protein language model; needs the `esm` extra."""
