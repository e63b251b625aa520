from autograder.checks import Mistake

WARMED = "(ranked[:, :k] / temperature).softmax(dim=1)"
AHEAD = "ranked.cumsum(dim=1) - ranked"
SCALED = "kept / kept.sum(dim=1, keepdim=True)"
DRAWN = "torch.multinomial(probs, 1, generator=generator)[:, 0]"
SETTINGS = "(scores, temperature, k, p)"
CUT = "row[: row.index(EOS) + 1] if EOS in row else row"

MISTAKES = [
    Mistake(
        "temperature_multiplies",
        "temperature",
        "A low temperature flattens your distribution. The log-probabilities are divided by it.",
        {"/ temperature": "* temperature"},
        cost=0.2,
    ),
    Mistake(
        "temperature_ignored",
        "temperature",
        "The temperature changes nothing. One way this happens is dividing the probabilities by "
        "it, which cancels when they are scaled to sum to 1.",
        {" / temperature": ""},
        cost=0.25,
    ),
    Mistake(
        "softmax_of_probabilities",
        "temperature",
        "Your result is the softmax of the probabilities, and so too flat. The softmax takes "
        "log-probabilities, and only once.",
        {WARMED: "(ranked[:, :k].exp() / temperature).softmax(dim=1)"},
        {WARMED: f"{WARMED}.softmax(dim=1)"},
        {SCALED: "kept.softmax(dim=1)"},
        cost=0.3,
    ),
    Mistake(
        "underflows",
        "temperature",
        "A very low temperature gives NaN, since every exponential rounds to 0. A softmax avoids "
        "that by subtracting the row's largest value first.",
        {WARMED: "(e := (ranked[:, :k] / temperature).exp()) / e.sum(dim=1, keepdim=True)"},
        cost=0.1,
    ),
    Mistake(
        "left_sorted",
        "top_k",
        "The values are right, but they are in the wrong columns. Each goes back to its own "
        "token, and undoing a sort is not the same as applying its indices again.",
        {"order[:, :k], kept": "order[:, :k].argsort(1).sort(1)[0], kept"},
        {"order[:, :k], kept": "order.argsort(1)[:, :k], kept"},
        cost=0.25,
    ),
    Mistake(
        "k_off_by_one",
        "top_k",
        "One token too many or too few stays. Exactly `k` do.",
        {"    ranked, order =": "    k = k and k + 1\n    ranked, order ="},
        {"    ranked, order =": "    k = k and k - 1\n    ranked, order ="},
        cost=0.2,
    ),
    Mistake(
        "k_above_vocabulary",
        "top_k",
        "A `k` above V fails, as it does in `topk`. It means that every token stays.",
        {"    ranked, order =": "    log_probs.topk(k or 1)\n    ranked, order ="},
        cost=0.1,
    ),
    Mistake(
        "k_ignored",
        "top_k",
        "`k` removes nothing from your distribution.",
        {"    ranked, order =": "    k = None\n    ranked, order ="},
        cost=0.25,
    ),
    Mistake(
        "not_scaled_again",
        "top_p",
        "The right tokens stay, but a row sums to less than 1. What is left is scaled up.",
        {SCALED: "kept"},
        {SCALED: "kept", WARMED: "(ranked / temperature).softmax(dim=1)[:, :k]"},
        cost=0.2,
    ),
    Mistake(
        "scaled_by_the_batch",
        "top_p",
        "One row is right alone, but not in a batch. Each row is divided by its own sum.",
        {SCALED: "kept / kept.sum()"},
        {SCALED: "kept / kept.sum(dim=1)"},
        cost=0.2,
    ),
    Mistake(
        "crossing_token_dropped",
        "top_p",
        "The token that brings the sum up to `p` is dropped, so what stays is short of `p`. A "
        "token stays if those ahead of it have not reached `p`.",
        {"(ahead < p)": "((ahead + ranked <= p) | (p == 1))"},
        {"(ahead < p)": "((ahead + ranked <= p) | (p == 1) | (ahead == 0))"},
        cost=0.2,
    ),
    Mistake(
        "one_token_past_p",
        "top_p",
        "One more token stays than is needed to reach `p`.",
        {"(ahead < p)": "(torch.nn.functional.pad(ahead, (1, -1)) < p)"},
        cost=0.2,
    ),
    Mistake(
        "p_without_sorting",
        "top_p",
        "Your running sum goes in the order of the tokens, or from the least likely. It starts "
        "with the most likely.",
        {AHEAD: "(ranked[:, None] * (order[:, None, :k] < order[:, :k, None])).sum(2)"},
        {AHEAD: "1 - ranked.cumsum(dim=1)"},
        cost=0.3,
    ),
    Mistake(
        "p_as_a_threshold",
        "top_p",
        "Each token's own probability is compared with `p`. It is the running sum that counts.",
        {"(ahead < p)": "((ranked >= p) | (p == 1) | (ahead == 0))"},
        {"(ahead < p)": "((ranked >= 1 - p) | (ahead == 0))"},
        cost=0.35,
    ),
    Mistake(
        "p_before_k",
        "order",
        "Top-p sees the probabilities from before top-k. It works on what top-k has left, scaled "
        "to sum to 1.",
        {WARMED: "(ranked / temperature).softmax(dim=1)[:, :k]"},
        cost=0.15,
        variant=True,
    ),
    Mistake(
        "temperature_last",
        "order",
        "Top-p sees the probabilities from before the temperature. Here the temperature is first.",
        {AHEAD: "(r := log_probs.gather(1, order[:, :k]).softmax(1)).cumsum(1) - r"},
        cost=0.15,
        variant=True,
    ),
    Mistake(
        "always_the_best",
        "draw",
        "Your draws always give the most likely token. Each token must come up as often as its "
        "probability says.",
        {DRAWN: "probs.argmax(dim=1)"},
        cost=0.5,
    ),
    Mistake(
        "probabilities_as_logits",
        "draw",
        "Your draws follow the softmax of `probs`, so even a token at 0 comes up. They are "
        "probabilities already.",
        {"multinomial(probs,": "multinomial(probs.softmax(1),"},
        cost=0.25,
    ),
    Mistake(
        "same_draw_again",
        "draw",
        "Draws that should be independent are alike. Each row, in each call, needs a fresh "
        "random number, so the generator must move on.",
        {DRAWN: "(probs.cumsum(1) < torch.rand(1, generator=generator)).sum(1)"},
        {"generator=generator": "generator=generator.manual_seed(generator.initial_seed())"},
        cost=0.25,
    ),
    Mistake(
        "settings_not_passed",
        "decode",
        "`sample_decode` draws as if the temperature, `k` or `p` had its default.",
        {SETTINGS: "(scores, 1.0, k, p)"},
        {SETTINGS: "(scores, temperature, None, p)"},
        {SETTINGS: "(scores, temperature, k, 1.0)"},
        {SETTINGS: "(scores, 1.0, None, 1.0)"},
        cost=0.2,
    ),
    Mistake(
        "feeds_another_token",
        "decode",
        "The token that is fed back is not the one that was drawn, but the best one, or BOS.",
        {"columns.append(tokens)": "columns.append(tokens); tokens = probs.argmax(1)"},
        {"step(tokens, state)": "step(tokens * 0 + BOS, state)"},
        cost=0.3,
    ),
    Mistake(
        "state_not_carried",
        "decode",
        "Every round starts from the first state. Each goes on from the state of the last.",
        {"scores, state = step": "scores, _ = step"},
        cost=0.3,
    ),
    Mistake(
        "wrong_ending",
        "decode",
        "A row loses its EOS, or goes on after it. It ends with its first EOS.",
        {"row.index(EOS) + 1": "row.index(EOS)"},
        {CUT: "row"},
        cost=0.2,
    ),
    Mistake(
        "stops_with_the_first_row",
        "decode",
        "All rows stop as soon as one has ended. The others go on.",
        {"columns.append(tokens)": "columns.append(tokens)\n        if EOS in tokens: break"},
        cost=0.25,
    ),
    Mistake(
        "max_len_off_by_one",
        "decode",
        "A row that does not end has one token too many or too few. It has `max_len`.",
        {"range(max_len)": "range(max_len + 1)"},
        {"range(max_len)": "range(max(1, max_len - 1))"},
        cost=0.15,
    ),
    Mistake(
        "global_randomness",
        "generator",
        "Your draws come from a global generator, so a seed does not repeat them. Pass "
        "`generator` to whatever draws. `Categorical` cannot take one.",
        {", generator=generator": ""},
        {"draw_tokens(probs, generator)": "draw_tokens(probs, None)"},
        cost=0.15,
    ),
    Mistake(
        "own_seed",
        "generator",
        "Your draws are the same whatever the generator's seed. Use it as it comes.",
        {"    tokens, columns =": "    generator.manual_seed(0)\n    tokens, columns ="},
        {"generator=generator": "generator=generator.manual_seed(0)"},
        cost=0.2,
    ),
    Mistake(
        "changes_arguments",
        "arguments",
        "An argument is different after the call. One way this happens is `/=`, or a mask that "
        "is written in place.",
        {
            "    ranked, order =": "    log_probs /= temperature\n    ranked, order =",
            " / temperature": "",
        },
        {"    return torch.zeros_like(log_probs)": "    return log_probs.zero_()"},
        cost=0.1,
    ),
]

EQUIVALENT_MUTANTS = {
    "next_distribution: log_probs.sort(dim=1, descending=True) -> "
    "log_probs.sort(descending=True)": "The last axis is the default.",
    "next_distribution: ahead < p -> ahead <= p": "No case has a sum that only just reaches p.",
    "draw_tokens: torch.multinomial(probs, 1, generator=generator) -> "
    "torch.multinomial(probs, 2, generator=generator)": "The first of two draws is as good.",
    "draw_tokens: (:, 0) -> (:, -1)": "There is one column.",
    "sample_decode: state[0] -> state[-1]": "Every part of a state has the batch first.",
}
