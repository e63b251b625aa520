from autograder.checks import Mistake

DEAD_END = "masked.isinf().all(dim=1).any()"
REFUSE = 'raise ValueError("a row has no token that is both allowed and possible")'
CONDITION = "torch.tensor(totals).softmax(dim=0).tolist()"

MISTAKES = [
    Mistake(
        "not_renormalized",
        "renormalize",
        "You mask, but the tokens that remain no longer sum to 1. Normalize each row again.",
        {"masked.log_softmax(dim=1)": "masked"},
    ),
    Mistake(
        "forbidden_stays_possible",
        "renormalize",
        "A forbidden token keeps some probability. In log space 0 means certain, and a large "
        "negative number only unlikely. Impossible is -inf.",
        {"~allowed, -math.inf": "~allowed, 0.0"},
        {"~allowed, -math.inf": "~allowed, -1e9"},
    ),
    Mistake(
        "dead_end_missed",
        "dead_ends",
        "A row has no token that is both allowed and possible, and you return something anyway. "
        "An argmax of it would pick a forbidden token. Check every row, and raise ValueError.",
        {DEAD_END: "False"},
        {DEAD_END: "not allowed.any(dim=1).all()"},
        {DEAD_END: "masked.isinf().all()"},
        {REFUSE: "masked = log_probs"},
    ),
    Mistake(
        "mask_ignores_the_prefix",
        "masked",
        "You allow tokens that belong to outputs with another beginning. Only outputs that begin "
        "with all the tokens so far count.",
        {"other[:t] == output[:t]": "len(other) > t"},
        {"other[:t] == output[:t]": "len(other) > t and other[:t][-1:] == output[:t][-1:]"},
    ),
    Mistake(
        "masking_taken_for_conditioning",
        "masked",
        "You normalize once, over whole outputs. That is conditioning. Masking normalizes at "
        "every step, without looking ahead.",
        {"return chances": "return conditioned_distribution(step, state, outputs)"},
    ),
    Mistake(
        "not_conditioned",
        "conditioned",
        "These are the model's own probabilities, or the masked ones. Divide each output's own "
        "probability by the total over the allowed outputs.",
        {CONDITION: "[math.exp(total) for total in totals]"},
        {CONDITION: "masked_distribution(step, state, outputs)"},
    ),
    Mistake(
        "eos_not_scored",
        "conditioned",
        "You leave out the probability of EOS. Stopping is a choice like any other.",
        {"rows_along(step, state, output)))\n": "rows_along(step, state, output)[:-1])) + 0.0\n"},
    ),
    Mistake(
        "underflows",
        "conditioned",
        "The outputs' probabilities round to 0 before you divide. Normalize in log space.",
        {CONDITION: "((p := torch.tensor(totals).exp()) / p.sum()).tolist()"},
    ),
]

SCALARS = "0-d tensors are allowed as numbers"
EQUIVALENT_MUTANTS = {
    "masked_distribution: masked[output[t]].item() -> masked[output[t]]": SCALARS,
    "conditioned_distribution: row[output[t]].item() -> row[output[t]]": SCALARS,
    "conditioned_distribution: dim=0 -> dim=-1": "there is only one axis",
    "rows_along: log_probs[0] -> log_probs[-1]": "that axis has size 1",
}
