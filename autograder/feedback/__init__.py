"""Evaluating an answer: its diagnosis and its explanation. It ships in the handout."""
