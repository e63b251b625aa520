from autograder.checks import Mistake

MASK = "t < lengths"
SIZES = "batch, steps, _ = e.shape"
ADVANCE = "_, (new_h, new_c) = encoder(e[:, t : t + 1], (h, c))"
KEEP_H, KEEP_C = "torch.where(is_real, new_h, h)", "torch.where(is_real, new_c, c)"
RESULT = "return h[0], c[0]"
REAL = "(torch.arange(steps) < lengths[:, None])[..., None]"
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


MISTAKES = [
    Mistake(
        "reads_padding",
        "padding",
        "Your state keeps updating on the padding. In a batch with lengths [2, 1], row 1 must "
        "stop after one token, but yours takes a second step. Once a row has ended, keep its "
        "old h and c.",
        {MASK: "lengths > 0"},
        {MASK: "lengths > 0", "range(steps)": "range(int(lengths.max()))"},
    ),
    Mistake(
        "masks_the_input",
        "padding",
        "You blank the padded inputs, but the LSTM still steps on them. Its biases and its old "
        "state move the state even when the input is zero. Mask the state, not the input.",
        {MASK: "lengths > 0", SIZES: f"{SIZES}; e = e * {REAL}"},
    ),
    Mistake(
        "one_pad_too_many",
        "padding",
        "Each short row reads one padding token before it stops. Positions count from 0, so a "
        "row of length 2 has real tokens at t = 0 and t = 1 only.",
        {MASK: "t <= lengths"},
    ),
    Mistake(
        "stops_one_early",
        "padding",
        "Each row stops before its last real token. A row of length 2 must read t = 0 and t = 1.",
        {MASK: "t < lengths - 1"},
    ),
    Mistake(
        "mask_inverted",
        "padding",
        "The state changes on the padding and stands still on the real tokens. Swap the two sides.",
        {MASK: "t >= lengths"},
    ),
    Mistake(
        "cell_not_masked",
        "padding",
        "Your h is right, but c goes on changing in the padding. An LSTM's state is both "
        "tensors, and both must stop at the row's end.",
        {KEEP_C: "new_c"},
        {RESULT: "return h[0], encoder(e)[1][1][0]"},
    ),
    Mistake(
        "hidden_not_masked",
        "padding",
        "Your c is right, but h goes on changing in the padding. Both must stop at the row's end.",
        {KEEP_H: "new_h"},
    ),
    Mistake(
        "state_zeroed",
        "padding",
        "Short rows come back as zeros. Multiplying the new state by the mask erases what the "
        "row had read; on padding, the old state has to be carried along.",
        {KEEP_H: "new_h * is_real", KEEP_C: "new_c * is_real"},
        {
            KEEP_H: "new_h * is_real",
            KEEP_C: "new_c * is_real",
            "range(steps)": "range(int(lengths.max()))",
        },
    ),
    Mistake(
        "stops_at_shortest",
        "padding",
        "The whole batch stops when its shortest row ends. Each row must run to its own length.",
        {"range(steps)": "range(int(lengths.min()))"},
    ),
    Mistake(
        "h_and_c_swapped",
        "unpadded",
        "h and c have changed places. The LSTM takes and returns (h, c), and so must you.",
        {RESULT: "return c[0], h[0]"},
        {"(h, c))": "(c, h))"},
        {"(new_h, new_c)": "(new_c, new_h)"},
    ),
    Mistake(
        "state_not_carried",
        "unpadded",
        "Every position starts again from a zero state, so only the last token counts. Pass the "
        "state from the previous position into the LSTM.",
        {", (h, c))": ")"},
    ),
    Mistake(
        "fresh_weights",
        "unpadded",
        "Your result changes from call to call. A new LSTM or LSTMCell starts with random "
        "weights: use the weights of the `encoder` that you were given, and start from zeros.",
        {SIZES: f"{SIZES}; encoder = nn.LSTM(e.shape[2], encoder.hidden_size, batch_first=True)"},
    ),
    Mistake(
        "gate_order",
        "unpadded",
        "The gates are in the wrong order. PyTorch stacks them as input, forget, cell, output.",
        by_hand(gates="i, f, o, g"),
        by_hand(gates="f, i, g, o"),
        by_hand(gates="f, i, o, g"),
        by_hand(gates="i, g, f, o"),
    ),
    Mistake(
        "bias_left_out",
        "unpadded",
        "A bias is missing. PyTorch's LSTM has two, bias_ih_l0 and bias_hh_l0, and adds both.",
        by_hand(biases="encoder.bias_ih_l0"),
        by_hand(biases="encoder.bias_hh_l0"),
        by_hand(biases="0"),
    ),
    Mistake(
        "cell_not_squashed",
        "unpadded",
        "Your h is the output gate times c. It should be the output gate times tanh(c).",
        by_hand(squash="new_c"),
    ),
    Mistake(
        "layer_axis_kept",
        "unpadded",
        "The values are right, but the shape is (1, B, H). nn.LSTM puts an axis for its layers "
        "first; take it off before you return.",
        {RESULT: "return h, c"},
    ),
    Mistake(
        "squeezes_everything",
        "any_batch",
        "The shape is wrong when B or H is 1. A bare squeeze() drops every axis of size 1; "
        "name the one that you mean.",
        {RESULT: "return h.squeeze(), c.squeeze()"},
    ),
    Mistake(
        "rows_left_sorted",
        "any_batch",
        "The right states come back in the wrong rows. If you sort the batch by length, undo it "
        "with the inverse permutation, which is not the permutation itself.",
        {SIZES: SORT},
        {SIZES: SORT, RESULT: "return h[0][order], c[0][order]"},
    ),
    Mistake(
        "assumes_sorted",
        "any_batch",
        "You treat the first rows as the longest ones. The lengths can come in any order.",
        {MASK: "torch.arange(batch) < (t < lengths).sum()"},
    ),
    Mistake(
        "first_row_is_longest",
        "any_batch",
        "You stop after as many positions as the first row has. A later row may be longer.",
        {"range(steps)": "range(int(lengths[0]))"},
    ),
    Mistake(
        "padding_found_by_value",
        "any_batch",
        "You take an all-zero vector for padding. A real token may be all zeros and padding may "
        "hold anything: only `lengths` says where a row ends.",
        {MASK: "e[:, t].ne(0).any(-1)"},
        {MASK: "e[:, t].ne(0).any(-1) & (t < lengths)"},
        {MASK: "t < e.ne(0).any(-1).sum(1)"},
    ),
    Mistake(
        "packs",
        "unpadded",
        "You pack the batch. That is what you would do in real work, but here the task is to "
        "write what packing does, so an answer that packs earns nothing.",
        {
            RESULT: "packed = nn.utils.rnn.pack_padded_sequence(e, lengths, True, False); "
            "return tuple(part[0] for part in encoder(packed)[1])"
        },
    ),
    Mistake(
        "one_row_at_a_time",
        "batched",
        "You run the LSTM on one row at a time, so a batch of 128 takes 128 times the calls. "
        "Loop over positions instead, and advance all rows in each call.",
        {
            RESULT: "rows = [encoder(e[b : b + 1, :n])[1] for b, n in enumerate(lengths)]; "
            "return tuple(torch.cat(part, 1)[0] for part in zip(*rows))"
        },
    ),
    Mistake(
        "copied_weights",
        "gradients",
        "The values are right, but no gradient reaches the encoder's parameters, so it would "
        "never learn. A copy of a weight (copy_, load_state_dict, .data) is a new tensor that "
        "collects the gradient for itself. Compute with the encoder's own parameters.",
        {SIZES: f"{SIZES}; import copy; encoder = copy.deepcopy(encoder)"},
    ),
    Mistake(
        "state_detached",
        "gradients",
        "The values are right, but the gradient is cut on its way back. Look for detach(), "
        ".data, torch.no_grad() or torch.tensor(...) around the state or the input.",
        {"(h, c))": "(h.detach(), c.detach()))"},
        {RESULT: "return h[0].detach(), c[0].detach()"},
        {RESULT: "return h[0], c[0].detach()"},
        {SIZES: f"{SIZES}; e = e.detach()"},
        {"new_h, h)": "new_h, h.detach())", "new_c, c)": "new_c, c.detach())"},
    ),
    Mistake(
        "changes_arguments",
        "arguments",
        "You write into an argument, and the caller still needs it. Operations such as `-=`, "
        "`x[...] = ` and methods that end in _ work in place; make a new tensor instead. "
        "Calling `eval()` on the encoder changes it too.",
        {SIZES: f"{SIZES}; e.data.mul_({REAL})"},
        {MASK: "lengths.sub_(1) >= 0"},
        {SIZES: f"{SIZES}; encoder.eval()"},
    ),
]

EQUIVALENT_MUTANTS = {
    "masked_encode: h[0] -> h[-1]": "the layer axis has size 1",
    "masked_encode: c[0] -> c[-1]": "the layer axis has size 1",
}
