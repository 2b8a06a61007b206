"""Folds, training, the forest, calibration and storage."""
