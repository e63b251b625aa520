"""Calling an answer on one case, in this process, and recording what happens."""
