"""The one interface that every decoder in the course has.

A step takes tokens (B,) and a state. It returns log-probabilities (B, V) for the next token,
and the next state. It accepts any batch size and leaves its arguments alone. A log-probability
of -inf means impossible, and every row has at least one possible token.
"""

from collections.abc import Callable

from torch import Tensor

State = tuple[Tensor, ...]  # any number of tensors of any rank, batch first in each
Step = Callable[[Tensor, State], tuple[Tensor, State]]
Hypothesis = tuple[list[int], float]  # tokens without BOS, and their summed log-probability
Score = Callable[[float, int], float]  # (summed log-probability, length) -> higher is better


def check_step_arguments(tokens: Tensor, state: State) -> None:
    """Say what is wrong, where broadcasting would otherwise hide it."""
    if not isinstance(tokens, Tensor) or tokens.ndim != 1 or tokens.is_floating_point():
        found = f"{tokens.dtype} {tuple(tokens.shape)}" if isinstance(tokens, Tensor) else tokens
        raise TypeError(f"a step wants its tokens as an integer tensor of shape (B,), not {found}")
    if not isinstance(state, tuple | list) or not all(isinstance(s, Tensor) for s in state):
        raise TypeError("a step wants its state as a tuple of tensors")
    if any(part.shape[:1] != tokens.shape for part in state):
        shapes = [tuple(part.shape) for part in state]
        raise TypeError(f"a step got {len(tokens)} tokens, but a state with the shapes {shapes}")
