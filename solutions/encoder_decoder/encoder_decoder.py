"""The whole LSTM encoder-decoder, as one module. README.md has the rules."""

from torch import Tensor, nn

from seq2seq import PAD, State


class EncoderDecoder(nn.Module):
    def __init__(
        self, source_vocab: int, target_vocab: int, width: int, hidden: int, layers: int = 1
    ) -> None:
        """Make source_embedding, target_embedding, encoder, decoder and output."""
        super().__init__()
        ### BEGIN SOLUTION
        self.source_embedding = nn.Embedding(source_vocab, width, padding_idx=PAD)
        self.target_embedding = nn.Embedding(target_vocab, width, padding_idx=PAD)
        self.encoder = nn.LSTM(width, hidden, layers, batch_first=True)
        self.decoder = nn.LSTM(width, hidden, layers, batch_first=True)
        self.output = nn.Linear(hidden, target_vocab)
        ### END SOLUTION

    def start(self, sources: Tensor, lengths: Tensor) -> State:
        """The encoder's state after each row's last real token, from sources (B, S).

        returns: (h, c), each of shape (B, L, H)
        """
        ### BEGIN SOLUTION
        e = self.source_embedding(sources)
        packed = nn.utils.rnn.pack_padded_sequence(e, lengths.cpu(), True, enforce_sorted=False)
        last_h, last_c = self.encoder(packed)[1]
        return last_h.transpose(0, 1), last_c.transpose(0, 1)
        ### END SOLUTION

    def step(self, tokens: Tensor, state: State) -> tuple[Tensor, State]:
        """A `Step`, from tokens (B,) and a state like that of `start`.

        returns: (log_probs, state)
        """
        ### BEGIN SOLUTION
        before = tuple(part.transpose(0, 1).contiguous() for part in state)
        top, (h, c) = self.decoder(self.target_embedding(tokens[:, None]), before)
        log_probs = self.output(top[:, 0]).log_softmax(dim=1)
        return log_probs, (h.transpose(0, 1), c.transpose(0, 1))
        ### END SOLUTION

    def forward(self, sources: Tensor, lengths: Tensor, inputs: Tensor) -> Tensor:
        """Log-probabilities (B, T, V) after each of the decoder's inputs (B, T)."""
        ### BEGIN SOLUTION
        handed = tuple(x.transpose(0, 1).contiguous() for x in self.start(sources, lengths))
        tops = self.decoder(self.target_embedding(inputs), handed)[0]
        return self.output(tops).log_softmax(dim=2)
        ### END SOLUTION
