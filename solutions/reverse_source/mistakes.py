from autograder.checks import Mistake

RESULT = "return sources.gather(1, origins)"
ENDS = "ends = lengths[:, None]"

MISTAKES = [
    Mistake(
        "flips_the_batch",
        "full_rows",
        "You reverse the order of the rows. Reverse along axis 1, the positions.",
        {RESULT: "return sources.flip(0)"},
    ),
    Mistake(
        "off_by_one",
        "full_rows",
        "One end of each row is out of place. In a row of length L, position t takes the token "
        "from L - 1 - t.",
        {"ends - 1 - positions": "(ends - positions) % ends"},
        {ENDS: f"{ENDS} - 1"},
    ),
    Mistake(
        "padding_moves_left",
        "padding",
        "You flip whole rows, which brings the padding to the front. Reverse only the first "
        "`length` tokens of each row.",
        {RESULT: "return sources.flip(1)"},
    ),
    Mistake(
        "tokens_in_the_padding",
        "padding",
        "Real tokens turn up in the padding. Positions from `length` on keep what they held.",
        {"positions, positions)": "positions, 0)"},
    ),
    Mistake(
        "length_found_by_value",
        "any_batch",
        "You find the padding by looking for PAD. Only `lengths` says where a row ends.",
        {ENDS: "ends = (sources != 0).sum(1, keepdim=True)"},
    ),
    Mistake(
        "padding_rewritten",
        "any_batch",
        "You build the padding afresh. Keep the tensor's width, and whatever the padding held.",
        {RESULT: f"{RESULT} * (positions < ends)"},
        {RESULT: f"{RESULT}[:, : lengths.max()]"},
    ),
    Mistake(
        "changes_arguments",
        "arguments",
        "You reverse the caller's tensor in place. Clone it first, or build a new one.",
        {RESULT: "return sources.copy_(sources.gather(1, origins))"},
    ),
]
