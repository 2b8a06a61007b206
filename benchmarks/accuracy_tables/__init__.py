"""The parts of `benchmarks.accuracy`, one for each body of data."""
