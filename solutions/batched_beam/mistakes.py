from autograder.checks import Mistake

ROWS = "(sources * width + parents).flatten()"
FROZEN = "paths[:, :, -1:] == EOS"
LENGTHS = "(paths != EOS).sum(dim=2, keepdim=True)"
DONE = "(tokens == EOS).all()"

MISTAKES = [
    Mistake(
        "state_does_not_follow",
        "one_source",
        "A hypothesis goes on from another's state. Reorder every state tensor by the parents "
        "that you chose.",
        {ROWS: "(sources * width + torch.arange(parents.shape[1]) % width).flatten()"},
    ),
    Mistake(
        "sources_interleaved",
        "many_sources",
        "Your states are laid out by source as 1, 2, 1, 2, while your beams run 1, 1, 2, 2. "
        "`repeat` gives the first order, and `repeat_interleave` the second.",
        {ROWS: f"{ROWS} if width > 1 else sources.flatten().repeat(parents.shape[1])"},
    ),
    Mistake(
        "offset_missing",
        "many_sources",
        "Every source takes its states from the first source's rows. A parent's place counts "
        "within its own beam: add the source's offset to get the row.",
        {ROWS: "parents.flatten()"},
        {ROWS: f"parents.flatten() if width > 1 else {ROWS}"},
    ),
    Mistake(
        "finished_keep_paying",
        "finished",
        "A finished hypothesis goes on growing or losing probability. It must compete unchanged, "
        "and only once.",
        {FROZEN: "paths[:, :, -1:] < 0"},
        {"0.0, -torch.inf)": "0.0, 0.0)"},
    ),
    Mistake(
        "stops_too_soon",
        "finished",
        "The search stops when one source, or each source's best hypothesis, has finished. Go on "
        "until every hypothesis of every source has.",
        {DONE: "(tokens == EOS).all(1).any()"},
        {DONE: "(tokens[:, 0] == EOS).all()"},
    ),
    Mistake(
        "wrong_length_in_score",
        "score",
        "`score` is unused or gets the wrong length. Each candidate has its own: EOS counts, BOS "
        "does not, and a finished one stops growing.",
        {LENGTHS: "paths.shape[2]"},
        {LENGTHS: f"{LENGTHS} + 1"},
    ),
    Mistake(
        "keeps_impossible",
        "edges",
        "Your result holds hypotheses at -inf. They may fill places in a tensor, but must be "
        "left out of the lists.",
        {"total > -torch.inf": "True"},
    ),
    Mistake(
        "k_exceeds_candidates",
        "edges",
        "topk fails when there are fewer than k candidates, as in the first round of a wide beam.",
        {"min(k, width * size)": "k"},
    ),
    Mistake(
        "too_many_calls",
        "calls",
        "You call `step` more than once in a round. Put the hypotheses of all sources in one "
        "batch.",
        {"logp.shape[1], ": "logp.shape[1] + 0 * len(step(paths[:, :, -1].flatten(), state)), "},
    ),
]

LATE = "later rounds leave finished beams as they are, so only time is lost"
EQUIVALENT_MUTANTS = {
    "batched_beam: state[0] -> state[-1]": "every state tensor has the same rows",
    "batched_beam: if (tokens == EOS).all(): -> pass": LATE,
    "batched_beam: break -> continue": LATE,
    "batched_beam: logp.tolist() -> logp": "0-d tensors are allowed as numbers",
}
