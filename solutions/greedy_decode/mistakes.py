from autograder.checks import Mistake

DONE = "all(EOS in output for output in outputs)"
ROUNDS = "for _ in range(max_len):"
ADVANCE = "log_probs, state = step(tokens, state)"
CHOOSE = "tokens = log_probs.argmax(dim=1)"
OPEN = "if EOS not in output:"
RESULT = "return outputs"


def each_output(new: str) -> dict[str, str]:
    return {RESULT: f"return [{new} for output in outputs]"}


def never(token: str) -> dict[str, str]:
    return {CHOOSE: f"tokens = log_probs.index_fill(1, torch.tensor({token}), -1e30).argmax(1)"}


def with_flags(update: str, stop: str = "all(done)") -> str:
    """A loop that keeps a flag for each row, and sets the flags to `update` in each round."""
    return f"""
        def greedy_decode(step, state, max_len):
            outputs, done = [[] for _ in state[0]], [False] * len(state[0])
            tokens, count = torch.tensor([BOS] * len(done)), 0
            for _ in range(max_len):
                log_probs, state = step(tokens, state)
                tokens = log_probs.argmax(dim=1)
                ends = (tokens == EOS).tolist()
                for output, token, stopped in zip(outputs, tokens.tolist(), done):
                    output += [] if stopped else [token]
                done, count = {update}, count + sum(ends)
                if {stop}:
                    break
            return outputs
        """


ROW_BY_ROW = """
    whole_batch = greedy_decode

    def greedy_decode(step, state, max_len):
        rows = [tuple(part[b : b + 1] for part in state) for b in range(len(state[0]))]
        return [whole_batch(step, row, max_len)[0] for row in rows]
    """


MISTAKES = [
    Mistake(
        "state_not_carried",
        "one_row",
        "The outputs are those of a decoder that starts every round from the first state. Each "
        "round goes on from the state that the round before returned.",
        {"log_probs, state =": "log_probs, _ ="},
        cost=0.35,
    ),
    Mistake(
        "token_not_fed_back",
        "one_row",
        "The outputs are those of a decoder that reads BOS in every round. After the first round, "
        "it reads the token that it has just chosen.",
        {"step(tokens, state)": "step(tokens * 0 + BOS, state)"},
        cost=0.35,
    ),
    Mistake(
        "starts_from_another_token",
        "one_row",
        "The outputs are those of a decoder that first reads PAD or EOS. Its first token is BOS.",
        {"[BOS] *": "[0] *"},
        {"[BOS] *": "[EOS] *"},
        cost=0.25,
    ),
    Mistake(
        "eos_stripped",
        "one_row",
        "Rows that ended come back without their EOS. It is part of the output.",
        each_output("[t for t in output if t != EOS]"),
        cost=0.25,
    ),
    Mistake(
        "eos_added",
        "one_row",
        "Rows that ran out of rounds come back with an EOS that the decoder never chose. Some "
        "libraries force one; here such a row has none.",
        each_output("output + [EOS] * (EOS not in output)"),
        each_output("output[:-1] + [EOS]"),
        cost=0.25,
        variant=True,
    ),
    Mistake(
        "wrong_number_of_rounds",
        "one_row",
        "A row that does not end has one token too few or too many. It has `max_len` tokens, and "
        "the first BOS is not one of them.",
        {ROUNDS: "for _ in range(max_len - 1):"},
        {ROUNDS: "for _ in range(max_len + 1):"},
        cost=0.25,
    ),
    Mistake(
        "first_token_lost",
        "one_row",
        "Each output lacks the first token that the decoder chose. Only the BOS that you feed in "
        "is left out.",
        each_output("output[1:]"),
        cost=0.25,
    ),
    Mistake(
        "takes_the_least_likely",
        "one_row",
        "Each round takes the least likely token. Log-probabilities are negative, and higher is "
        "better.",
        {"argmax": "argmin"},
        cost=0.35,
    ),
    Mistake(
        "samples",
        "one_row",
        "Your result changes from call to call. Greedy decoding always takes the most likely "
        "token.",
        {CHOOSE: "tokens = torch.multinomial(log_probs.exp(), 1)[:, 0]"},
        cost=0.5,
    ),
    Mistake(
        "rows_share_a_list",
        "batch",
        "Every row comes back with the same list, in which the tokens of all rows are mixed. One "
        "way this happens is that the rows share one list object.",
        {"[[] for _ in state[0]]": "[[]] * len(state[0])"},
        {"[[] for _ in state[0]]": "[[]] * len(state[0])", OPEN: "if True:"},
        with_flags("[d or e for d, e in zip(done, ends)]").replace(
            "[[] for _ in state[0]]", "[[]] * len(state[0])"
        ),
        cost=0.3,
    ),
    Mistake(
        "strips_padding",
        "batch",
        "PAD or BOS is missing from your outputs. If the model chooses one before EOS, it is a "
        "token like any other.",
        {"return outputs": "return [[t for t in output if t] for output in outputs]"},
        each_output("[t for t in output if t != BOS]"),
        each_output("[t for t in output if t > BOS]"),
        cost=0.2,
    ),
    Mistake(
        "bans_special_tokens",
        "batch",
        "PAD or BOS is never chosen. Many libraries ban them; here the argmax is over the whole "
        "vocabulary.",
        never("0"),
        never("BOS"),
        never("[0, BOS]"),
        cost=0.2,
        variant=True,
    ),
    Mistake(
        "pad_ends_a_row",
        "batch",
        "A row stops where the decoder chooses PAD. Only EOS ends a row.",
        each_output("output[: [*output, 0].index(0)]"),
        each_output("output[: [*output, 0].index(0) + 1]"),
        cost=0.2,
    ),
    Mistake(
        "state_of_two_tensors",
        "batch",
        "Your function raises an error unless the state has exactly two tensors. A state may have "
        "one or more.",
        {ROUNDS: f"h, c = state\n    {ROUNDS}"},
        cost=0.25,
    ),
    Mistake(
        "one_eos_ends_the_batch",
        "endings",
        "The batch stops when one row ends. The other rows must go on to their own EOS.",
        {DONE: DONE.replace("all", "any")},
        {DONE: "EOS in outputs[0]"},
        {DONE: "EOS in outputs[-1]"},
        cost=0.4,
    ),
    Mistake(
        "finished_rows_go_on",
        "endings",
        "Rows have more tokens after their EOS. Nothing follows a row's first EOS, whatever the "
        "other rows do.",
        {OPEN: "if True:"},
        {OPEN: "if True:", DONE: "(tokens == EOS).all()"},
        {OPEN: "if True:", DONE: "False"},
        cost=0.45,
    ),
    Mistake(
        "finished_rows_padded",
        "endings",
        "Rows that end early are filled up with PAD or EOS, as in libraries that return a tensor. "
        "Here each list stops at its own EOS.",
        each_output("output + [0] * (max(map(len, outputs)) - len(output))"),
        each_output("output + [EOS] * (max(map(len, outputs)) - len(output))"),
        each_output("output + [0] * (max_len - len(output))"),
        cost=0.3,
        variant=True,
    ),
    Mistake(
        "finished_rows_restart",
        "endings",
        "A row that has ended skips a round and then collects tokens again. Once a row has ended, "
        "it stays ended.",
        with_flags("ends"),
        cost=0.3,
    ),
    Mistake(
        "stops_before_all_end",
        "endings",
        "The batch stops while a row is still going, after as many EOS as there are rows. A row "
        "that has ended may choose EOS again, and counts only once.",
        with_flags("[d or e for d, e in zip(done, ends)]", "count >= len(done)"),
        cost=0.25,
    ),
    Mistake(
        "unfinished_rows_lost",
        "endings",
        "A row that never reaches EOS comes back empty or not at all. It keeps its `max_len` "
        "tokens.",
        each_output("output * (EOS in output)"),
        {RESULT: "return [output for output in outputs if EOS in output]"},
        cost=0.25,
    ),
    Mistake(
        "rows_in_order_of_ending",
        "endings",
        "The outputs are right, but those that end first come first. Each keeps its row's place "
        "in the batch.",
        {RESULT: "return sorted(outputs, key=lambda output: (len(output), EOS not in output))"},
        cost=0.25,
    ),
    Mistake(
        "too_many_calls",
        "calls",
        "`step` is called more often than the outputs need. There is one call a round, and none "
        "once every row has ended, which need not be in the same round.",
        {DONE: "False"},
        {DONE: "(tokens == EOS).all()"},
        {RESULT: f"step(tokens, state); {RESULT}"},
        cost=0.2,
    ),
    Mistake(
        "one_row_at_a_time",
        "calls",
        "`step` gets only a part of the batch in a call, so a large batch takes many times the "
        "calls. One call in each round serves all rows.",
        ROW_BY_ROW,
        cost=0.4,
    ),
    Mistake(
        "changes_arguments",
        "arguments",
        "`state` or `step` is different after the call. The caller may want to decode from them "
        "again.",
        {
            ROUNDS: f"first = state\n    {ROUNDS}",
            RESULT: f"first[0].copy_(state[0].detach()); {RESULT}",
        },
        {RESULT: f"isinstance(step, torch.nn.Module) and step.eval(); {RESULT}"},
        cost=0.15,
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
