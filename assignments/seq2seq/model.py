"""The LSTM encoder-decoder. The encoder's last state is all that the decoder gets."""

from collections.abc import Callable

from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence

from seq2seq.interface import State
from seq2seq.tokens import PAD

Encode = Callable[[nn.LSTM, Tensor, Tensor], tuple[Tensor, Tensor]]


def naive_encode(encoder: nn.LSTM, e: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
    """Wrong on purpose: it reads the padding too."""
    h, c = encoder(e)[1]
    return h[0], c[0]


def packed_encode(encoder: nn.LSTM, e: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
    """PyTorch's own way round the padding, to compare yours with."""
    packed = pack_padded_sequence(e, lengths.cpu(), batch_first=True, enforce_sorted=False)
    h, c = encoder(packed)[1]
    return h[0], c[0]


class EncoderDecoder(nn.Module):
    def __init__(
        self,
        source_size: int,
        target_size: int,
        encode: Encode = packed_encode,
        embedding: int = 32,
        hidden: int = 128,
    ) -> None:
        super().__init__()
        self.encode = encode
        self.source_embedding = nn.Embedding(source_size, embedding, padding_idx=PAD)
        self.target_embedding = nn.Embedding(target_size, embedding, padding_idx=PAD)
        self.encoder = nn.LSTM(embedding, hidden, batch_first=True)
        self.decoder = nn.LSTMCell(embedding, hidden)  # a one-layer LSTM, run a step at a time
        self.output = nn.Linear(hidden, target_size)

    def start(self, sources: Tensor, lengths: Tensor) -> State:
        """The decoder's first state, (h, c), from padded sources (B, T)."""
        return tuple(self.encode(self.encoder, self.source_embedding(sources), lengths))

    def step(self, tokens: Tensor, state: State) -> tuple[Tensor, State]:
        h, c = self.decoder(self.target_embedding(tokens.to(state[0].device)), (state[0], state[1]))
        return self.output(h).log_softmax(-1), (h, c)
