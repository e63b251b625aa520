"""The whole LSTM encoder-decoder, as one module. README.md has the rules."""

from torch import Tensor, nn

from seq2seq import PAD, State


class EncoderDecoder(nn.Module):
    def __init__(
        self, source_vocab: int, target_vocab: int, width: int, hidden: int, layers: int = 1
    ) -> None:
        """Make source_embedding, target_embedding, encoder, decoder and output."""
        super().__init__()
        # YOUR CODE HERE
        raise NotImplementedError()

    def start(self, sources: Tensor, lengths: Tensor) -> State:
        """The encoder's state after each row's last real token, from sources (B, S).

        returns: (h, c), each of shape (B, L, H)
        """
        # YOUR CODE HERE
        raise NotImplementedError()

    def step(self, tokens: Tensor, state: State) -> tuple[Tensor, State]:
        """A `Step`, from tokens (B,) and a state like that of `start`.

        returns: (log_probs, state)
        """
        # YOUR CODE HERE
        raise NotImplementedError()

    def forward(self, sources: Tensor, lengths: Tensor, inputs: Tensor) -> Tensor:
        """Log-probabilities (B, T, V) after each of the decoder's inputs (B, T)."""
        # YOUR CODE HERE
        raise NotImplementedError()
