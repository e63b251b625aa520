from autograder.checks import Mistake

FORMULA = "logp / length**alpha"
SORT = "sorted(hypotheses, key=rank, reverse=True)"
TOP = "rerank(hypotheses, alpha)[0][0]"
EXACT = "tops[source] == right"
BEST = "max(alphas, key=hits)"

MISTAKES = [
    Mistake(
        "other_length_penalty",
        "formula",
        "You divide by ((5 + length) / 6) ** alpha. That penalty is in use elsewhere, but this "
        "exercise divides by the plain length to the power alpha.",
        {FORMULA: "logp / ((5 + length) / 6) ** alpha"},
    ),
    Mistake(
        "multiplies",
        "formula",
        "You multiply by the length term. A log-probability is negative, so that punishes long "
        "outputs even more. Divide.",
        {FORMULA: "logp * length**alpha"},
    ),
    Mistake(
        "alpha_misplaced",
        "formula",
        "Alpha is not acting as the exponent of the length alone. At alpha = 0 the score must be "
        "the raw sum, and at alpha = 1 the mean per token.",
        {FORMULA: "logp / length"},
        {FORMULA: "logp / (length * alpha)"},
        {FORMULA: "(logp / length) ** alpha"},
        {FORMULA: "logp / length * alpha"},
    ),
    Mistake(
        "counts_bos",
        "rerank",
        "Your length is one too large. BOS is not in the token list and is not counted, since "
        "the decoder never had to predict it.",
        {"len(tokens)": "len(tokens) + 1"},
        {FORMULA: "logp / (length + 1) ** alpha"},
    ),
    Mistake(
        "leaves_eos_out",
        "rerank",
        "Your length leaves EOS out. Its log-probability is in the sum, so it counts: the length "
        "is simply the number of tokens in the list.",
        {"len(tokens)": "max(1, len(tokens) - 1)"},
        {"len(tokens)": "max(1, len(tokens) - (tokens[-1] == 2))"},
        {"len(tokens)": "len(tokens) - 1"},
        {"len(tokens)": "len(tokens) - (tokens[-1] == 2)"},
    ),
    Mistake(
        "worst_first",
        "rerank",
        "Your list is worst first. Scores are negative, and the one closest to zero is the best.",
        {", reverse=True": ""},
    ),
    Mistake(
        "ranks_by_raw_sum",
        "rerank",
        "`rerank` goes by the raw log-probability, so alpha changes nothing.",
        {"normalized_score(logp, len(tokens), alpha)": "logp"},
    ),
    Mistake(
        "returns_normalized",
        "rerank",
        "The pairs come back with the normalized score in them. It is only for sorting: return "
        "the raw log-probability, or a second rerank would normalize twice.",
        {SORT: f"[(h[0], rank(h)) for h in {SORT}]"},
    ),
    Mistake(
        "ties_reordered",
        "ties",
        "Tied hypotheses change places. Sorting upwards and then reversing flips them, and "
        "sorting (score, tokens) pairs breaks the tie by the tokens. Use a stable sort on the "
        "score alone.",
        {SORT: "sorted(hypotheses, key=rank)[::-1]"},
        {SORT: "sorted(hypotheses, key=lambda h: (rank(h), h), reverse=True)"},
        {SORT: "sorted(hypotheses, key=lambda h: (-rank(h), h))"},
    ),
    Mistake(
        "hypotheses_merged",
        "ties",
        "Hypotheses with equal scores or tokens are merged, as happens in a dict or a set. "
        "Return every pair that you were given.",
        {SORT: f"list({{rank(h): h for h in {SORT}}}.values())"},
        {SORT: f"list({{tuple(h[0]): h for h in {SORT}}}.values())"},
    ),
    Mistake(
        "does_not_rerank",
        "choose_alpha",
        "`choose_alpha` gives every alpha the same count. Rerank each list with that alpha, then "
        "compare the top hypothesis's tokens, not the whole pair, with the reference.",
        {TOP: "hypotheses[0][0]"},
    ),
    Mistake(
        "partial_match_counts",
        "choose_alpha",
        "A top hypothesis counts though it is not exactly the reference. Compare the whole "
        "lists, EOS included; zip() stops at the shorter one.",
        {EXACT: "all(a == b for a, b in zip(tops[source], right))"},
        {EXACT: "[t for t in tops[source] if t != 2] == right[:-1]"},
    ),
    Mistake(
        "zero_is_falsy",
        "choose_alpha",
        "An alpha of 0 never wins. `if not best` is true for 0 as well as for None; test with "
        "`is None`.",
        {BEST: "max([a for a in alphas if a] or alphas, key=hits)"},
    ),
    Mistake(
        "returns_the_index",
        "choose_alpha",
        "You return the place of the best alpha, or its number of hits. Return the alpha itself.",
        {BEST: f"alphas.index({BEST})"},
        {BEST: "max(map(hits, alphas))"},
    ),
    Mistake(
        "wrong_alpha_on_a_tie",
        "alpha_ties",
        "On a tie you pick the last, the smallest or the largest alpha. Take the earliest in "
        "`alphas`, which need not be sorted.",
        {BEST: "max(reversed(alphas), key=hits)"},
        {BEST: "max(sorted(alphas), key=hits)"},
        {BEST: "max((hits(a), a) for a in alphas)[1]"},
    ),
    Mistake(
        "nothing_when_no_hits",
        "alpha_ties",
        "When no alpha gets any source right, you return your starting value. That is a tie at "
        "zero, so the answer is the first alpha.",
        {BEST: f"{BEST} if any(map(hits, alphas)) else None"},
        {BEST: f"{BEST} if any(map(hits, alphas)) else 0.0"},
    ),
    Mistake(
        "sorts_in_place",
        "arguments",
        "You reorder or hand back the caller's own list. `list.sort` works in place; `sorted` "
        "makes a new list.",
        {SORT: "hypotheses.sort(key=rank, reverse=True) or hypotheses"},
        {SORT: f"hypotheses if hypotheses == {SORT} else {SORT}"},
    ),
]
