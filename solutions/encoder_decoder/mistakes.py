from autograder.checks import Mistake

SOURCE_TABLE = "(source_vocab, width, padding_idx=PAD)"
TARGET_TABLE = "(target_vocab, width, padding_idx=PAD)"
ENCODER = "self.encoder = nn.LSTM(width, hidden, layers, batch_first=True)"
DECODER = "self.decoder = nn.LSTM(width, hidden, layers, batch_first=True)"
OUTPUT = "self.output = nn.Linear(hidden, target_vocab)"
HANDED = "last_h.transpose(0, 1), last_c.transpose(0, 1)"
BEFORE = "part.transpose(0, 1).contiguous()"
AFTER = "(h.transpose(0, 1), c.transpose(0, 1))"
FIRST = "x.transpose(0, 1).contiguous()"
RUN = "self.decoder(self.target_embedding(inputs), handed)[0]"

MISTAKES = [
    Mistake(
        "layers_ignored",
        "parts",
        "The model is right for one layer only. Both LSTMs are `layers` deep.",
        {ENCODER: ENCODER.replace("layers, ", ""), DECODER: DECODER.replace("layers, ", "")},
        {ENCODER: ENCODER.replace("layers, ", "")},
        {DECODER: DECODER.replace("layers, ", "")},
        cost=0.25,
    ),
    Mistake(
        "wrong_vocabulary",
        "parts",
        "A layer is sized for the other language. The decoder reads and predicts target tokens, "
        "and only the encoder sees source tokens.",
        {"nn.Linear(hidden, target_vocab)": "nn.Linear(hidden, source_vocab)"},
        {TARGET_TABLE: SOURCE_TABLE + " "},
        cost=0.25,
    ),
    Mistake(
        "output_without_bias",
        "parts",
        "The model is short of one parameter for each target token. `output` has a bias.",
        {"(hidden, target_vocab)": "(hidden, target_vocab, bias=False)"},
        cost=0.15,
    ),
    Mistake(
        "one_lstm_for_both",
        "parts",
        "The encoder and the decoder share their weights. They are two LSTMs of the same size.",
        {DECODER: "self.decoder = self.encoder"},
        cost=0.3,
    ),
    Mistake(
        "no_padding_index",
        "pad_index",
        "An embedding trains PAD like any other token. Both have PAD as their `padding_idx`.",
        {SOURCE_TABLE: "(source_vocab, width)", TARGET_TABLE: "(target_vocab, width)"},
        {SOURCE_TABLE: "(source_vocab, width)"},
        {TARGET_TABLE: "(target_vocab, width)"},
        cost=0.1,
    ),
    Mistake(
        "state_layer_first",
        "start",
        "`start` returns the state as nn.LSTM keeps it, (L, B, H). A search needs (B, L, H).",
        {HANDED: "last_h, last_c", FIRST: "x"},
        {HANDED: "last_h, last_c"},
        cost=0.2,
        variant=True,
    ),
    Mistake(
        "state_reshaped",
        "start",
        "With several layers, the state has the right shape but its rows are mixed. One way this "
        "happens is `view` or `reshape` in place of a swap of two axes.",
        {HANDED: "tuple(s.reshape(len(e), -1, s.shape[2]) for s in (last_h, last_c))"},
        cost=0.25,
    ),
    Mistake(
        "cell_not_handed_over",
        "start",
        "`h` is right, but `c` is zero or a copy of `h`. The decoder needs both parts of the "
        "encoder's state.",
        {"last_c.transpose(0, 1)": "0 * last_c.transpose(0, 1)"},
        {"last_c.transpose(0, 1)": "last_h.transpose(0, 1)"},
        cost=0.3,
    ),
    Mistake(
        "top_layer_only",
        "start",
        "Only the top layer's state is handed over. Each layer of the decoder starts from the "
        "same layer of the encoder.",
        {HANDED: "tuple(s[-1:].expand_as(s).transpose(0, 1) for s in (last_h, last_c))"},
        {HANDED: "last_h[-1][:, None], last_c[-1][:, None]"},
        cost=0.25,
    ),
    Mistake(
        "reads_padding",
        "lengths",
        "The state is the one after all S positions, padding included. A zero vector still moves "
        "an LSTM, so each row must stop at its length.",
        {"self.encoder(packed)": "self.encoder(e)"},
        {"self.encoder(packed)": "self.encoder(e[:, : lengths.max()])"},
        cost=0.4,
    ),
    Mistake(
        "length_off_by_one",
        "lengths",
        "Each row stops one token early or late. Its state is the one after `length` tokens.",
        {"lengths.cpu()": "(lengths - 1).clamp(min=1)"},
        {"lengths.cpu()": "(lengths + 1).clamp(max=e.shape[1])"},
        {"lengths.cpu()": "lengths - 1"},
        cost=0.25,
    ),
    Mistake(
        "needs_sorted_lengths",
        "lengths",
        "`start` is right only when the longest row comes first. Lengths come in any order, and "
        "the states go back in that order.",
        {"enforce_sorted=False": "enforce_sorted=True"},
        {"self.encoder(packed)": "self.encoder(nn.utils.rnn.PackedSequence(*packed[:2]))"},
        cost=0.2,
    ),
    Mistake(
        "lengths_from_pad",
        "lengths",
        "Your lengths come from counting the tokens that are not PAD. Use `lengths`: the tokens "
        "on either side of it may be anything.",
        {"lengths.cpu()": "(sources != PAD).sum(1)"},
        cost=0.15,
    ),
    Mistake(
        "cell_from_the_padding",
        "lengths",
        "`h` is taken at each row's length, but `c` after all the padding. The outputs of an "
        "nn.LSTM hold `h` alone, so gathering from them cannot give `c`.",
        {"last_c.transpose(0, 1)": "self.encoder(e)[1][1].transpose(0, 1)"},
        cost=0.3,
    ),
    Mistake(
        "not_log_probabilities",
        "step",
        "You return raw scores or probabilities. Searches add up what the model returns, so it "
        "must be log-probabilities.",
        {".log_softmax(dim=1)": "", ".log_softmax(dim=2)": ""},
        {".log_softmax(dim=1)": ".softmax(dim=1)", ".log_softmax(dim=2)": ".softmax(dim=2)"},
        {".log_softmax(dim=1)": ""},
        {".log_softmax(dim=1)": ".softmax(dim=1)"},
        cost=0.2,
    ),
    Mistake(
        "state_not_advanced",
        "step",
        "`step` hands back the state that it was given, or part of it. It returns the decoder's "
        "new `h` and `c`.",
        {AFTER: "state"},
        {AFTER: "(h.transpose(0, 1), state[1])"},
        cost=0.3,
    ),
    Mistake(
        "step_forgets_the_state",
        "step",
        "`step` starts the decoder from zeros. An LSTM does that whenever it is given no state.",
        {", before)": ")"},
        cost=0.35,
    ),
    Mistake(
        "step_state_axes",
        "step",
        "`step` mixes up the layer and batch axes of the state. It comes in and goes out as "
        "(B, L, H), while nn.LSTM takes and gives (L, B, H).",
        {AFTER: "(h, c)"},
        {BEFORE: "part.reshape(-1, len(part), part.shape[2])"},
        {AFTER: "(h.reshape(state[0].shape), c.reshape(state[0].shape))"},
        {
            BEFORE: "part.reshape(-1, len(part), part.shape[2])",
            AFTER: "(h.reshape(state[0].shape), c.reshape(state[0].shape))",
        },
        cost=0.2,
    ),
    Mistake(
        "predicts_from_the_wrong_state",
        "step",
        "The new state is right, but the prediction is made from the old `h`, from `c`, or from "
        "the bottom layer. It is made from the top layer's new `h`.",
        {"top[:, 0]": "state[0][:, -1]"},
        {"top[:, 0]": "c[-1]"},
        {"top[:, 0]": "h[0]"},
        cost=0.25,
    ),
    Mistake(
        "decoder_uses_the_encoders_layers",
        "step",
        "The target tokens go through the source's embedding, or through the encoder. The "
        "decoder has its own of each.",
        {"self.target_embedding(tokens": "self.source_embedding(tokens"},
        {"(h, c) = self.decoder": "(h, c) = self.encoder"},
        {
            "self.target_embedding(tokens": "self.source_embedding(tokens",
            "self.target_embedding(inputs": "self.source_embedding(inputs",
        },
        cost=0.25,
    ),
    Mistake(
        "relu_on_the_embedding",
        "step",
        "The embedded token goes through a ReLU first. Here the decoder reads it as it is.",
        {"None]), before": "None]).relu(), before", "(inputs), handed": "(inputs).relu(), handed"},
        cost=0.15,
        variant=True,
    ),
    Mistake(
        "forward_not_normalized",
        "forward",
        "`forward` returns raw scores, or normalizes over the positions or the rows. Each "
        "position has its own log-softmax over the vocabulary.",
        {".log_softmax(dim=2)": ""},
        {".log_softmax(dim=2)": ".log_softmax(dim=1)"},
        {".log_softmax(dim=2)": ".log_softmax(dim=0)"},
        cost=0.2,
    ),
    Mistake(
        "source_ignored",
        "forward",
        "`forward` starts the decoder from zeros, so nothing depends on the source.",
        {", handed)[0]": ")[0]"},
        cost=0.4,
    ),
    Mistake(
        "inputs_shifted",
        "forward",
        "`forward` drops an input or adds a BOS. `inputs` has been shifted already, and each of "
        "its T tokens gets a prediction.",
        {"embedding(inputs)": "embedding(inputs[:, :-1])"},
        {"embedding(inputs)": "embedding(nn.functional.pad(inputs, (1, -1), value=1))"},
        cost=0.2,
        variant=True,
    ),
    Mistake(
        "forward_restarts",
        "forward",
        "Every position of `forward` starts again from the encoder's state. The state must pass "
        "from each position to the next.",
        {
            RUN: "__import__('torch').cat([self.decoder(self.target_embedding(one), handed)[0] "
            "for one in inputs.split(1, dim=1)], dim=1)"
        },
        cost=0.3,
    ),
    Mistake(
        "state_detached",
        "gradients",
        "The values are right, but no gradient passes through a state, so the encoder would "
        "never learn. One way this happens is `detach`, `.data` or `no_grad`.",
        {HANDED: "last_h.transpose(0, 1).detach(), last_c.transpose(0, 1).detach()"},
        {FIRST: f"{FIRST}.detach()"},
        {BEFORE: f"{BEFORE}.detach()"},
        {AFTER: "(h.transpose(0, 1).detach(), c.transpose(0, 1).detach())"},
        cost=0.25,
    ),
    Mistake(
        "changes_arguments",
        "arguments",
        "An argument is different after the call. A search goes on from the same state many "
        "times, so `step` makes a new one.",
        {"return log_probs,": "state[0].data.copy_(h.transpose(0, 1)); return log_probs,"},
        {f"return {HANDED}": f"lengths -= 1; return {HANDED}"},
        cost=0.1,
    ),
]

EQUIVALENT_MUTANTS = {
    "__init__: nn.LSTM(width, hidden, layers, batch_first=True) -> "
    "nn.LSTM(width, hidden, layers)": "A packed sequence has no batch axis.",
    "__init__: batch_first=True -> batch_first=False": "A packed sequence has no batch axis.",
    "start: lengths.cpu() -> lengths": "It matters only on a GPU.",
    "step: (:, 0) -> (:, -1)": "There is one position.",
}
for where, name in [
    ("start", "last_h"),
    ("start", "last_c"),
    ("step", "h"),
    ("step", "c"),
    ("step", "part"),
    ("forward", "x"),
]:
    swap = f"{name}.transpose(0, 1)"
    EQUIVALENT_MUTANTS[f"{where}: {swap} -> {name}.transpose(1, 0)"] = "It swaps the same two axes."
    if name in ("part", "x"):
        EQUIVALENT_MUTANTS[f"{where}: {swap}.contiguous() -> {swap}"] = "It matters only on a GPU."
