"""The seq2seq-kit autograder. It knows no exercise by name."""

__version__ = "1.2.0"
