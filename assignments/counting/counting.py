"""How large is the model, and how large is the search? README.md has the rules."""


def lstm_parameters(inputs: int, hidden: int) -> int:
    """The numbers that a one-layer nn.LSTM learns."""
    # YOUR CODE HERE
    raise NotImplementedError()


def model_parameters(source_size: int, target_size: int, embedding: int, hidden: int) -> int:
    """The numbers that the whole encoder-decoder learns, given its two vocabularies' sizes."""
    # YOUR CODE HERE
    raise NotImplementedError()


def exhaustive_sequences(vocabulary: int, length: int) -> int:
    """The whole outputs that trying everything must score."""
    # YOUR CODE HERE
    raise NotImplementedError()


def greedy_expansions(vocabulary: int, length: int) -> int:
    """The (prefix, next token) pairs that greedy decoding scores."""
    # YOUR CODE HERE
    raise NotImplementedError()


def beam_expansions(vocabulary: int, length: int, k: int) -> int:
    """The (prefix, next token) pairs that a beam of width k scores."""
    # YOUR CODE HERE
    raise NotImplementedError()
