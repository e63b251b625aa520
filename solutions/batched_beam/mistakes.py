from autograder.checks import Mistake

ROWS = "(sources * width + parents).flatten()"
FROZEN = "paths[:, :, -1:] == EOS"
LENGTHS = "(paths != EOS).sum(dim=2, keepdim=True)"
DONE = "(tokens == EOS).all()"
ROUNDS = "for _ in range(max_len):"
REORDER = f"state = tuple(part[{ROWS}] for part in state)"
RESULT = "return list(map(hypotheses, paths[:, :, 1:].tolist(), logp.tolist()))"
CHECK = "k < 1 or max_len < 1"
SAME_PLACE = "(sources * width + torch.arange(parents.shape[1]) % width).flatten()"
ONE_BY_ONE = """
    all_together = batched_beam

    def batched_beam(step, state, *rest):
        rows = [tuple(part[b : b + 1] for part in state) for b in range(len(state[0]))]
        return [all_together(step, row, *rest)[0] for row in rows]
    """


def each_beam(new: str) -> dict[str, str]:
    return {RESULT: f"return [{new} for beam in {RESULT.removeprefix('return ')}]"}


def with_lists(
    beam: str = "ranked[:k]",
    pool: str = "[]",
    children: str = "row",
    order: str = "rank",
    start: str = "1",
    result: str = "pool + beam",
) -> str:
    """The search in lists. In each round, a source's `pool` grows and its `beam` is replaced."""
    return f"""
        def batched_beam(step, state, k, max_len, score=None):
            if k < 1 or max_len < 1:
                raise ValueError
            rank = lambda h: -(score(h[1], len(h[0])) if score else h[1])
            raw = lambda h: -h[1]
            ended = lambda found: [h for h in found if h[0][-1:] == [EOS]]
            going = lambda found: [h for h in found if h[0][-1:] != [EOS]]
            beams = [[([], 0.0, b)] * {start} for b in range(len(state[0]))]
            pools = [[] for _ in beams]
            for _ in range(max_len):
                live = [(b, h) for b, beam in enumerate(beams) for h in going(beam)]
                if not live:
                    break
                last = torch.tensor([[BOS, *h[0]][-1] for _, h in live])
                output, state = step(last, tuple(s[[h[2] for _, h in live]] for s in state))
                found = [ended(beam) for beam in beams]
                for at, ((b, h), values) in enumerate(zip(live, output.tolist())):
                    row = sorted(enumerate(values), key=raw)
                    found[b] += [(h[0] + [v], h[1] + x, at) for v, x in {children} if x > -1e30]
                for b, pool in enumerate(pools):
                    ranked = sorted(found[b], key={order})
                    beams[b], pools[b] = {beam}, pool + {pool}
            lasts = [sorted({result}, key=rank)[:k] for pool, beam in zip(pools, beams)]
            return [[h[:2] for h in last] for last in lasts]
        """


SHRUNK = "ranked[: k - len(pool)]"


MISTAKES = [
    Mistake(
        "state_does_not_follow",
        "one_source",
        "The result is that of a search in which a hypothesis goes on from another's state. Every "
        "tensor of the state must follow the parents that were chosen.",
        {ROWS: SAME_PLACE},
        {REORDER: f"state = (state[0][{ROWS}], *(part[{SAME_PLACE}] for part in state[1:]))"},
        {ROWS: "(sources * width + parents * 0).flatten()"},
        cost=0.35,
    ),
    Mistake(
        "state_not_advanced",
        "one_source",
        "The result is that of a decoder that starts every round from the first state. A child "
        "needs the state that `step` returned for its parent.",
        {"log_probs, state =": "log_probs, _ ="},
        cost=0.35,
    ),
    Mistake(
        "starts_with_copies",
        "one_source",
        "Each beam fills with copies of one hypothesis. One way this happens is that all k places "
        "start with a log-probability of 0; each source starts with one hypothesis.",
        with_lists(start="k"),
        cost=0.4,
    ),
    Mistake(
        "last_token_only",
        "one_source",
        "The numbers are those of each hypothesis's last token alone. A hypothesis has the sum "
        "over all its tokens.",
        {
            "logp[:, :, None] + growth": "logp[:, :, None]"
            ".where(paths[:, :, -1:] == EOS, 0.0) + growth"
        },
        cost=0.4,
    ),
    Mistake(
        "tokens_do_not_follow",
        "one_source",
        "The numbers are right, but a hypothesis's earlier tokens are another's. When the beam is "
        "reordered, each child takes its own parent's tokens along.",
        {"paths[sources, parents]": "paths[sources, torch.arange(parents.shape[1]) % width]"},
        cost=0.3,
    ),
    Mistake(
        "one_child_per_parent",
        "one_source",
        "After the first round, each hypothesis keeps only its best child. All the children of "
        "one source compete together, and one parent may fill the beam.",
        with_lists(children="row[: 1 if h[0] else k]"),
        cost=0.45,
    ),
    Mistake(
        "one_round_short",
        "one_source",
        "The result is the beam of one round too few. The longest hypothesis has `max_len` "
        "tokens, with EOS counted and BOS not.",
        {ROUNDS: "for _ in range(max_len - 1):"},
        cost=0.25,
    ),
    Mistake(
        "returns_only_the_best",
        "one_source",
        "Only each source's best hypothesis comes back. The result holds its whole last beam.",
        each_beam("beam[:1]"),
        each_beam("beam[0]"),
        cost=0.25,
    ),
    Mistake(
        "sources_interleaved",
        "many_sources",
        "Sources get each other's states, as if the states were laid out by source as 1, 2, 1, 2 "
        "while the beams run 1, 1, 2, 2. Both must have the same layout.",
        {ROWS: f"{ROWS} if width > 1 else sources.flatten().repeat(parents.shape[1])"},
        {
            ROUNDS: f"state = tuple(s[sources[:, 0] * k % len(sources)] for s in state)"
            f"\n    {ROUNDS}"
        },
        cost=0.25,
    ),
    Mistake(
        "offset_missing",
        "many_sources",
        "The first source is right, but the others go on from its states. A parent's place counts "
        "within its own beam, which is not its row in the whole batch.",
        {ROWS: "parents.flatten()"},
        {ROWS: f"parents.flatten() if width > 1 else {ROWS}"},
        cost=0.25,
    ),
    Mistake(
        "finished_keep_paying",
        "finished",
        "A finished hypothesis goes on growing or losing probability. It must compete unchanged, "
        "and only once.",
        {FROZEN: "paths[:, :, -1:] < 0"},
        {"0.0, -torch.inf)": "0.0, 0.0)"},
        {"0.0, -torch.inf)": "log_probs.view(-1, width, size), -torch.inf)"},
        cost=0.35,
    ),
    Mistake(
        "forgets_finished",
        "finished",
        "A finished hypothesis vanishes in the next round. It has no children, but is itself one "
        "of that round's candidates.",
        {"0.0, -torch.inf)": "-torch.inf, -torch.inf)"},
        cost=0.35,
    ),
    Mistake(
        "finished_set_aside",
        "score",
        "The result is that of a search that keeps a pool of finished hypotheses beside up to k "
        "growing ones. Here they stay in the beam: each takes up one of the k places, and a "
        "better one can push it out for good.",
        with_lists("going(ranked[:k])", "ended(ranked[:k])"),
        with_lists("going(ranked)[:k]", "ended(ranked[:k])"),
        with_lists("going(ranked)[:k]", "ended(ranked)"),
        with_lists("going(ranked)[:k]", "ended(ranked[:k])", order="raw"),
        cost=0.3,
        variant=True,
    ),
    Mistake(
        "shrinking_beam",
        "score",
        "The result is that of a beam that narrows by one whenever a hypothesis finishes, which "
        "keeps its place for good. Here a finished hypothesis competes again in every round, and "
        "a better one can push it out.",
        with_lists(f"going({SHRUNK})", f"ended({SHRUNK})"),
        with_lists(f"going({SHRUNK})", f"ended({SHRUNK})", result="pool or beam"),
        cost=0.3,
        variant=True,
    ),
    Mistake(
        "stops_too_soon",
        "finished",
        "The search stops when one source, one hypothesis, or each source's best has finished. It "
        "goes on until every hypothesis of every source has.",
        {DONE: "(tokens == EOS).all(1).any()"},
        {DONE: "(tokens[:, 0] == EOS).all()"},
        {DONE: "(tokens == EOS).any()"},
        {DONE: "((tokens == EOS) | logp.isinf()).all(1).any()"},
        cost=0.25,
    ),
    Mistake(
        "drops_unfinished",
        "finished",
        "Hypotheses that have not reached EOS after `max_len` rounds are missing. They are part "
        "of the result, in the same ranking as the others.",
        with_lists(result="ended(beam)"),
        with_lists(result="ended(beam) or beam"),
        cost=0.25,
    ),
    Mistake(
        "eos_stripped",
        "finished",
        "Finished hypotheses come back without their EOS. It stays: it shows which ones finished.",
        {"path.index(EOS) + 1": "path.index(EOS)"},
        cost=0.2,
    ),
    Mistake(
        "filler_after_eos",
        "finished",
        "Hypotheses that finished early come back with more EOS or PAD after their EOS. Each list "
        "ends at its first EOS.",
        {"path[: path.index(EOS) + 1]": "path"},
        {"path[: path.index(EOS) + 1]": "(path[: path.index(EOS) + 1] + [0] * 99)[: len(path)]"},
        cost=0.25,
    ),
    Mistake(
        "special_tokens_lost",
        "finished",
        "PAD or BOS never appears in your hypotheses. As in `beam_search`, they are tokens like "
        "any other when the model chooses them.",
        each_beam("[([t for t in tokens if t], total) for tokens, total in beam]"),
        with_lists(children="[c for c in row if c[0] > BOS]"),
        with_lists(children="[c for c in row if c[0]]"),
        cost=0.15,
    ),
    Mistake(
        "wrong_length_in_score",
        "score",
        "The ranking is that of the raw log-probability, or the one that `score` gives with "
        "another length. Each candidate has its own: EOS counts, the first BOS does not, and a "
        "finished one stops growing.",
        {LENGTHS: "paths.shape[2]"},
        {LENGTHS: f"{LENGTHS} + 1"},
        {
            LENGTHS: f"({LENGTHS} - (growth.isfinite() & (torch.arange(size) == EOS)).long())"
            ".clamp(1)"
        },
        {LENGTHS: "(paths[:, :, 1:] > EOS).sum(dim=2, keepdim=True) + 1"},
        cost=0.2,
    ),
    Mistake(
        "score_only_at_the_end",
        "score",
        "Hypotheses that `score` favours are lost, as if the raw log-probability had pruned them "
        "first. Many libraries apply a length penalty only late; here `score` ranks all "
        "candidates, in every round.",
        with_lists(order="raw"),
        cost=0.2,
        variant=True,
    ),
    Mistake(
        "returns_the_score",
        "score",
        "The number in your result has been through `score`. `score` only ranks, and a hypothesis "
        "keeps its raw summed log-probability.",
        each_beam("[(t, score(p, len(t)) if score else p) for t, p in beam]"),
        {"logp = totals[": "logp = ranks["},
        cost=0.2,
    ),
    Mistake(
        "keeps_impossible",
        "edges",
        "Your result holds hypotheses at -inf. They may fill places in a tensor, but must be left "
        "out of the lists.",
        {"total > -torch.inf": "True"},
        cost=0.15,
    ),
    Mistake(
        "drops_unlikely",
        "edges",
        "A hypothesis that is very unlikely but possible is left out. Only -inf means impossible. "
        "One way this happens is a large negative number that stands for an empty place.",
        {"total > -torch.inf": "total > -1e8"},
        cost=0.1,
    ),
    Mistake(
        "k_exceeds_candidates",
        "edges",
        "Your search raises an error, or keeps too few, when k is larger than the vocabulary. The "
        "beam then holds what there is, and can still grow to k in later rounds.",
        {"min(k, width * size)": "k"},
        {"min(k, width * size)": "min(k, size)"},
        cost=0.15,
    ),
    Mistake(
        "bad_input_accepted",
        "edges",
        "A `k` or a `max_len` below 1 must raise ValueError, each on its own, before any search.",
        {CHECK: "False"},
        {CHECK: "k < 1"},
        {"raise ValueError": "raise AssertionError"},
        with_lists().replace(CHECK, "False"),
        cost=0.1,
    ),
    Mistake(
        "too_many_calls",
        "calls",
        "`step` is called more than once in a round. The point of this exercise is that one call "
        "serves the hypotheses of all sources.",
        {"logp.shape[1], ": "logp.shape[1] + 0 * len(step(paths[:, :, -1].flatten(), state)), "},
        ONE_BY_ONE,
        cost=0.55,
    ),
    Mistake(
        "one_call_too_many",
        "calls",
        "`step` is called once more than there are rounds. Each round has one call, and there is "
        "none before the first or after the last.",
        {RESULT: f"step(tokens.flatten(), state); {RESULT}"},
        cost=0.15,
    ),
    Mistake(
        "changes_arguments",
        "arguments",
        "The state that you were given is different after the call, so the caller cannot search "
        "from it again.",
        {ROUNDS: f"first = state[0]\n    {ROUNDS}", RESULT: f"first.data.zero_(); {RESULT}"},
        cost=0.15,
    ),
]

LATE = "later rounds leave finished beams as they are, so only time is lost"
EQUIVALENT_MUTANTS = {
    "batched_beam: state[0] -> state[-1]": "every state tensor has the same rows",
    "batched_beam: if (tokens == EOS).all(): -> pass": LATE,
    "batched_beam: break -> continue": LATE,
    "batched_beam: logp.tolist() -> logp": "0-d tensors are allowed as numbers",
}
