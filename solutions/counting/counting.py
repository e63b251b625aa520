"""How large is the model, and how large is the search? README.md has the rules."""


def lstm_parameters(inputs: int, hidden: int) -> int:
    """The numbers that a one-layer nn.LSTM learns."""
    ### BEGIN SOLUTION
    one_gate = (inputs + hidden) * hidden + 2 * hidden
    return 4 * one_gate
    ### END SOLUTION


def model_parameters(source_size: int, target_size: int, embedding: int, hidden: int) -> int:
    """The numbers that the whole encoder-decoder learns, given its two vocabularies' sizes."""
    ### BEGIN SOLUTION
    embeddings = (source_size + target_size) * embedding
    output = hidden * target_size + target_size
    return embeddings + 2 * lstm_parameters(embedding, hidden) + output
    ### END SOLUTION


def exhaustive_sequences(vocabulary: int, length: int) -> int:
    """The whole outputs that trying everything must score."""
    ### BEGIN SOLUTION
    return vocabulary**length
    ### END SOLUTION


def greedy_expansions(vocabulary: int, length: int) -> int:
    """The (prefix, next token) pairs that greedy decoding scores."""
    ### BEGIN SOLUTION
    return vocabulary * length
    ### END SOLUTION


def beam_expansions(vocabulary: int, length: int, k: int) -> int:
    """The (prefix, next token) pairs that a beam of width k scores."""
    ### BEGIN SOLUTION
    total, alive = 0, 1
    for _ in range(length):
        total += alive * vocabulary
        alive = min(k, alive * vocabulary)
    return total
    ### END SOLUTION
