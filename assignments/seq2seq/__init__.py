"""Given code. Read it and use it, but do not change it: grading uses the course's own copy."""

from seq2seq.interface import Hypothesis, Score, State, Step
from seq2seq.table import TableDecoder, garden_path
from seq2seq.tokens import BOS, EOS, PAD, Vocabulary, pad
from seq2seq.toys import (
    BigramDecoder,
    LengthScore,
    TinyRNN,
    cell_with,
    embedding_with,
    linear_with,
    lstm_with,
)

__all__ = [
    "BOS",
    "EOS",
    "PAD",
    "BigramDecoder",
    "Hypothesis",
    "LengthScore",
    "Score",
    "State",
    "Step",
    "TableDecoder",
    "TinyRNN",
    "Vocabulary",
    "cell_with",
    "embedding_with",
    "garden_path",
    "linear_with",
    "lstm_with",
    "pad",
]
