from autograder.checks import Mistake

DONE = "all(EOS in output for output in outputs)"

MISTAKES = [
    Mistake(
        "state_not_carried",
        "one_row",
        "Every step starts from the first state. Pass on the state that `step` returns.",
        {"log_probs, state =": "log_probs, _ ="},
    ),
    Mistake(
        "token_not_fed_back",
        "one_row",
        "The decoder reads BOS at every step. Feed it the token that it has just chosen.",
        {"step(tokens, state)": "step(tokens * 0 + BOS, state)"},
    ),
    Mistake(
        "wrong_ends",
        "one_row",
        "Your lists have BOS at the front or lack their EOS. BOS is left out, and EOS is kept.",
        {"return outputs": "return [[BOS, *output] for output in outputs]"},
        {"return outputs": "return [[t for t in output if t != EOS] for output in outputs]"},
    ),
    Mistake(
        "rows_share_a_list",
        "batch",
        "All rows write into one list. `[[]] * B` repeats the same list; make a new one for each.",
        {"[[] for _ in state[0]]": "[[]] * len(state[0])"},
    ),
    Mistake(
        "strips_padding",
        "batch",
        "You remove PAD from the outputs. If the model chooses it before EOS, it is a token.",
        {"return outputs": "return [[t for t in output if t] for output in outputs]"},
    ),
    Mistake(
        "one_eos_ends_the_batch",
        "endings",
        "The batch stops when one row ends. The other rows must go on to their own EOS.",
        {DONE: DONE.replace("all", "any")},
    ),
    Mistake(
        "finished_rows_go_on",
        "endings",
        "Rows keep collecting tokens after their EOS. Remember which rows have ended.",
        {"if EOS not in output:": "if True:"},
        {"if EOS not in output:": "if True:", "(token)": "(token * (EOS not in output))"},
    ),
    Mistake(
        "too_many_calls",
        "calls",
        "You call `step` too often. Call it once a round for the whole batch, and stop when "
        "every row has ended, which need not be in the same round.",
        {DONE: "False"},
    ),
]

ZIP = "zip(outputs, tokens.tolist()"
SAME = "the lengths are always equal"
EQUIVALENT_MUTANTS = {
    "greedy_decode: state[0] -> state[-1]": "every state tensor has the same rows",
    f"greedy_decode: {ZIP}, strict=True) -> {ZIP})": SAME,
    "greedy_decode: tokens.tolist() -> tokens": "0-d tensors are allowed as numbers",
    "greedy_decode: strict=True -> strict=False": SAME,
}
