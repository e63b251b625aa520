from autograder.checks import Mistake

SQUASH = "torch.tanh(from_query[:, None] + from_states)"
WEIGHTS = "scores.masked_fill(is_padding, -torch.inf).softmax(dim=1)"
CONTEXT = "(weights[:, :, None] * states).sum(dim=1)"

MISTAKES = [
    Mistake(
        "tanh_misplaced",
        "scores",
        "Your scores are what the formula gives with its tanh missing or moved. The tanh is "
        "around the sum of the two projections, and `v` comes after it.",
        {SQUASH: "(from_query[:, None] + from_states)"},
        {SQUASH: "(from_query[:, None].tanh() + from_states.tanh())"},
        {SQUASH: "(from_query[:, None] + from_states.tanh())"},
        {SQUASH: "(from_query[:, None].tanh() + from_states)"},
        {f"{SQUASH} @ v": "((from_query[:, None] + from_states) @ v).tanh()"},
        cost=0.3,
    ),
    Mistake(
        "other_activation",
        "scores",
        "Your scores are what the formula gives with a sigmoid or a ReLU. Additive attention has "
        "a tanh.",
        {"torch.tanh": "torch.sigmoid"},
        {"torch.tanh": "torch.relu"},
        cost=0.2,
    ),
    Mistake(
        "multiplicative_scores",
        "scores",
        "Your scores follow the product of the two projections, as in multiplicative attention. "
        "Here they are added.",
        {SQUASH: "torch.tanh(from_query[:, None] * from_states)"},
        {f"{SQUASH} @ v": "(from_query[:, None] * from_states).sum(2)"},
        cost=0.35,
        variant=True,
    ),
    Mistake(
        "scores_scaled",
        "scores",
        "Your scores are divided by the square root of a size, as in a transformer. Additive "
        "attention does not scale them.",
        {" @ v\n": " @ v / len(v) ** 0.5\n"},
        {" @ v\n": " @ v / states.shape[2] ** 0.5\n"},
        cost=0.2,
        variant=True,
    ),
    Mistake(
        "term_missing",
        "scores",
        "Your scores do not depend on the query, or on `v`. Both are in the formula.",
        {SQUASH: "torch.tanh(from_states)"},
        {" @ v\n": ".sum(2)\n"},
        cost=0.3,
    ),
    Mistake(
        "projection_not_transposed",
        "scores",
        "Your scores are those of transposed weight matrices, and other sizes fail. Each matrix "
        "has one row for each of the A units.",
        {"w_query.T": "w_query", "w_state.T": "w_state"},
        {"w_query.T": "w_query"},
        {"w_state.T": "w_state"},
        cost=0.25,
    ),
    Mistake(
        "query_on_wrong_axis",
        "scores",
        "The queries line up with the positions instead of the rows. Each row's own query goes "
        "with all of its states.",
        {"from_query[:, None]": "from_query"},
        cost=0.25,
    ),
    Mistake(
        "scores_normalized",
        "scores",
        "`additive_scores` returns weights that sum to 1. It returns the raw scores; the softmax "
        "belongs to `attend`.",
        {f"{SQUASH} @ v": f"({SQUASH} @ v).softmax(1)"},
        cost=0.2,
    ),
    Mistake(
        "softmax_over_the_batch",
        "weights",
        "Your weights sum to 1 down the batch. Each row's weights must sum to 1 over its "
        "positions.",
        {".softmax(dim=1)": ".softmax(dim=0)"},
        cost=0.3,
    ),
    Mistake(
        "weights_scaled",
        "weights",
        "Your weights are the softmax of the scores over the square root of D, as in a "
        "transformer. Here the scores are not scaled.",
        {"scores.masked_fill": "(scores / states.shape[2] ** 0.5).masked_fill"},
        cost=0.2,
        variant=True,
    ),
    Mistake(
        "not_a_softmax",
        "weights",
        "Your weights are the logs of the softmax, or each score's share of the row's sum. They "
        "are the softmax itself.",
        {".softmax(dim=1)": ".log_softmax(dim=1)"},
        {WEIGHTS: "(real := scores * ~is_padding) / real.sum(1, keepdim=True)"},
        cost=0.35,
    ),
    Mistake(
        "mean_of_weighted",
        "weights",
        "Your context is the right one divided by T or by the length. The weights already sum to "
        "1, so it is their plain weighted sum.",
        {".sum(dim=1)": ".mean(dim=1)"},
        {CONTEXT: f"{CONTEXT} / lengths[:, None]"},
        cost=0.25,
    ),
    Mistake(
        "context_ignores_the_weights",
        "weights",
        "The weights are right, but your context is not the sum of the states under them. It "
        "follows the raw scores, the best state alone, or a plain mean.",
        {"(weights[:, :, None]": "(scores[:, :, None]"},
        {CONTEXT: "states[torch.arange(len(states)), weights.argmax(1)]"},
        {CONTEXT: "(states * ~is_padding[..., None]).sum(1) / lengths[:, None]"},
        cost=0.35,
    ),
    Mistake(
        "attends_to_padding",
        "padding",
        "The padding gets weight like any other position. Every position from `length` on must "
        "have weight 0.",
        {WEIGHTS: "scores.softmax(dim=1)"},
        cost=0.45,
    ),
    Mistake(
        "padding_scores_zero",
        "padding",
        "The padding gets the weight of a score of 0. That still counts, since exp(0) is 1. Its "
        "weight must be 0.",
        {"-torch.inf": "0.0"},
        cost=0.35,
    ),
    Mistake(
        "mask_off_by_one",
        "padding",
        "The first padded position gets weight, or the last real one gets none. The real "
        "positions are 0 to `length` - 1.",
        {">= lengths": "> lengths"},
        {">= lengths[:, None]": ">= lengths[:, None] - 1"},
        cost=0.25,
    ),
    Mistake(
        "mask_inverted",
        "padding",
        "The padding gets all the weight, and a row without any is NaN. It is the positions from "
        "`length` on that get none.",
        {">= lengths": "< lengths"},
        cost=0.25,
    ),
    Mistake(
        "mask_too_narrow",
        "padding",
        "`attend` goes wrong when every length is below T. The weights always have T columns, "
        "whatever the longest row is.",
        {"scores.shape[1]": "int(lengths.max())"},
        {
            "    is_padding =": "    scores, states = scores[:, : lengths.max()], "
            "states[:, : lengths.max()]\n    is_padding ="
        },
        cost=0.2,
    ),
    Mistake(
        "masked_after_softmax",
        "padding",
        "The real positions' weights sum to less than 1, since the padding took a share. One way "
        "this happens is a mask that comes after the softmax.",
        {WEIGHTS: "scores.softmax(dim=1) * ~is_padding"},
        cost=0.35,
    ),
    Mistake(
        "weights_infinite",
        "padding",
        "The padding's weights are -inf. That is the score of an impossible position; its weight "
        "is 0.",
        {WEIGHTS: "scores.softmax(dim=1).masked_fill(is_padding, -torch.inf)"},
        cost=0.35,
    ),
    Mistake(
        "unstable",
        "extremes",
        "The weights are right for small scores, but not for large ones. One way this happens is "
        "an exponential that overflows or rounds to 0; another is a stand-in for -inf that is not "
        "low enough.",
        {WEIGHTS: "(e := scores.exp() * ~is_padding) / e.sum(1, keepdim=True)"},
        {"-torch.inf": "-100.0"},
        {"-torch.inf": "-1000.0"},
        {WEIGHTS: "(e := scores.exp().masked_fill(is_padding, 0)) / e.sum(1, keepdim=True)"},
        {WEIGHTS: "(e := scores.softmax(1) * ~is_padding) / e.sum(1, keepdim=True)"},
        {WEIGHTS: "(e := (scores - scores.max()).exp() * ~is_padding) / e.sum(1, keepdim=True)"},
        cost=0.15,
    ),
    Mistake(
        "weights_detached",
        "gradients",
        "The values are right, but a gradient through `attend` is missing. The context passes one "
        "to the scores and the states, and the weights to the scores.",
        {"(weights[:, :, None]": "(weights.detach()[:, :, None]"},
        {"* states)": "* states.detach())"},
        {"return context, weights": "return context, weights.detach()"},
        {"return context, weights": "return context.detach(), weights.detach()"},
        cost=0.2,
    ),
    Mistake(
        "changes_arguments",
        "arguments",
        "An argument is different after the call. The caller still needs it as it was. One way "
        "this happens is a mask that is written in place.",
        {WEIGHTS: f"{WEIGHTS}; scores.data.masked_fill_(is_padding, -torch.inf)"},
        {WEIGHTS: f"{WEIGHTS}; states.data[is_padding] = 0"},
        cost=0.1,
    ),
]
