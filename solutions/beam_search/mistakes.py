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


def set_aside(width: str) -> dict[str, str]:
    """Finished hypotheses move to a list of their own, and rejoin the others at the end."""
    return {
        ROUNDS: f"done = []\n    {ROUNDS}",
        PRUNE: f"beam = sorted(candidates, key=rank, reverse=True)[:{width}]; "
        "done += [b for b in beam if b[0][-1] == EOS]; beam = [b for b in beam if b[0][-1] != EOS]",
        RESULT: f"beam = sorted(done + beam, key=rank, reverse=True)[:k]; {RESULT}",
    }


MISTAKES = [
    Mistake(
        "state_does_not_follow",
        "state",
        "A hypothesis goes on from another hypothesis's state. When pruning reorders the beam, "
        "every tensor of the state must move with it: each child gets its own parent's state.",
        states_by_slot("m"),
        states_by_slot("(s[0], *m[1:])"),
        states_by_slot("made[0]"),
        states_by_slot("made[-1]"),
        {ADVANCE: "log_probs, state = step(torch.tensor([last]), state); next_state = state"},
    ),
    Mistake(
        "state_not_advanced",
        "state",
        "Every round starts from the first state, so the decoder forgets the prefix. A child "
        "needs the state that `step` returned for its parent.",
        {"token_logp, next_state)": "token_logp, own_state)"},
    ),
    Mistake(
        "extends_past_eos",
        "finished",
        "Hypotheses keep growing after EOS. One that ends in EOS is finished: it goes into the "
        "next round as it is.",
        {"if last == EOS:": "if False:"},
    ),
    Mistake(
        "forgets_finished",
        "finished",
        "A finished hypothesis vanishes in the next round. It has no children, so you must put "
        "it among the candidates yourself.",
        {CARRY: "pass"},
    ),
    Mistake(
        "finished_set_aside",
        "score",
        "You move finished hypotheses to a list of their own. Some libraries do, but here they "
        "stay in the beam: they take up one of the k places, and a better one can push them out.",
        set_aside("k"),
        set_aside("k - len(done)"),
    ),
    Mistake(
        "last_token_only",
        "best_k",
        "You rank by the last token's log-probability alone. A hypothesis is as likely as all "
        "its tokens together: add the new token's log-probability to its parent's sum.",
        {"logp + token_logp": "token_logp"},
        {
            "candidates = []": "candidates, gain = [], {}",
            POSSIBLE: "gain.setdefault((*tokens, token), token_logp) > -math.inf",
            PRUNE: "beam = sorted(candidates, key=lambda c: -gain.get(tuple(c[0]), c[1]))[:k]",
            RESULT: RESORT,
        },
    ),
    Mistake(
        "one_child_per_parent",
        "best_k",
        "After the first round, each hypothesis keeps only its best child, which is k greedy "
        "searches side by side. All children compete together, and one parent may fill the beam.",
        {CHILDREN: f"sorted({CHILDREN}, key=lambda c: -c[1])[: 1 if tokens else k]"},
    ),
    Mistake(
        "starts_with_copies",
        "best_k",
        "The beam fills with copies of one hypothesis, because it starts with k identical "
        "entries. Start with one.",
        {"[([], 0.0, state)]": "[([], 0.0, state)] * k"},
    ),
    Mistake(
        "keeps_the_worst",
        "best_k",
        "The order is upside down. Log-probabilities are negative, and higher is better.",
        {", reverse=True": ""},
        {RESULT: f"beam.reverse(); {RESULT}"},
    ),
    Mistake(
        "returns_only_the_best",
        "best_k",
        "You return one hypothesis. The result is the whole last beam.",
        {RESULT: f"{RESULT}[:1]"},
    ),
    Mistake(
        "wrong_number_of_rounds",
        "width_one",
        "You run one round too few or too many. `max_len` counts rounds, so the longest "
        "hypothesis has `max_len` tokens, with EOS counted and BOS not.",
        {ROUNDS: "for _ in range(max_len - 1):"},
        {ROUNDS: "for _ in range(max_len + 1):"},
    ),
    Mistake(
        "bos_in_result",
        "width_one",
        "Your token lists start with BOS. It is fed to the decoder, but is not part of the output.",
        {"return [(tokens, logp)": "return [([BOS, *tokens], logp)"},
    ),
    Mistake(
        "eos_stripped",
        "finished",
        "You take EOS off the finished hypotheses. Keep it: it shows which ones finished.",
        {"return [(tokens, logp)": "return [([t for t in tokens if t != EOS], logp)"},
    ),
    Mistake(
        "eos_added",
        "width_one",
        "You add EOS to hypotheses that ran out of rounds. Return them unfinished, as they are.",
        {"return [(tokens, logp)": "return [(tokens + [EOS] * (tokens[-1] != EOS), logp)"},
    ),
    Mistake(
        "drops_unfinished",
        "finished",
        "Hypotheses that have not reached EOS after `max_len` rounds are missing or ranked "
        "last. They are part of the result, in the same ranking as the others.",
        {RESULT: f"beam = [b for b in beam if b[0][-1] == EOS]; {RESULT}"},
        {RESULT: f"beam = [b for b in beam if b[0][-1] == EOS] or beam; {RESULT}"},
        {RESULT: f"beam.sort(key=lambda b: b[0][-1] != EOS); {RESULT}"},
    ),
    Mistake(
        "stops_too_soon",
        "finished",
        "You stop when the best hypothesis, or any one, has ended. The others may still finish, "
        "and with a `score` they may overtake it. Stop when all in the beam have ended.",
        {DONE: "beam[0][0][-1] == EOS"},
        {DONE: DONE.replace("all", "any")},
    ),
    Mistake(
        "keeps_impossible",
        "vocabulary",
        "Your beam holds hypotheses with log-probability -inf. They are impossible: leave them "
        "out, even if fewer than k remain.",
        {POSSIBLE: "True"},
    ),
    Mistake(
        "drops_unlikely",
        "vocabulary",
        "You drop a token that is very unlikely but possible. Only -inf means impossible; a "
        "cut-off, or a test on exp(), loses more than that.",
        {POSSIBLE: "token_logp > -100"},
        {POSSIBLE: "token_logp > -1e9"},
    ),
    Mistake(
        "k_exceeds_vocabulary",
        "vocabulary",
        "Your search breaks when k is larger than the vocabulary. topk(k) needs at least k "
        "entries, and the beam can still grow to k in later rounds.",
        {CHILDREN: "zip(*(part.tolist() for part in reversed(log_probs[0].topk(k))))"},
        {ADVANCE: f"{ADVANCE}; k = min(k, log_probs.shape[1])"},
    ),
    Mistake(
        "bans_special_tokens",
        "vocabulary",
        "You never let PAD or BOS be chosen. The search treats them like any token; a model "
        "that wants them banned says -inf.",
        {POSSIBLE: f"{POSSIBLE} and token > BOS"},
        {POSSIBLE: f"{POSSIBLE} and token != 0"},
        {POSSIBLE: f"{POSSIBLE} and token != BOS"},
    ),
    Mistake(
        "score_ignored",
        "score",
        "Your ranking, or at least its last sort, goes by the raw log-probability even when a "
        "`score` is given. Use `score` both to prune and to order the result, and give it each "
        "hypothesis's own length: with the round number for all, it changes nothing.",
        {RANK: "return logp"},
        {RESULT: f"beam.sort(key=lambda entry: -entry[1]); {RESULT}"},
    ),
    Mistake(
        "score_only_at_the_end",
        "score",
        "You prune by the raw log-probability before `score` has its say. By then the "
        "hypotheses that it favours may be gone. Rank all candidates by it, in every round.",
        {PRUNE: BY_LOGP, RESULT: RESORT},
        {PRUNE: f"candidates = sorted(candidates, key=lambda c: -c[1])[: 2 * k]; {PRUNE}"},
    ),
    Mistake(
        "returns_the_score",
        "score",
        "The number in your result has been through `score`. Use `score` only to rank, and keep "
        "the raw summed log-probability in the hypothesis.",
        {RESULT: "return [(entry[0], rank(entry)) for entry in beam]"},
    ),
    Mistake(
        "wrong_length_in_score",
        "score",
        "`score` gets the wrong length. Give the number of tokens in that hypothesis: BOS does "
        "not count, and EOS does.",
        {"len(tokens))": "len(tokens) + 1)"},
        {"len(tokens))": "max(1, len(tokens) - (tokens[-1] == EOS)))"},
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
    ),
    Mistake(
        "changes_arguments",
        "arguments",
        "You write into the state that you were given, so the caller cannot search from it again.",
        {RESULT: f"state[0].copy_(beam[0][2][0].detach()); {RESULT}"},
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
