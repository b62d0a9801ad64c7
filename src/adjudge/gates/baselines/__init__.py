"""A baseline that is not asked: its results are stored, beside a live candidate."""
