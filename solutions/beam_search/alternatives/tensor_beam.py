"""Advances all live hypotheses in one call, and reorders the state by index."""

import torch

from seq2seq import BOS, EOS, Hypothesis, Score, State, Step


@torch.no_grad()
def beam_search(step: Step, state: State, k: int, max_len: int, score: Score | None = None):  # type: ignore[no-untyped-def]
    if min(k, max_len) <= 0:
        raise ValueError
    paths, sums = torch.full((1, 1), BOS), torch.zeros(1)
    ended: list[Hypothesis] = []
    for _ in range(max_len):
        output, state = step(paths[:, -1], state)
        flat = (sums[:, None] + output).flatten()
        values, places = flat.topk(min(k, int(flat.isfinite().sum())))
        parents, words = places // output.shape[1], places % output.shape[1]
        paths = torch.cat([paths[parents], words[:, None]], dim=1)
        pool = [*zip(paths[:, 1:].tolist(), values, strict=True), *ended]
        keys = [float(score(p, len(t)) if score else p) for t, p in pool]  # type: ignore[arg-type]
        kept = torch.tensor(keys).argsort(descending=True)[:k].tolist()
        ended = [pool[i] for i in kept if pool[i][0][-1] == EOS]  # type: ignore[misc]
        live = [i for i in kept if pool[i][0][-1] != EOS]
        if not live:
            break
        paths, sums = paths[live], values[live]
        state = tuple(part.index_select(0, parents[live]) for part in state)
    return [list(pool[i]) for i in kept]
