from autograder.checks import Mistake

RESULT = "return sources.gather(1, origins)"
ENDS = "ends = lengths[:, None]"
ORIGINS = "torch.where(positions < ends, ends - 1 - positions, positions)"
MIRROR = "ends - 1 - positions"


def each_row(*lines: str) -> str:
    """The lines change `new`, a copy of the list `row`, whose length is `n`."""
    body = "\n                ".join(lines)
    return f"""
        def reverse_source(sources, lengths):
            rows = []
            for row, n in zip(sources.tolist(), lengths.tolist()):
                new = list(row)
                {body}
                rows.append(new)
            return torch.tensor(rows)
        """


MISTAKES = [
    Mistake(
        "flips_the_batch",
        "full_rows",
        "The rows come back in the opposite order. Each row keeps its place in the batch, and the "
        "tokens within it are reversed.",
        {RESULT: "return sources.flip(0)"},
        {RESULT: "return sources.flip(0, 1)"},
        cost=0.65,
    ),
    Mistake(
        "nothing_reversed",
        "full_rows",
        "The rows come back as they went in. Each row's real tokens must be in reverse order.",
        {RESULT: "return sources.clone()"},
        cost=0.9,
    ),
    Mistake(
        "off_by_one",
        "full_rows",
        "The reversal is one place out, or leaves out one end of the row. In a row of length L, "
        "position t takes the token from L - 1 - t.",
        {"ends - 1 - positions": "(ends - positions) % ends"},
        {ENDS: f"{ENDS} - 1"},
        each_row("new[1:n] = row[1:n][::-1]"),
        {MIRROR: "(ends - positions).clamp(max=len(positions) - 1)"},
        each_row("new[: n - 1] = row[1:n][::-1]"),
        each_row("new[:n] = [*row[1:n][::-1], 0]"),
        cost=0.25,
    ),
    Mistake(
        "half_mirrored",
        "full_rows",
        "Each row reads the same in both directions, and half of its tokens are lost. One way "
        "this happens is reading from a row that has already been partly overwritten.",
        each_row("for t in range(n): new[t] = new[n - 1 - t]"),
        cost=0.3,
    ),
    Mistake(
        "middle_not_reversed",
        "full_rows",
        "The ends of a row change places, but the two tokens in its middle do not. Every real "
        "token moves to its mirror position.",
        each_row("for t in range((n - 1) // 2): new[t], new[n - 1 - t] = row[n - 1 - t], row[t]"),
        cost=0.25,
    ),
    Mistake(
        "sorted_by_value",
        "full_rows",
        "The tokens come back from the largest to the smallest. Their new order depends only on "
        "their positions.",
        each_row("new[:n] = sorted(row[:n], reverse=True)"),
        cost=0.7,
    ),
    Mistake(
        "repeats_misplaced",
        "full_rows",
        "Rows with a repeated token come back wrong. A token's new place depends on its position, "
        "not on its value.",
        each_row("new[:n] = [row[n - 1 - row.index(token)] for token in row[:n]]"),
        cost=0.25,
    ),
    Mistake(
        "markers_stay_put",
        "full_rows",
        "A final EOS, or a leading BOS, stays where it was, as in some toolkits. Here all of the "
        "first `length` tokens are reversed.",
        each_row("n -= row[n - 1] == 2", "new[:n] = row[:n][::-1]"),
        each_row("a, n = int(row[0] == 1), n - (row[n - 1] == 2)", "new[a:n] = row[a:n][::-1]"),
        cost=0.3,
        variant=True,
    ),
    Mistake(
        "squeezes_everything",
        "full_rows",
        "The result loses an axis when B or T is 1. It is always (B, T).",
        {RESULT: f"{RESULT}.squeeze()"},
        {RESULT: f"{RESULT}.squeeze(0)"},
        cost=0.15,
    ),
    Mistake(
        "padding_moves_left",
        "padding",
        "Short rows come back with padding in front. Only the first `length` tokens of each row "
        "are reversed.",
        {RESULT: "return sources.flip(1)"},
        {ENDS: "ends = lengths.max().expand(len(lengths), 1)"},
        each_row("new = row[n:] + row[:n][::-1]"),
        cost=0.65,
    ),
    Mistake(
        "one_pad_reversed",
        "padding",
        "In a short row, one padding token comes to the front. A row of length L has real tokens "
        "at positions 0 to L - 1 only.",
        each_row("new[: n + 1] = row[: n + 1][::-1]"),
        cost=0.25,
    ),
    Mistake(
        "one_length_for_all",
        "padding",
        "Every row is reversed over the same number of positions. Each row has a length of its "
        "own.",
        {ENDS: "ends = lengths[0].expand(len(lengths), 1)"},
        {ENDS: "ends = lengths[-1].expand(len(lengths), 1)"},
        {ENDS: "ends = lengths.min().expand(len(lengths), 1)"},
        cost=0.5,
    ),
    Mistake(
        "flipped_then_masked",
        "padding",
        "A short row's real positions hold what was at the far end of the whole row. The reversal "
        "is over the row's own `length`, not over T.",
        {MIRROR: "len(positions) - 1 - positions"},
        cost=0.5,
    ),
    Mistake(
        "lengths_along_time",
        "padding",
        "The result is right for one row, but a larger batch raises an error or is mixed up. One "
        "way this happens is that the lengths line up with the positions instead of the rows.",
        {ENDS: "ends = lengths.expand(len(lengths), -1)"},
        cost=0.3,
    ),
    Mistake(
        "tokens_in_the_padding",
        "padding",
        "Real tokens turn up in the padding. Positions from `length` on keep what they held.",
        {"positions, positions)": "positions, 0)"},
        {ORIGINS: f"({MIRROR}) % ends"},
        {ORIGINS: f"({MIRROR}).abs()"},
        cost=0.3,
    ),
    Mistake(
        "length_found_by_value",
        "any_batch",
        "Where a row ends depends on which of its tokens are PAD. Only `lengths` says where a row "
        "ends.",
        {ENDS: "ends = (sources != 0).sum(1, keepdim=True)"},
        {ENDS: "ends = (sources != 0).cumprod(1).sum(1, keepdim=True)"},
        {ENDS: "ends = ((sources != 0) * (positions + 1)).amax(1, keepdim=True)"},
        each_row("real = [t for t in row if t]", "new = real[::-1] + [0] * (len(row) - len(real))"),
        each_row("real = [t for t in row if t]", "new = [real.pop() if t else 0 for t in row]"),
        cost=0.35,
    ),
    Mistake(
        "padding_rewritten",
        "any_batch",
        "The padding comes back as zeros. It keeps whatever values it held.",
        {RESULT: f"{RESULT} * (positions < ends)"},
        cost=0.2,
    ),
    Mistake(
        "width_cut",
        "any_batch",
        "The result is only as wide as the longest row. It keeps all T columns, and whatever the "
        "padding held.",
        {RESULT: f"{RESULT}[:, : lengths.max()]"},
        {RESULT: "return (sources.gather(1, origins) * (positions < ends))[:, : lengths.max()]"},
        cost=0.3,
    ),
    Mistake(
        "padding_reversed_too",
        "any_batch",
        "The padding stays on the right, but its values are reversed too. Each of them stays "
        "where it was.",
        {ORIGINS: f"({MIRROR}) % len(positions)"},
        cost=0.25,
    ),
    Mistake(
        "large_tokens_rounded",
        "any_batch",
        "A very large token comes back slightly changed. One way this happens is a trip through "
        "float32, which cannot hold every int64.",
        {RESULT: f"{RESULT}.float().long()"},
        cost=0.1,
    ),
    Mistake(
        "changes_arguments",
        "arguments",
        "`sources` or `lengths` is different after the call. The caller still needs both as they "
        "were.",
        {RESULT: "return sources.copy_(sources.gather(1, origins))"},
        {RESULT: f"lengths -= 1; {RESULT}"},
        cost=0.15,
    ),
]
