"""Making an atlas: each step keeps its results by protein, so that a killed build resumes."""
