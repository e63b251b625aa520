"""Beam search for many sources at once. README.md has the rules."""

import torch

from seq2seq import BOS, EOS, Hypothesis, Score, State, Step


def batched_beam(
    step: Step, state: State, k: int, max_len: int, score: Score | None = None
) -> list[list[Hypothesis]]:
    """For each source, what `beam_search` returns, with one call of `step` in each round.

    state:   a tuple of tensors, each with one row for each source
    score:   as in `beam_search`; it also works on tensors, element by element
    returns: B beams, each up to k hypotheses (tokens, raw summed log-probability), best first
    ids:     EOS = 2
    """
    ### BEGIN SOLUTION
    if k < 1 or max_len < 1:
        raise ValueError("k and max_len must be at least 1")
    sources = torch.arange(len(state[0]))[:, None]
    # Everything is (source, place in the beam, ...). The state's rows are those two, flattened.
    paths = torch.tensor([[[BOS]]] * len(sources))
    logp = torch.zeros(paths.shape[:2])
    for _ in range(max_len):
        log_probs, state = step(paths[:, :, -1].flatten(), state)
        width, size = logp.shape[1], log_probs.shape[1]
        # A finished hypothesis has one child, EOS again at no cost, and so stays as it is.
        only_eos = torch.where(torch.arange(size) == EOS, 0.0, -torch.inf)
        growth = torch.where(paths[:, :, -1:] == EOS, only_eos, log_probs.view(-1, width, size))
        totals = logp[:, :, None] + growth
        lengths = (paths != EOS).sum(dim=2, keepdim=True)  # BOS stands in for the last token
        ranks = totals if score is None else score(totals, lengths)  # type: ignore[arg-type]
        best = ranks.flatten(1).topk(min(k, width * size)).indices  # type: ignore[union-attr]
        parents, tokens = best // size, best % size
        logp = totals[sources, parents, tokens]
        paths = torch.cat([paths[sources, parents], tokens[:, :, None]], dim=2)
        state = tuple(part[(sources * width + parents).flatten()] for part in state)
        if (tokens == EOS).all():
            break
    return list(map(hypotheses, paths[:, :, 1:].tolist(), logp.tolist()))
    ### END SOLUTION


### BEGIN SOLUTION
def hypotheses(paths: list[list[int]], totals: list[float]) -> list[Hypothesis]:
    """One source's beam, without its empty places and its repeats of EOS."""
    outputs = [path[: path.index(EOS) + 1] if EOS in path else path for path in paths]
    return [(outputs[place], total) for place, total in enumerate(totals) if total > -torch.inf]


### END SOLUTION
