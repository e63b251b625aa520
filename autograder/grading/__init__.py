"""From answers to results: one answer, then a class."""
