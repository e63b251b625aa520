"""One translator in five versions, each a change to the one before.

Each has `start` and `step`, for your searches, and `features`, for teacher forcing.
`yours` holds your answers to the exercises.
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from seq2seq.interface import State
from seq2seq.tokens import PAD

EMBEDDING, HIDDEN, ALIGNMENT = 128, 256, 64
SOURCE_SLOTS, POSITIONS = 20, 64


class Version(nn.Module):
    """What all share: two embeddings, of which the target's is also the output layer."""

    kind: str
    rate = 6e-3  # the highest learning rate

    def __init__(
        self, source_size: int, target_size: int, yours: Any, dropout: float = 0.2
    ) -> None:
        super().__init__()
        self.yours = yours
        self.source_embedding = nn.Embedding(source_size, EMBEDDING)
        self.target_embedding = nn.Embedding(target_size, EMBEDDING)
        for table in (self.source_embedding, self.target_embedding):
            nn.init.normal_(table.weight, std=0.1)
        self.bias = nn.Parameter(torch.zeros(target_size))
        self.dropout = nn.Dropout(dropout)
        self.add_layers()

    def add_layers(self) -> None:
        raise NotImplementedError

    def start(self, sources: Tensor, lengths: Tensor) -> State:
        """From padded sources (B, S)."""
        raise NotImplementedError

    def advance(self, tokens: Tensor, state: State) -> tuple[Tensor, State]:
        """From tokens (B,) to the features (B, E) that predict the next ones."""
        raise NotImplementedError

    def step(self, tokens: Tensor, state: State) -> tuple[Tensor, State]:
        features, state = self.advance(tokens.to(self.bias.device), state)
        return self.logits(features).log_softmax(-1), state

    def features(self, sources: Tensor, lengths: Tensor, inputs: Tensor) -> Tensor:
        """(B, T, E), after each of the inputs (B, T)."""
        state, columns = self.start(sources, lengths), []
        for tokens in inputs.T:
            column, state = self.advance(tokens, state)
            columns.append(column)
        return torch.stack(columns, dim=1)

    def logits(self, features: Tensor) -> Tensor:
        return nn.functional.linear(features, self.target_embedding.weight, self.bias)

    def embed_source(self, sources: Tensor) -> Tensor:
        return self.dropout(self.source_embedding(sources.to(self.bias.device)))

    def embed_target(self, tokens: Tensor) -> Tensor:
        return self.dropout(self.target_embedding(tokens))


class Flat(Version):
    """Version 0: a fixed number of source slots, flattened, and one softmax per target slot."""

    kind = "flat"

    def add_layers(self) -> None:
        self.add_encoder()
        self.slots = nn.Parameter(torch.randn(POSITIONS, HIDDEN, EMBEDDING) * HIDDEN**-0.5)

    def add_encoder(self) -> None:
        self.mix = nn.Linear(SOURCE_SLOTS * EMBEDDING, HIDDEN)

    def code(self, sources: Tensor, lengths: Tensor) -> Tensor:
        """(B, H). A longer source is cut short."""
        fixed = nn.functional.pad(sources, (0, SOURCE_SLOTS), value=PAD)[:, :SOURCE_SLOTS]
        return self.mix(self.embed_source(fixed).flatten(1)).tanh()

    def start(self, sources: Tensor, lengths: Tensor) -> State:
        code = self.code(sources, lengths)
        return code, code.new_zeros(len(code), dtype=torch.int64)

    def advance(self, tokens: Tensor, state: State) -> tuple[Tensor, State]:
        code, slot = state  # it never sees what it has said
        return code @ self.slots[slot[0].clamp(max=POSITIONS - 1)], (code, slot + 1)

    def features(self, sources: Tensor, lengths: Tensor, inputs: Tensor) -> Tensor:
        slots = self.slots[torch.arange(inputs.shape[1]).clamp(max=POSITIONS - 1)]
        return torch.einsum("bh,the->bte", self.dropout(self.code(sources, lengths)), slots)


class Encoder(nn.Module):
    """An LSTM in both directions, which stops at each row's length."""

    def __init__(self) -> None:
        super().__init__()
        self.lstm = nn.LSTM(EMBEDDING, HIDDEN // 2, batch_first=True, bidirectional=True)

    def forward(self, e: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Every state (B, S, H), and the last h and c (B, H)."""
        states, last = self.lstm(pack_padded_sequence(e, lengths, True, enforce_sorted=False))
        h, c = (torch.cat(list(directions), dim=1) for directions in last)
        return pad_packed_sequence(states, batch_first=True)[0], h, c


class Independent(Flat):
    """Version 1: a recurrent encoder reads a source of any length."""

    kind = "independent"

    def add_encoder(self) -> None:
        self.encoder = Encoder()

    def code(self, sources: Tensor, lengths: Tensor) -> Tensor:
        return self.encoder(self.embed_source(sources), lengths)[1]


class Handoff(Version):
    """Version 2: a recurrent decoder starts from the encoder's last state."""

    kind = "handoff"
    context_size = 0

    def add_layers(self) -> None:
        self.encoder = Encoder()
        self.cell = nn.LSTMCell(EMBEDDING + self.context_size, HIDDEN)
        self.narrow = nn.Linear(HIDDEN + self.context_size, EMBEDDING)

    def start(self, sources: Tensor, lengths: Tensor) -> State:
        return tuple(self.encoder(self.embed_source(sources), lengths)[1:])

    def advance(self, tokens: Tensor, state: State) -> tuple[Tensor, State]:
        h, c = self.cell(self.embed_target(tokens), (state[0], state[1]))
        return self.narrow(self.dropout(h)), (h, c)


class ContextFed(Handoff):
    """Version 2, reminded of the source at every position by your `context_step`."""

    kind = "context"
    context_size = HIDDEN

    def start(self, sources: Tensor, lengths: Tensor) -> State:
        return tuple(self.yours.context_start(*super().start(sources, lengths)))

    def advance(self, tokens: Tensor, state: State) -> tuple[Tensor, State]:
        h, c, context = self.recur(tokens, state)
        return self.narrow(self.dropout(torch.cat([h, context], dim=1))), (h, c, context)

    def recur(self, tokens: Tensor, state: State) -> State:
        """The next state alone: the output layer runs later, on all positions at once."""
        return self.yours.context_step(self.embed_target, self.cell, lambda h: h, tokens, state)[1]


class Attention(ContextFed):
    """Version 3: the context is made afresh at each position, by your `attend`."""

    kind = "attention"

    def add_layers(self) -> None:
        super().add_layers()
        shapes = [(ALIGNMENT, HIDDEN), (ALIGNMENT, HIDDEN), (ALIGNMENT,)]
        self.alignment = nn.ParameterList(torch.randn(s) * s[-1] ** -0.5 for s in shapes)

    def start(self, sources: Tensor, lengths: Tensor) -> State:
        states, h, c = self.encoder(self.embed_source(sources), lengths)
        return h, c, torch.zeros_like(h), states, lengths.to(h.device)

    def advance(self, tokens: Tensor, state: State) -> tuple[Tensor, State]:
        states, lengths = state[3:]
        h, c, _ = self.recur(tokens, state[:3])
        context = self.look(h, states, lengths)[0]
        return self.narrow(self.dropout(torch.cat([h, context], 1))), (h, c, context, *state[3:])

    def look(self, h: Tensor, states: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        """The context (B, H) and the weights (B, S)."""
        scores = self.yours.additive_scores(h, states, *self.alignment)
        return self.yours.attend(scores, states, lengths)


class Transformer(Version):
    """Version 4: no recurrence. The decoder is a stack of your `DecoderBlock`."""

    kind = "transformer"
    rate = 4e-3
    depth, heads, hidden = 3, 4, 256

    def add_layers(self) -> None:
        self.position = nn.Parameter(torch.randn(POSITIONS, EMBEDDING) * 0.1)
        sizes = EMBEDDING, self.heads, self.hidden
        self.encoder = nn.ModuleList(
            nn.TransformerEncoderLayer(*sizes, dropout=0, batch_first=True, norm_first=True)
            for _ in range(self.depth)
        )
        self.blocks: Any = nn.ModuleList(self.yours.DecoderBlock(*sizes) for _ in range(self.depth))
        self.source_norm, self.target_norm = nn.LayerNorm(EMBEDDING), nn.LayerNorm(EMBEDDING)
        # Dropout goes on whatever is added to the residual stream.
        for layer in self.encoder:
            layer.dropout1 = layer.dropout2 = self.dropout
        for block in self.blocks:
            for name in ("self_output", "cross_output", "contract"):
                block.get_submodule(name).register_forward_hook(
                    lambda layer, args, output: self.dropout(output)
                )

    def placed(self, e: Tensor, positions: Tensor) -> Tensor:
        return (e + self.position[positions.clamp(max=POSITIONS - 1)]) * 4

    def memory(self, sources: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        lengths = lengths.to(self.bias.device)
        positions = torch.arange(sources.shape[1]).to(lengths)
        x = self.placed(self.embed_source(sources), positions)
        for layer in self.encoder:
            x = layer(x, src_key_padding_mask=positions >= lengths[:, None])
        return self.source_norm(x), lengths

    def features(self, sources: Tensor, lengths: Tensor, inputs: Tensor) -> Tensor:
        memory = self.memory(sources, lengths)
        x = self.placed(self.embed_target(inputs), torch.arange(inputs.shape[1]).to(inputs))
        for block in self.blocks:
            x = block(x, *memory)
        return self.target_norm(x)

    def start(self, sources: Tensor, lengths: Tensor) -> State:
        memory, lengths = self.memory(sources, lengths)
        caches = [block.start(memory, lengths) for block in self.blocks]
        return torch.zeros_like(lengths), *(part for cache in caches for part in cache)

    def advance(self, tokens: Tensor, state: State) -> tuple[Tensor, State]:
        x, after = self.placed(self.embed_target(tokens), state[0]), [state[0] + 1]
        size = len(state[1:]) // self.depth
        for number, block in enumerate(self.blocks):
            x, cache = block.step(x, state[1 + number * size :][:size])
            after += cache
        return self.target_norm(x), tuple(after)


VERSIONS = {v.kind: v for v in (Flat, Independent, Handoff, ContextFed, Attention, Transformer)}
