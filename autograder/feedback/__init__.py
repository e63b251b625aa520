"""Putting a result into words and pictures for the student."""
