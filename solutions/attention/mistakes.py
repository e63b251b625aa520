from autograder.checks import Mistake

SQUASH = "torch.tanh(from_query[:, None] + from_states)"
WEIGHTS = "scores.masked_fill(is_padding, -torch.inf).softmax(dim=1)"

MISTAKES = [
    Mistake(
        "tanh_misplaced",
        "scores",
        "The tanh must be around the sum of the two projections. Otherwise the query adds the "
        "same amount to every position, and the softmax cancels it.",
        {SQUASH: "(from_query[:, None] + from_states)"},
        {SQUASH: "(from_query[:, None].tanh() + from_states.tanh())"},
    ),
    Mistake(
        "query_on_wrong_axis",
        "scores",
        "The queries line up with the positions instead of the rows. (B, A) needs a new middle "
        "axis before it is added to (B, T, A).",
        {"from_query[:, None]": "from_query"},
    ),
    Mistake(
        "softmax_over_the_batch",
        "weights",
        "Your weights sum to 1 down the batch. Each row's weights must sum to 1 over its "
        "positions.",
        {".softmax(dim=1)": ".softmax(dim=0)"},
    ),
    Mistake(
        "mean_of_weighted",
        "weights",
        "You divide the context by T. The weights already sum to 1, so just add up.",
        {".sum(dim=1)": ".mean(dim=1)"},
    ),
    Mistake(
        "attends_to_padding",
        "padding",
        "The padding gets some weight. A score of 0 still counts, since exp(0) is 1; every "
        "position from `length` on needs -inf.",
        {WEIGHTS: "scores.softmax(dim=1)"},
        {"-torch.inf": "0.0"},
        {">= lengths": "> lengths"},
    ),
    Mistake(
        "masked_after_softmax",
        "padding",
        "You zero the padding's weights after the softmax, so the rest sum to less than 1. Mask "
        "the scores before it.",
        {WEIGHTS: "scores.softmax(dim=1) * ~is_padding"},
    ),
    Mistake(
        "unstable",
        "extremes",
        "Large scores break your weights: exp() overflows, or a stand-in for -inf is not low "
        "enough. Use -inf itself, and let softmax do the exponentials.",
        {WEIGHTS: "(e := scores.exp() * ~is_padding) / e.sum(1, keepdim=True)"},
        {"-torch.inf": "-100.0"},
    ),
    Mistake(
        "weights_detached",
        "gradients",
        "No gradient reaches the scores through the context, so the model cannot learn where to "
        "look.",
        {"(weights[:, :, None]": "(weights.detach()[:, :, None]"},
    ),
    Mistake(
        "changes_arguments",
        "arguments",
        "You write the mask into the caller's scores. masked_fill_ works in place; masked_fill "
        "does not.",
        {WEIGHTS: f"{WEIGHTS}; scores.data.masked_fill_(is_padding, -torch.inf)"},
    ),
]
