from autograder.checks import Mistake

FORMULA = "logp / length**alpha"
SORT = "sorted(hypotheses, key=rank, reverse=True)"
TOP = "rerank(hypotheses, alpha)[0][0]"
EXACT = "tops[source] == right"
BEST = "max(alphas, key=hits)"
HITS = "sum(tops[source] == right for source, right in enumerate(references))"

MISTAKES = [
    Mistake(
        "other_length_penalty",
        "formula",
        "Your score is logp over ((5 + length) / 6) ** alpha, which is GNMT's penalty. Here it is "
        "logp over the plain length to the power alpha.",
        {FORMULA: "logp / ((5 + length) / 6) ** alpha"},
        cost=0.3,
        variant=True,
    ),
    Mistake(
        "length_reward",
        "formula",
        "Your score is logp plus alpha for each token, a word reward. Here logp is divided by the "
        "length to the power alpha.",
        {FORMULA: "logp + alpha * length"},
        cost=0.35,
        variant=True,
    ),
    Mistake(
        "multiplies",
        "formula",
        "Your score is logp times the length term. A log-probability is negative, so that "
        "punishes long outputs even more. The rule divides.",
        {FORMULA: "logp * length**alpha"},
        cost=0.3,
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
        {FORMULA: "logp / (length * alpha) if alpha else logp"},
        {FORMULA: "logp / (length ^ alpha)"},
        cost=0.3,
    ),
    Mistake(
        "score_sign",
        "formula",
        "Your score has the wrong sign. It has the sign of logp, and the highest is the best.",
        {FORMULA: f"-{FORMULA}"},
        cost=0.25,
    ),
    Mistake(
        "score_rounded",
        "formula",
        "Your score is rounded, so close hypotheses tie. It is the exact quotient.",
        {FORMULA: "logp // length**alpha"},
        {FORMULA: f"round({FORMULA}, 3)"},
        cost=0.15,
    ),
    Mistake(
        "counts_bos",
        "rerank",
        "Your results follow a length that is one too large. BOS is not in the token list and is "
        "not counted, since the decoder never had to predict it.",
        {"len(tokens)": "len(tokens) + 1"},
        {FORMULA: "logp / (length + 1) ** alpha"},
        cost=0.25,
    ),
    Mistake(
        "leaves_eos_out",
        "rerank",
        "Your order follows a length that leaves out EOS, or the last token. Its log-probability "
        "is in the sum, so it counts: the length is the number of tokens in the list.",
        {"len(tokens)": "max(1, len(tokens) - 1)"},
        {"len(tokens)": "max(1, len(tokens) - (tokens[-1] == 2))"},
        {"len(tokens)": "len(tokens) - 1"},
        {"len(tokens)": "len(tokens) - (tokens[-1] == 2)"},
        cost=0.25,
    ),
    Mistake(
        "special_tokens_not_counted",
        "rerank",
        "Your order changes when a hypothesis holds PAD or BOS, or lacks EOS. The length is the "
        "number of tokens in the list, whatever they are.",
        {"len(tokens)": "sum(token != 0 for token in tokens)"},
        {"len(tokens)": "sum(token != 1 for token in tokens)"},
        {"len(tokens)": "len(tokens) + (tokens[-1] != 2)"},
        cost=0.15,
    ),
    Mistake(
        "ranks_by_raw_sum",
        "rerank",
        "`rerank` orders by the raw log-probability, so alpha changes nothing. One way this "
        "happens is that every hypothesis gets the same length.",
        {"normalized_score(logp, len(tokens), alpha)": "logp"},
        cost=0.3,
    ),
    Mistake(
        "worst_first",
        "rerank",
        "Your list is worst first. Scores are negative, and the one closest to zero is the best.",
        {", reverse=True": ""},
        cost=0.3,
    ),
    Mistake(
        "order_unchanged",
        "rerank",
        "`rerank` returns the hypotheses in the order that they came in. They must be best first.",
        {SORT: "list(hypotheses)"},
        cost=0.4,
    ),
    Mistake(
        "returns_normalized",
        "rerank",
        "The pairs come back with the normalized score in them. It only decides the order: each "
        "pair keeps its raw log-probability, or a second rerank would normalize twice.",
        {SORT: f"[(h[0], rank(h)) for h in {SORT}]"},
        cost=0.3,
    ),
    Mistake(
        "rerank_returns_a_part",
        "rerank",
        "`rerank` returns only the best hypothesis, or only the token lists. It returns every "
        "(tokens, logp) pair.",
        {SORT: f"{SORT}[:1]"},
        {SORT: f"[h[0] for h in {SORT}]", TOP: "rerank(hypotheses, alpha)[0]"},
        {SORT: f"{SORT}[0]", TOP: "rerank(hypotheses, alpha)[0]"},
        cost=0.3,
    ),
    Mistake(
        "ties_reordered",
        "ties",
        "Hypotheses with equal scores change places. They must keep their order. One way this "
        "happens is an upward sort that is then reversed; another is a second thing to sort by.",
        {SORT: "sorted(hypotheses, key=rank)[::-1]"},
        {SORT: "sorted(hypotheses, key=lambda h: (rank(h), h), reverse=True)"},
        {SORT: "sorted(hypotheses, key=lambda h: (-rank(h), h))"},
        {SORT: "sorted(hypotheses, key=lambda h: (rank(h), h[1]), reverse=True)"},
        {SORT: "sorted(hypotheses, key=lambda h: (rank(h), len(h[0])), reverse=True)"},
        cost=0.15,
    ),
    Mistake(
        "hypotheses_merged",
        "ties",
        "Hypotheses with equal scores or tokens are lost, or replaced by one of them. Every pair "
        "that was given comes back.",
        {SORT: f"list({{rank(h): h for h in {SORT}}}.values())"},
        {SORT: f"list({{tuple(h[0]): h for h in {SORT}}}.values())"},
        {SORT: f"[next(h for h in hypotheses if rank(h) == rank(g)) for g in {SORT}]"},
        cost=0.2,
    ),
    Mistake(
        "does_not_rerank",
        "choose_alpha",
        "`choose_alpha` always returns the first alpha, as if all did equally well. One way this "
        "happens is that no top hypothesis ever equals its reference; another is that the top "
        "does not depend on alpha.",
        {TOP: "hypotheses[0][0]"},
        cost=0.3,
    ),
    Mistake(
        "fewest_hits",
        "choose_alpha",
        "`choose_alpha` returns the alpha with the fewest hits, or judges each list by its last "
        "hypothesis. The most hits at the top win.",
        {BEST: "min(alphas, key=hits)"},
        {TOP: "rerank(hypotheses, alpha)[-1][0]"},
        cost=0.25,
    ),
    Mistake(
        "hits_accumulate",
        "choose_alpha",
        "Your choice is the last alpha that has any hit, even when an earlier one has more. One "
        "way this happens is a count that runs on from one alpha to the next.",
        {BEST: "next((a for a in reversed(alphas) if hits(a)), alphas[0])"},
        cost=0.25,
    ),
    Mistake(
        "some_sources_ignored",
        "choose_alpha",
        "Your choice follows only the first source, only the last, or whether there is any hit at "
        "all. Every source with a hit adds one.",
        {HITS: "tops[0] == references[0]"},
        {HITS: "tops[-1] == references[-1]"},
        {HITS: f"{HITS} > 0"},
        cost=0.25,
    ),
    Mistake(
        "any_reference_counts",
        "choose_alpha",
        "A top hypothesis counts when it equals the reference of another source. Each source has "
        "its own.",
        {EXACT: "tops[source] in references"},
        cost=0.2,
    ),
    Mistake(
        "partial_match_counts",
        "choose_alpha",
        "A top hypothesis counts though it is not exactly the reference. The whole lists must be "
        "equal, in length and order, EOS included.",
        {EXACT: "all(a == b for a, b in zip(tops[source], right))"},
        {EXACT: "[t for t in tops[source] if t != 2] == right[:-1]"},
        {EXACT: "set(tops[source]) == set(right)"},
        cost=0.2,
    ),
    Mistake(
        "zero_is_falsy",
        "choose_alpha",
        "An alpha of 0 does not win when it should. It is an alpha like any other. One way this "
        "happens is that 0 is taken for no choice yet.",
        {BEST: "max([a for a in alphas if a] or alphas, key=hits)"},
        cost=0.15,
    ),
    Mistake(
        "returns_the_index",
        "choose_alpha",
        "Your result is the place of the best alpha, or its number of hits. It must be the alpha "
        "itself.",
        {BEST: f"alphas.index({BEST})"},
        {BEST: "max(map(hits, alphas))"},
        cost=0.25,
    ),
    Mistake(
        "wrong_alpha_on_a_tie",
        "alpha_ties",
        "On a tie your choice is the last, the smallest or the largest alpha. The earliest in "
        "`alphas` wins, and the list need not be sorted.",
        {BEST: "max(reversed(alphas), key=hits)"},
        {BEST: "max(sorted(alphas), key=hits)"},
        {BEST: "max((hits(a), a) for a in alphas)[1]"},
        cost=0.15,
    ),
    Mistake(
        "order_carried_over",
        "alpha_ties",
        "When hypotheses tie, the one on top depends on which alpha was tried before. For every "
        "alpha it is the first in the given list.",
        """
        def choose_alpha(nbest, references, alphas):
            counts = []
            for alpha in alphas:
                nbest = [rerank(beam, alpha) for beam in nbest]
                counts.append(sum(b[0][0] == r for b, r in zip(nbest, references)))
            return alphas[counts.index(max(counts))]
        """,
        cost=0.1,
    ),
    Mistake(
        "nothing_when_no_hits",
        "alpha_ties",
        "When no alpha gets any source right, your result is None or 0. That is a tie at zero "
        "hits, so the answer is the first alpha.",
        {BEST: f"{BEST} if any(map(hits, alphas)) else None"},
        {BEST: f"{BEST} if any(map(hits, alphas)) else 0.0"},
        cost=0.15,
    ),
    Mistake(
        "sorts_in_place",
        "arguments",
        "A list that you were given is changed, or is itself handed back. The caller's lists stay "
        "as they were, and `rerank` returns a new one.",
        # `choose_alpha` gets a copy, or this would also be order_carried_over.
        {
            SORT: "hypotheses.sort(key=rank, reverse=True) or hypotheses",
            "rerank(hypotheses, alpha)": "rerank(list(hypotheses), alpha)",
        },
        {SORT: f"hypotheses if hypotheses == {SORT} else {SORT}"},
        {BEST: f"({BEST}, [beam.sort(key=lambda h: -h[1]) for beam in nbest])[0]"},
        cost=0.15,
    ),
]
