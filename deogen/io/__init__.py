"""Files in and out; knows nothing of variants."""
