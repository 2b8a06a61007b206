"""From variants to scores, explanations and result tables."""
