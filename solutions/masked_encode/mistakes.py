from autograder.checks import Mistake

MASK = "t < lengths"
SIZES = "batch, steps, _ = e.shape"
ADVANCE = "_, (new_h, new_c) = encoder(e[:, t : t + 1], (h, c))"
KEEP_H, KEEP_C = "torch.where(is_real, new_h, h)", "torch.where(is_real, new_c, c)"
RESULT = "return h[0], c[0]"
REAL = "(torch.arange(e.shape[1]) < lengths[:, None])[..., None]"
SORT = f"{SIZES}; lengths, order = lengths.sort(descending=True, stable=True); e = e[order]"


def by_hand(
    gates: str = "i, f, g, o",
    biases: str = "encoder.bias_ih_l0 + encoder.bias_hh_l0",
    squash: str = "new_c.tanh()",
) -> dict[str, str]:
    weighted = "e[:, t] @ encoder.weight_ih_l0.T + h @ encoder.weight_hh_l0.T"
    return {
        ADVANCE: f"{gates} = ({weighted} + {biases}).chunk(4, -1); "
        f"new_c = f.sigmoid() * c + i.sigmoid() * g.tanh(); new_h = o.sigmoid() * {squash}"
    }


START = "h = c = e.new_zeros(1, batch, encoder.hidden_size)"
TOKEN = "e[:, t : t + 1]"
LONGEST = "e[:, : int(lengths.max())]"
PACKED = "return tuple(part[0] for part in encoder(packed)[1])"


def with_cell(copying: str) -> dict[str, str]:
    """Steps with a new LSTMCell, after `copying` has given it weights."""
    return {
        SIZES: f"{SIZES}; cell = nn.LSTMCell(e.shape[2], encoder.hidden_size); {copying}",
        ADVANCE: "new_h, new_c = cell(e[:, t], (h[0], c[0]))",
    }


def in_gates(old: str, new: str) -> dict[str, str]:
    return {ADVANCE: by_hand()[ADVANCE].replace(old, new)}


MISTAKES = [
    Mistake(
        "reads_padding",
        "padding",
        "Short rows come back with the state that they have after the padding. In a batch with "
        "lengths [2, 1], row 1 must stop after one token, but yours takes a second step. Once a "
        "row has ended, its h and c stay as they are.",
        {MASK: "lengths > 0"},
        {MASK: "lengths > 0", "range(steps)": "range(int(lengths.max()))"},
        cost=0.65,
    ),
    Mistake(
        "masks_the_input",
        "padding",
        "Short rows come back as if the LSTM had gone on stepping over zeros. Its biases and its "
        "old state move the state even when the input is zero. It is the state that must stand "
        "still.",
        {MASK: "lengths > 0", SIZES: f"{SIZES}; e = e * {REAL}"},
        {
            MASK: "lengths > 0",
            SIZES: f"{SIZES}; e = e * {REAL}",
            "range(steps)": "range(int(lengths.max()))",
        },
        cost=0.55,
    ),
    Mistake(
        "one_pad_too_many",
        "padding",
        "Each short row reads one padding token before it stops. Positions count from 0, so a row "
        "of length 2 has real tokens at t = 0 and t = 1 only.",
        {MASK: "t <= lengths"},
        cost=0.25,
    ),
    Mistake(
        "stops_one_early",
        "padding",
        "Each row stops before its last real token. A row of length 2 must read t = 0 and t = 1.",
        {MASK: "t < lengths - 1"},
        cost=0.25,
    ),
    Mistake(
        "skips_the_first_token",
        "unpadded",
        "Each row comes back as if its first token were not there. A row of length 2 must read t "
        "= 0 and t = 1.",
        {"range(steps)": "range(1, steps)"},
        cost=0.25,
    ),
    Mistake(
        "mask_inverted",
        "padding",
        "The state changes on the padding and stands still on the real tokens. It must be the "
        "other way round.",
        {MASK: "t >= lengths"},
        {MASK: "t > lengths"},
        cost=0.3,
    ),
    Mistake(
        "mask_along_hidden_axis",
        "any_batch",
        "The call raises an error unless B is 1 or fits H, and where it fits, units stop instead "
        "of rows. One way this happens is a mask that lines up with the last axis of the state.",
        {".view(batch, 1)": ""},
        cost=0.3,
    ),
    Mistake(
        "cell_not_masked",
        "padding",
        "Your h is right, but the c of short rows has moved on in the padding. An LSTM's state is "
        "both tensors, and both must stop at the row's end.",
        {KEEP_C: "new_c"},
        {RESULT: "return h[0], encoder(e)[1][1][0]"},
        {RESULT: f"return h[0], encoder({LONGEST})[1][1][0]"},
        {RESULT: f"return h[0], encoder(e * {REAL})[1][1][0]"},
        cost=0.45,
    ),
    Mistake(
        "hidden_not_masked",
        "padding",
        "Your c is right, but h goes on changing in the padding. Both must stop at the row's end.",
        {KEEP_H: "new_h"},
        cost=0.4,
    ),
    Mistake(
        "state_zeroed",
        "padding",
        "Short rows come back as zeros. On padding, a row keeps the state that it had. One way to "
        "lose it is multiplying the new state by the mask.",
        {KEEP_H: "new_h * is_real", KEEP_C: "new_c * is_real"},
        {
            KEEP_H: "new_h * is_real",
            KEEP_C: "new_c * is_real",
            "range(steps)": "range(int(lengths.max()))",
        },
        cost=0.4,
    ),
    Mistake(
        "stops_at_shortest",
        "padding",
        "Every row comes back with its state at the end of the shortest row. Each row must run to "
        "its own length.",
        {"range(steps)": "range(int(lengths.min()))"},
        cost=0.5,
    ),
    Mistake(
        "padding_on_the_left",
        "padding",
        "Short rows come back as if their real tokens were the last `length` positions, as where "
        "a library pads on the left. Here they are the first.",
        {MASK: "t >= steps - lengths"},
        cost=0.4,
        variant=True,
    ),
    Mistake(
        "h_and_c_swapped",
        "unpadded",
        "The result is that of an LSTM whose h and c change places between steps. It takes and "
        "returns them as (h, c).",
        {"(h, c))": "(c, h))"},
        {"(new_h, new_c)": "(new_c, new_h)"},
        cost=0.2,
    ),
    Mistake(
        "cell_state_missing",
        "unpadded",
        "Your h is right, but c comes back as a copy of h, or as zeros. c is the LSTM's cell "
        "state, which its outputs do not hold.",
        {RESULT: "return h[0], h[0]"},
        {RESULT: "return h[0], torch.zeros_like(h[0])"},
        cost=0.5,
    ),
    Mistake(
        "state_not_carried",
        "unpadded",
        "Each row comes back with the state that its last token alone would give. Every position "
        "goes on from the state of the one before.",
        {", (h, c))": ")"},
        cost=0.4,
    ),
    Mistake(
        "half_the_state_carried",
        "unpadded",
        "The result is that of an LSTM in which only one of h and c reaches the next position. "
        "Both do.",
        {"(h, c))": "(h, c * 0))"},
        {"(h, c))": "(h * 0, c))"},
        {"(h, c))": "(h, h))"},
        cost=0.3,
    ),
    Mistake(
        "tokens_read_again",
        "unpadded",
        "The result is that of an LSTM that reads earlier tokens again at each position. Each "
        "real token is read once.",
        {TOKEN: "e[:, : t + 1]"},
        {TOKEN: "e"},
        cost=0.3,
    ),
    Mistake(
        "starts_from_ones",
        "unpadded",
        "The result is that of an LSTM whose state starts at ones. It starts at zeros.",
        {"new_zeros": "new_ones"},
        cost=0.25,
    ),
    Mistake(
        "fresh_weights",
        "unpadded",
        "Your result changes from call to call. It must depend only on the weights of `encoder` "
        "and on a zero first state. One way this happens is a new LSTM or LSTMCell, which starts "
        "with random weights.",
        {SIZES: f"{SIZES}; encoder = nn.LSTM(e.shape[2], encoder.hidden_size, batch_first=True)"},
        with_cell("pass"),
        {START: START.replace("e.new_zeros", "torch.randn")},
        cost=0.45,
    ),
    Mistake(
        "gate_order",
        "unpadded",
        "The result is that of an LSTM with its gates in another order. PyTorch stacks them as "
        "input, forget, cell, output.",
        by_hand(gates="i, f, o, g"),
        by_hand(gates="f, i, g, o"),
        by_hand(gates="f, i, o, g"),
        by_hand(gates="i, g, f, o"),
        by_hand(gates="i, o, f, g"),
        by_hand(gates="g, i, f, o"),
        cost=0.25,
    ),
    Mistake(
        "bias_left_out",
        "unpadded",
        "The result is that of an LSTM with a bias missing. PyTorch's has two, bias_ih_l0 and "
        "bias_hh_l0, and adds both.",
        by_hand(biases="encoder.bias_ih_l0"),
        by_hand(biases="encoder.bias_hh_l0"),
        by_hand(biases="0"),
        cost=0.2,
    ),
    Mistake(
        "cell_not_squashed",
        "unpadded",
        "Your h equals the output gate times c. It should be the output gate times tanh(c).",
        by_hand(squash="new_c"),
        cost=0.25,
    ),
    Mistake(
        "wrong_activation",
        "unpadded",
        "The result is that of an LSTM with one activation wrong. The three gates go through a "
        "sigmoid; the candidate, and c on its way to h, go through tanh.",
        in_gates("g.tanh()", "g.sigmoid()"),
        in_gates("g.tanh()", "g"),
        by_hand(squash="new_c.sigmoid()"),
        cost=0.25,
    ),
    Mistake(
        "forget_gate_differs",
        "unpadded",
        "The result is that of an LSTM that adds 1 to its forget gate, or ties the input gate to "
        "it. PyTorch's does neither.",
        in_gates("f.sigmoid()", "(f + 1).sigmoid()"),
        in_gates("i.sigmoid()", "(1 - f.sigmoid())"),
        cost=0.3,
        variant=True,
    ),
    Mistake(
        "squeezes_everything",
        "any_batch",
        "An axis is missing when B or H is 1. The shape is always (B, H). One way this happens is "
        "a squeeze that drops every axis of size 1.",
        {RESULT: "return h.squeeze(), c.squeeze()"},
        cost=0.15,
    ),
    Mistake(
        "rows_left_sorted",
        "any_batch",
        "The right states come back in the wrong rows. Each row keeps its place in the batch. One "
        "way this happens is a sort by length that is not undone.",
        {SIZES: SORT},
        {SIZES: SORT, RESULT: "return h[0][order], c[0][order]"},
        {SIZES: SORT.replace("descending=True, ", "")},
        {SIZES: SORT.replace("descending=True, ", ""), RESULT: "return h[0][order], c[0][order]"},
        cost=0.3,
    ),
    Mistake(
        "assumes_sorted",
        "any_batch",
        "The result is right only when the longest rows come first. The lengths can come in any "
        "order.",
        {MASK: "torch.arange(batch) < (t < lengths).sum()"},
        cost=0.3,
    ),
    Mistake(
        "first_row_is_longest",
        "any_batch",
        "No row reads more tokens than the first row has. A later row may be longer.",
        {"range(steps)": "range(int(lengths[0]))"},
        cost=0.25,
    ),
    Mistake(
        "padding_found_by_value",
        "any_batch",
        "An all-zero vector is treated as padding. A real token may be all zeros and padding may "
        "hold anything: only `lengths` says where a row ends.",
        {MASK: "e[:, t].ne(0).any(-1)"},
        {MASK: "e[:, t].ne(0).any(-1) & (t < lengths)"},
        {MASK: "t < e.ne(0).any(-1).sum(1)"},
        cost=0.35,
    ),
    Mistake(
        "packs",
        "unpadded",
        "The batch is packed during your call. That is what you would do in real work, but here "
        "the task is to write what packing does, so an answer that packs earns nothing.",
        {
            RESULT: "packed = nn.utils.rnn.pack_padded_sequence(e, lengths, True, False); "
            "return tuple(part[0] for part in encoder(packed)[1])"
        },
        {RESULT: f"packed = nn.utils.rnn.pack_sequence(list(e), False); {PACKED}"},
        {RESULT: f"packed = nn.utils.rnn.PackedSequence(e[:, 0], torch.tensor([batch])); {PACKED}"},
        cost=1.0,
    ),
    Mistake(
        "one_row_at_a_time",
        "batched",
        "The number of LSTM calls grows with the number of rows, so a large batch is slow. Rows "
        "are advanced together, at least those of one length.",
        {
            RESULT: "rows = [encoder(e[b : b + 1, :n])[1] for b, n in enumerate(lengths)]; "
            "return tuple(torch.cat(part, 1)[0] for part in zip(*rows))"
        },
        cost=0.4,
    ),
    Mistake(
        "copied_weights",
        "gradients",
        "The values are right, but no gradient reaches the encoder's parameters, so it would "
        "never learn. One way this happens is computing with a copy of the weights, which "
        "collects the gradient for itself.",
        {SIZES: f"{SIZES}; import copy; encoder = copy.deepcopy(encoder)"},
        cost=0.3,
    ),
    Mistake(
        "one_parameter_gets_no_gradient",
        "gradients",
        "The values are right, but some of the encoder's parameters get no gradient. Both weights "
        "and both biases must get theirs.",
        in_gates("bias_hh_l0", "bias_hh_l0.detach()"),
        in_gates("bias_ih_l0", "bias_ih_l0.detach()"),
        in_gates("weight_hh_l0", "weight_hh_l0.detach()"),
        in_gates("weight_ih_l0", "weight_ih_l0.detach()"),
        by_hand(biases="(encoder.bias_ih_l0 + encoder.bias_hh_l0).detach()"),
        cost=0.2,
    ),
    Mistake(
        "state_detached",
        "gradients",
        "The values are right, but the gradient is cut on its way back. It must flow from both h "
        "and c, through every real position, to `e` and the parameters. One way this happens is a "
        "tensor that is detached, or rebuilt from its numbers.",
        {"(h, c))": "(h.detach(), c.detach()))"},
        {RESULT: "return h[0].detach(), c[0].detach()"},
        {RESULT: "return h[0], c[0].detach()"},
        {SIZES: f"{SIZES}; e = e.detach()"},
        {"new_h, h)": "new_h, h.detach())", "new_c, c)": "new_c, c.detach())"},
        cost=0.3,
    ),
    Mistake(
        "changes_arguments",
        "arguments",
        "An argument is different after the call, and the caller still needs it. One way this "
        "happens is an operation that works in place. The encoder's training mode and settings "
        "count too.",
        {SIZES: f"{SIZES}; e.data.mul_({REAL})"},
        {MASK: "lengths.sub_(1) >= 0"},
        {SIZES: f"{SIZES}; encoder.eval()"},
        cost=0.15,
    ),
]

EQUIVALENT_MUTANTS = {
    "masked_encode: h[0] -> h[-1]": "the layer axis has size 1",
    "masked_encode: c[0] -> c[-1]": "the layer axis has size 1",
}
