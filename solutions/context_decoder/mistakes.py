from autograder.checks import Mistake

START = "return h, c, h"
BOTH = "[embed(tokens), context]"
NEXT = ", (h, c, context)\n"
CELL = "h, c = cell(both, (h, c))"
NORMALIZE = ".log_softmax(dim=1)"

MISTAKES = [
    Mistake(
        "context_is_the_cell",
        "start",
        "Your context is the encoder's c. It must be its h, the part of the state that an LSTM "
        "shows.",
        {START: "return h, c, c"},
        cost=0.2,
    ),
    Mistake(
        "context_starts_empty",
        "start",
        "Your first context is all zeros. It must be the encoder's h.",
        {START: "return h, c, torch.zeros_like(h)"},
        cost=0.25,
    ),
    Mistake(
        "handoff_dropped",
        "start",
        "The decoder's h or c starts from zeros. The context is in addition to the handoff of "
        "both.",
        {START: "return h * 0, c * 0, h"},
        {START: "return h, c * 0, h"},
        cost=0.25,
    ),
    Mistake(
        "context_overwritten",
        "step",
        "The next state's context is the decoder's own h, so it fades like any state. It must be "
        "handed on unchanged.",
        {NEXT: ", (h, c, h)\n"},
        {NEXT: ", (h, c, state[0])\n"},
        cost=0.4,
    ),
    Mistake(
        "context_dropped",
        "step",
        "The next state has only h and c, so the next step has no context. It has all three parts.",
        {NEXT: ", (h, c)\n"},
        cost=0.35,
    ),
    Mistake(
        "reads_its_own_state",
        "step",
        "Your results are those of a cell that reads the decoder's h or c in place of the "
        "context. The context stays the same while they change.",
        {BOTH: "[embed(tokens), h]"},
        {BOTH: "[embed(tokens), c]"},
        cost=0.4,
    ),
    Mistake(
        "halves_swapped",
        "step",
        "Your results are those of a cell that reads the context first. The weights expect the "
        "embedding first.",
        {BOTH: "[context, embed(tokens)]"},
        cost=0.2,
    ),
    Mistake(
        "state_not_used",
        "step",
        "Your results are those of a cell that starts from zeros, or from the context. It goes on "
        "from the given h and c.",
        {"cell(both, (h, c))": "cell(both)"},
        {"cell(both, (h, c))": "cell(both, (context, c))"},
        cost=0.35,
    ),
    Mistake(
        "state_not_advanced",
        "step",
        "The next state still holds the old h or c. It must hold the pair that the cell gives.",
        {NEXT: ", state\n"},
        {NEXT: ", (h, state[1], context)\n"},
        cost=0.3,
    ),
    Mistake(
        "h_and_c_swapped",
        "step",
        "Your results are those of a cell whose h and c have changed places, on the way in or "
        "out. h comes first in both.",
        {CELL: "h, c = cell(both, (c, h))"},
        {CELL: "c, h = cell(both, (h, c))"},
        cost=0.25,
    ),
    Mistake(
        "output_from_the_wrong_state",
        "step",
        "The next state is right, but the log-probabilities are those of the old h, or of c. They "
        "come from the new h.",
        {"output(h)": "output(state[0])"},
        {"output(h)": "output(c)"},
        cost=0.3,
    ),
    Mistake(
        "extra_activation",
        "step",
        "Your results are those of a decoder with a ReLU on the embedding, or a tanh before the "
        "output layer, as in some tutorials. This one has neither.",
        {BOTH: "[embed(tokens).relu(), context]"},
        {"output(h)": "output(h.tanh())"},
        cost=0.2,
        variant=True,
    ),
    Mistake(
        "not_log_probabilities",
        "step",
        "Your step returns logits or probabilities. A step returns log-probabilities.",
        {".log_softmax(dim=1)": ""},
        {".log_softmax(dim=1)": ".softmax(dim=1)"},
        cost=0.25,
    ),
    Mistake(
        "normalized_over_the_batch",
        "step",
        "Your probabilities sum to 1 down the batch. Each row must sum to 1 over the vocabulary.",
        {".log_softmax(dim=1)": ".log_softmax(dim=0)"},
        cost=0.25,
    ),
    Mistake(
        "large_logits",
        "step",
        "With large logits, some log-probabilities are infinite, NaN or cut off. One way this "
        "happens is a probability that rounds to 0 before its log is taken.",
        {NORMALIZE: ".softmax(dim=1).log()"},
        {NORMALIZE: ".softmax(dim=1).add(1e-9).log()"},
        {NORMALIZE: ".softmax(dim=1).add(1e-12).log()"},
        {f"output(h){NORMALIZE}": "output(h) - output(h).exp().sum(1, keepdim=True).log()"},
        cost=0.15,
    ),
    Mistake(
        "looks_inside_the_layers",
        "step",
        "Your step fails when `embed` and `output` are plain functions. They may only be called.",
        {"embed(tokens)": "embed.weight[tokens]"},
        cost=0.1,
    ),
    Mistake(
        "fails_on_size_one",
        "sizes",
        "Your step fails or loses an axis when a size is 1. One way this happens is that every "
        "axis of size 1 is dropped.",
        {BOTH: "[embed(tokens).squeeze(), context]"},
        cost=0.2,
    ),
    Mistake(
        "context_detached",
        "gradients",
        "The values are right, but a gradient through the context is missing. The context stays "
        "the same, yet the encoder learns by it.",
        {BOTH: "[embed(tokens), context.detach()]"},
        {START: "return h, c, h.detach()"},
        {NEXT: ", (h, c, context.detach())\n"},
        cost=0.2,
    ),
    Mistake(
        "state_detached",
        "gradients",
        "The values are right, but a gradient through h or c is missing. The loss must reach "
        "every earlier step, and the encoder.",
        {"cell(both, (h, c))": "cell(both, (h.detach(), c.detach()))"},
        {NEXT: ", (h.detach(), c.detach(), context)\n"},
        {START: "return h.detach(), c.detach(), h.detach()"},
        cost=0.25,
    ),
    Mistake(
        "layers_detached",
        "gradients",
        "The values are right, but no gradient reaches the embedding, so it could not learn. "
        "Gradients flow to all three layers.",
        {BOTH: "[embed(tokens).detach(), context]"},
        {"def context_step(": "@torch.no_grad()\ndef context_step("},
        cost=0.3,
    ),
    Mistake(
        "changes_arguments",
        "arguments",
        "The state is different after the call. A search may use the same state again.",
        {CELL: f"{CELL}; state[0].data.copy_(h.data)"},
        cost=0.15,
    ),
]
