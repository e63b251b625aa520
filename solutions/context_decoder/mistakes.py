from autograder.checks import Mistake

START = "return h, c, h"
BOTH = "[embed(tokens), context]"
NEXT = ", (h, c, context)\n"

MISTAKES = [
    Mistake(
        "context_is_the_cell",
        "start",
        "Your context is the encoder's c. Use its h, the part of the state that an LSTM shows.",
        {START: "return h, c, c"},
    ),
    Mistake(
        "handoff_dropped",
        "start",
        "The decoder starts from zeros. The context is in addition to the handoff of h and c.",
        {START: "return h * 0, c * 0, h"},
        {START: "return h, c * 0, h"},
    ),
    Mistake(
        "context_overwritten",
        "step",
        "The context becomes the decoder's own h, so it fades like any state. Hand it on "
        "unchanged.",
        {NEXT: ", (h, c, h)\n"},
    ),
    Mistake(
        "reads_its_own_state",
        "step",
        "The cell reads the decoder's h in place of the context. They are equal only at the start.",
        {BOTH: "[embed(tokens), h]"},
    ),
    Mistake(
        "halves_swapped",
        "step",
        "The context comes first in the cell's input. The weights expect the embedding first.",
        {BOTH: "[context, embed(tokens)]"},
    ),
    Mistake(
        "state_not_used",
        "step",
        "The cell starts from zeros, or the old state is handed on. Give the cell (h, c), and "
        "return the pair that it gives back.",
        {"cell(both, (h, c))": "cell(both)"},
        {NEXT: ", state\n"},
    ),
    Mistake(
        "not_log_probabilities",
        "step",
        "A step returns log-probabilities: apply log_softmax over the vocabulary axis.",
        {".log_softmax(dim=1)": ""},
        {".log_softmax(dim=1)": ".softmax(dim=1)"},
        {".log_softmax(dim=1)": ".log_softmax(dim=0)"},
    ),
    Mistake(
        "context_detached",
        "gradients",
        "No gradient flows through the context. It stays the same, but the encoder learns by it.",
        {BOTH: "[embed(tokens), context.detach()]"},
        {START: "return h, c, h.detach()"},
        {NEXT: ", (h, c, context.detach())\n"},
    ),
]
