"""Grading answers on the hidden cases: the answer keys and the grader."""
