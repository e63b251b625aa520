"""Never concatenates: it splits the cell's input weights instead."""

from typing import Any

from torch import Tensor


def context_start(h: Tensor, c: Tensor) -> list[Tensor]:
    return [h, c, h.clone()]


def context_step(embed: Any, cell: Any, output: Any, tokens: Tensor, state: Any) -> Any:
    e = embed(tokens)
    for_token, for_context = cell.weight_ih.T.split([e.shape[1], state[2].shape[1]])
    drive = e @ for_token + state[2] @ for_context + state[0] @ cell.weight_hh.T
    i, f, g, o = (drive + cell.bias_ih + cell.bias_hh).chunk(4, -1)
    memory = f.sigmoid() * state[1] + i.sigmoid() * g.tanh()
    shown = o.sigmoid() * memory.tanh()
    return output(shown) - output(shown).logsumexp(-1, True), [shown, memory, state[2]]
