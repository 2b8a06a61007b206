"""Whether an amino-acid change in a human protein is harmful, and why."""

__version__ = "0.1.0"
