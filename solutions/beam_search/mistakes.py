from autograder.checks import Mistake

RANK = "return logp if score is None else score(logp, len(tokens))"
ROUNDS = "for _ in range(max_len):"
CARRY = "candidates.append((tokens, logp, own_state))"
ADVANCE = "log_probs, next_state = step(torch.tensor([last]), own_state)"
CHILDREN = "enumerate(log_probs[0].tolist())"
POSSIBLE = "token_logp > -math.inf"
PRUNE = "beam = sorted(candidates, key=rank, reverse=True)[:k]"
DONE = "all(tokens[-1] == EOS for tokens, _, _ in beam)"
RESULT = "return [(tokens, logp) for tokens, logp, _ in beam]"
BY_LOGP = "beam = sorted(candidates, key=lambda entry: -entry[1])[:k]"
RESORT = f"beam.sort(key=rank, reverse=True); {RESULT}"


def states_by_slot(state: str) -> dict[str, str]:
    """The new beam's i-th hypothesis gets (some of) the state that the old i-th produced."""
    return {
        "candidates = []": "candidates, made = [], []",
        CARRY: f"{CARRY}; made.append(own_state)",
        ADVANCE: f"{ADVANCE}; made.append(next_state)",
        PRUNE: f"{PRUNE}; beam = [(t, p, {state}) for (t, p, s), m in zip(beam, made * k)]",
    }


def with_pool(keep: str, stop: str = "not beam", result: str = "done + beam") -> dict[str, str]:
    """`keep` moves hypotheses from `ranked` into `done`, the finished pool, and into `beam`."""
    return {
        ROUNDS: f"done, ended = [], lambda b: b[0][-1] == EOS\n    {ROUNDS}",
        PRUNE: f"ranked = sorted(candidates, key=rank, reverse=True); {keep}",
        DONE: f"not beam or {stop}",
        RESULT: f"beam = sorted({result}, key=rank, reverse=True)[:k]; {RESULT}",
    }


def split(finished: str, unfinished: str, cut: str = "") -> str:
    return (
        f"done, beam = done + [b for b in {finished} if ended(b)], "
        f"[b for b in {unfinished} if not ended(b)]{cut}"
    )


def states_by_token(position: int, order: str) -> dict[str, str]:
    """Hypotheses that have the same token at `position` share one state."""
    key = f"tuple(t[{position}:][:1])"
    return {
        PRUNE: f"{PRUNE}; shared = {{{key}: s for t, _, s in {order} if t[-1] != EOS}}; "
        f"beam = [(t, p, shared.get({key}, s)) for t, p, s in beam]"
    }


def states_by_parent_token(keeps: str) -> dict[str, str]:
    return {
        "candidates = []": "candidates, made = [], {}",
        ADVANCE: f"{ADVANCE}; {keeps}",
        PRUNE: f"{PRUNE}; beam = [(t, p, made.get([BOS, *t][-2], s)) for t, p, s in beam]",
    }


def children(count: str) -> dict[str, str]:
    return {CHILDREN: f"sorted({CHILDREN}, key=lambda c: -c[1])[:{count}]"}


TOP_K = split("ranked[:k]", "ranked[:k]")
REFILLED = split("ranked[:k]", "ranked", "[:k]")
EVERY_EOS = split("ranked", "ranked", "[:k]")
SHRUNK = split("ranked[: k - len(done)]", "ranked[: k - len(done)]")
RAW_ORDER = "ranked.sort(key=lambda b: -b[1]); "
CUT_AT_EOS = "beam = [(t[: [*t, EOS].index(EOS) + 1], p, s) for t, p, s in beam]"


MISTAKES = [
    Mistake(
        "state_does_not_follow",
        "state",
        "The result is that of a search in which a hypothesis goes on from another hypothesis's "
        "state. When pruning reorders the beam, every tensor of the state moves with it: each "
        "child gets its own parent's state.",
        states_by_slot("m"),
        states_by_slot("(s[0], *m[1:])"),
        states_by_slot("made[0]"),
        states_by_slot("made[-1]"),
        {ADVANCE: "log_probs, state = step(torch.tensor([last]), state); next_state = state"},
        {
            **states_by_slot("m"),
            PRUNE: f"old = len(beam); {PRUNE}; beam = [(t, p, m if len(beam) == old else s) "
            "for (t, p, s), m in zip(beam, made * k)]",
        },
        cost=0.35,
    ),
    Mistake(
        "state_shared_by_token",
        "state",
        "The result is that of a search in which hypotheses share a state when they have a recent "
        "token in common. Two hypotheses can end in the same token and still have different "
        "pasts, so each needs its own.",
        states_by_parent_token("made.setdefault(last, next_state)"),
        states_by_parent_token("made[last] = next_state"),
        states_by_token(-1, "beam"),
        states_by_token(-1, "beam[::-1]"),
        cost=0.25,
    ),
    Mistake(
        "state_not_advanced",
        "state",
        "The result is that of a decoder that starts every round from the first state, and so "
        "forgets the prefix. A child needs the state that `step` returned for its parent.",
        {"token_logp, next_state)": "token_logp, own_state)"},
        cost=0.35,
    ),
    Mistake(
        "token_not_fed_back",
        "width_one",
        "The result is that of a decoder that reads BOS in every round. After the first round, it "
        "reads each hypothesis's last token.",
        {"torch.tensor([last])": "torch.tensor([BOS])"},
        cost=0.35,
    ),
    Mistake(
        "extends_past_eos",
        "finished",
        "Hypotheses keep growing after EOS, or keep losing probability. One that ends in EOS is "
        "finished: it goes into the next round as it is.",
        {"if last == EOS:": "if False:"},
        {"if last == EOS:": "if False:", DONE: "False"},
        {"if last == EOS:": "if False:", DONE: "False", RESULT: f"{CUT_AT_EOS}; {RESULT}"},
        {"if last == EOS:": "if False:", RESULT: f"{CUT_AT_EOS}; {RESULT}"},
        cost=0.35,
    ),
    Mistake(
        "forgets_finished",
        "finished",
        "A finished hypothesis vanishes in the next round. It has no children, but is itself one "
        "of that round's candidates.",
        {CARRY: "pass"},
        cost=0.35,
    ),
    Mistake(
        "finished_set_aside",
        "score",
        "The result is that of a search that keeps a pool of finished hypotheses beside up to k "
        "growing ones. Here they stay in the beam: each takes up one of the k places, and a "
        "better one can push it out for good.",
        with_pool(TOP_K),
        with_pool(REFILLED),
        with_pool(EVERY_EOS),
        with_pool(RAW_ORDER + TOP_K),
        with_pool(RAW_ORDER + REFILLED),
        with_pool(TOP_K, result="done or beam"),
        with_pool(REFILLED, result="done or beam"),
        cost=0.3,
        variant=True,
    ),
    Mistake(
        "stops_at_k_finished",
        "score",
        "The result is that of a search that collects finished hypotheses in a pool, and stops "
        "when it has k. Here they compete in the beam, and the search goes on until all k that "
        "stay are finished.",
        with_pool(TOP_K, "len(done) >= k", "done or beam"),
        with_pool(REFILLED, "len(done) >= k", "done if len(done) >= k else done + beam"),
        with_pool(REFILLED, "len(done) >= k"),
        with_pool(EVERY_EOS, "len(done) >= k", "done or beam"),
        cost=0.3,
        variant=True,
    ),
    Mistake(
        "shrinking_beam",
        "score",
        "The result is that of a beam that narrows by one whenever a hypothesis finishes, which "
        "keeps its place for good. Here a finished hypothesis competes again in every round, and "
        "a better one can push it out.",
        with_pool(SHRUNK),
        with_pool(RAW_ORDER + SHRUNK),
        with_pool(SHRUNK, result="done or beam"),
        with_pool(SHRUNK, result="done or beam[:1]"),
        cost=0.35,
        variant=True,
    ),
    Mistake(
        "merges_hypotheses",
        "best_k",
        "Of the candidates that end in the same token, only the best survives, as in Viterbi "
        "search or recombination. Here the decoder remembers the whole prefix, so all of them "
        "compete.",
        {
            PRUNE: "candidates = {c[0][-1]: c for c in sorted(candidates, key=rank)}.values(); "
            + PRUNE
        },
        cost=0.3,
        variant=True,
    ),
    Mistake(
        "blocks_repeats",
        "best_k",
        "No hypothesis repeats a token or a pair of tokens, as with n-gram blocking. Here every "
        "token that is not at -inf may follow.",
        {POSSIBLE: f"{POSSIBLE} and [token] != tokens[-1:]"},
        {POSSIBLE: f"{POSSIBLE} and (last, token) not in zip(tokens, tokens[1:])"},
        cost=0.25,
        variant=True,
    ),
    Mistake(
        "no_empty_output",
        "finished",
        "EOS is never the first token, as where a library sets a minimum length. Here a "
        "hypothesis may finish in the first round.",
        {POSSIBLE: f"{POSSIBLE} and (tokens or token != EOS)"},
        cost=0.2,
        variant=True,
    ),
    Mistake(
        "last_token_only",
        "best_k",
        "Hypotheses are ranked by their last token's log-probability alone. A hypothesis is as "
        "likely as all its tokens together, so its sum decides.",
        {"logp + token_logp": "token_logp"},
        {
            "candidates = []": "candidates, gain = [], {}",
            POSSIBLE: "gain.setdefault((*tokens, token), token_logp) > -math.inf",
            PRUNE: "beam = sorted(candidates, key=lambda c: -gain.get(tuple(c[0]), c[1]))[:k]",
            RESULT: RESORT,
        },
        cost=0.4,
    ),
    Mistake(
        "one_child_per_parent",
        "best_k",
        "After the first round, each hypothesis keeps only its best child, which is k greedy "
        "searches side by side. All children compete together, and one parent may fill the beam.",
        {CHILDREN: f"sorted({CHILDREN}, key=lambda c: -c[1])[: 1 if tokens else k]"},
        cost=0.45,
    ),
    Mistake(
        "starts_with_copies",
        "best_k",
        "The beam fills with copies of one hypothesis. One way this happens is starting with k "
        "identical entries; the search starts with one.",
        {"[([], 0.0, state)]": "[([], 0.0, state)] * k"},
        cost=0.35,
    ),
    Mistake(
        "keeps_the_worst",
        "best_k",
        "The least likely hypotheses are kept. Log-probabilities are negative, and higher is "
        "better.",
        {", reverse=True": ""},
        cost=0.3,
    ),
    Mistake(
        "best_comes_last",
        "best_k",
        "The right hypotheses come back in the opposite order. The best is first.",
        {RESULT: f"beam.reverse(); {RESULT}"},
        cost=0.2,
    ),
    Mistake(
        "returns_only_the_best",
        "best_k",
        "Only the best hypothesis comes back. The result is the whole last beam.",
        {RESULT: f"{RESULT}[:1]"},
        {RESULT: f"{RESULT}[0]"},
        {RESULT: "return beam[0][0]"},
        cost=0.25,
    ),
    Mistake(
        "returns_probabilities",
        "width_one",
        "The numbers in your result are probabilities, or are positive costs. Each must be the "
        "sum of the tokens' log-probabilities.",
        {"return [(tokens, logp)": "return [(tokens, math.exp(logp))"},
        {"return [(tokens, logp)": "return [(tokens, -logp)"},
        cost=0.2,
    ),
    Mistake(
        "wrong_number_of_rounds",
        "width_one",
        "The result is the beam of one round too few or too many. `max_len` counts rounds, so the "
        "longest hypothesis has `max_len` tokens, with EOS counted and BOS not.",
        {ROUNDS: "for _ in range(max_len - 1):"},
        {ROUNDS: "for _ in range(max_len + 1):"},
        cost=0.25,
    ),
    Mistake(
        "eos_stripped",
        "finished",
        "Finished hypotheses come back without their EOS. It stays: it shows which ones finished.",
        {"return [(tokens, logp)": "return [([t for t in tokens if t != EOS], logp)"},
        cost=0.2,
    ),
    Mistake(
        "eos_added",
        "width_one",
        "Hypotheses that ran out of rounds come back with an EOS that was never chosen. They are "
        "returned unfinished, as they are.",
        {"return [(tokens, logp)": "return [(tokens + [EOS] * (tokens[-1] != EOS), logp)"},
        cost=0.25,
    ),
    Mistake(
        "drops_unfinished",
        "finished",
        "Hypotheses that have not reached EOS after `max_len` rounds are missing or ranked last. "
        "They are part of the result, in the same ranking as the others.",
        {RESULT: f"beam = [b for b in beam if b[0][-1] == EOS]; {RESULT}"},
        {RESULT: f"beam = [b for b in beam if b[0][-1] == EOS] or beam; {RESULT}"},
        {RESULT: f"beam.sort(key=lambda b: b[0][-1] != EOS); {RESULT}"},
        {RESULT: f"beam = [b for b in beam if b[0][-1] == EOS] or beam[:1]; {RESULT}"},
        cost=0.25,
    ),
    Mistake(
        "stops_too_soon",
        "finished",
        "The search stops when the best hypothesis, or any one, has ended. Here it stops when all "
        "in the beam have: the others may still finish, and with a `score` they may overtake it.",
        {DONE: "beam[0][0][-1] == EOS"},
        {DONE: DONE.replace("all", "any")},
        cost=0.3,
        variant=True,
    ),
    Mistake(
        "keeps_impossible",
        "vocabulary",
        "Your beam holds hypotheses with log-probability -inf. They are impossible: leave them "
        "out, even if fewer than k remain.",
        {POSSIBLE: "True"},
        cost=0.2,
    ),
    Mistake(
        "drops_unlikely",
        "vocabulary",
        "A token that is very unlikely but possible is left out. Only -inf means impossible. One "
        "way this happens is a cut-off, or a test on the probability itself.",
        {POSSIBLE: "token_logp > -100"},
        {POSSIBLE: "token_logp > -1e9"},
        cost=0.1,
    ),
    Mistake(
        "k_exceeds_vocabulary",
        "vocabulary",
        "Your search raises an error, or keeps too few, when k is larger than the vocabulary or "
        "the number of candidates. The beam then holds what there is, and can still grow to k in "
        "later rounds.",
        {CHILDREN: "zip(*(part.tolist() for part in reversed(log_probs[0].topk(k))))"},
        {ADVANCE: f"{ADVANCE}; k = min(k, log_probs.shape[1])"},
        {PRUNE: f"torch.zeros(len(beam) * log_probs.shape[1]).topk(k); {PRUNE}"},
        {PRUNE: f"{PRUNE}; beam[k - 1]"},
        cost=0.2,
    ),
    Mistake(
        "few_children_per_parent",
        "best_k",
        "Only a fixed number of each hypothesis's best children compete, however large k is. One "
        "parent may fill the whole beam.",
        children("5"),
        children("10"),
        cost=0.2,
    ),
    Mistake(
        "bans_special_tokens",
        "vocabulary",
        "PAD or BOS is never chosen. The search treats them like any token; a model that wants "
        "them banned says -inf.",
        {POSSIBLE: f"{POSSIBLE} and token > BOS"},
        {POSSIBLE: f"{POSSIBLE} and token != 0"},
        {POSSIBLE: f"{POSSIBLE} and token != BOS"},
        cost=0.2,
    ),
    Mistake(
        "score_ignored",
        "score",
        "Your result is in the order of the raw log-probability even when a `score` is given. "
        "`score` decides both what is pruned and the order of the result. One way this happens is "
        "giving all hypotheses the same length.",
        {RANK: "return logp"},
        {RESULT: f"beam.sort(key=lambda entry: -entry[1]); {RESULT}"},
        cost=0.25,
    ),
    Mistake(
        "score_only_at_the_end",
        "score",
        "Hypotheses that `score` favours are lost, as if the raw log-probability had pruned them "
        "first. Many libraries apply a length penalty only late; here `score` ranks all "
        "candidates, in every round.",
        {PRUNE: BY_LOGP, RESULT: RESORT},
        {PRUNE: f"candidates = sorted(candidates, key=lambda c: -c[1])[: 2 * k]; {PRUNE}"},
        cost=0.25,
        variant=True,
    ),
    Mistake(
        "normalises_by_default",
        "finished",
        "Without a `score`, your ranking goes by the mean log-probability, or by GNMT's length "
        "penalty. Here it goes by the raw sum.",
        {"return logp if": "return logp / len(tokens) if"},
        {"return logp if": "return logp / ((5 + len(tokens)) / 6) ** 0.6 if"},
        cost=0.25,
        variant=True,
    ),
    Mistake(
        "returns_the_score",
        "score",
        "The number in your result has been through `score`. `score` only ranks, and a hypothesis "
        "keeps its raw summed log-probability.",
        {RESULT: "return [(entry[0], rank(entry)) for entry in beam]"},
        {
            "logp + token_logp,": "rank(([*tokens, token], logp + token_logp, state)),",
            "key=rank": "key=lambda entry: entry[1]",
        },
        cost=0.2,
    ),
    Mistake(
        "wrong_length_in_score",
        "score",
        "The ranking is the one that `score` gives with another length. The length is the number "
        "of tokens in that hypothesis: the first BOS does not count, and EOS does.",
        {"len(tokens))": "len(tokens) + 1)"},
        {"len(tokens))": "max(1, len(tokens) - (tokens[-1] == EOS)))"},
        {"len(tokens))": "max(1, sum(token != 0 for token in tokens)))"},
        cost=0.2,
    ),
    Mistake(
        "bad_input_accepted",
        "errors",
        "A `k` or a `max_len` below 1 must raise ValueError, each on its own, before any search.",
        {"k < 1 or max_len < 1": "False"},
        {"k < 1 or max_len < 1": "k < 1"},
        {"k < 1 or max_len < 1": "max_len < 1"},
        {"k < 1 or max_len < 1": "k < 1 and max_len < 1 or k == 0 or max_len == 0"},
        {"raise ValueError": "raise AssertionError"},
        cost=0.1,
    ),
    Mistake(
        "changes_arguments",
        "arguments",
        "The state that you were given is different after the call, so the caller cannot search "
        "from it again.",
        {RESULT: f"state[0].copy_(beam[0][2][0].detach()); {RESULT}"},
        cost=0.15,
    ),
]

LATE = "later rounds leave a finished beam as it is, so only time is lost"
EQUIVALENT_MUTANTS = {
    "beam_search: log_probs[0].tolist() -> log_probs[0]": "0-d tensors are allowed as numbers",
    "beam_search: log_probs[0] -> log_probs[-1]": "the batch has one row",
    "beam_search: if all((tokens[-1] == EOS for tokens, _, _ in beam)): -> pass": LATE,
    "beam_search: -1 -> -0 #2": LATE,
    "beam_search: break -> continue": LATE,
}
