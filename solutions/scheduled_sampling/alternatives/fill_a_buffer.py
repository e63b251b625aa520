"""Writes into a copy of the inputs and into a result made beforehand."""

from torch import Tensor

from seq2seq import State, Step


def linear_epsilon(epoch: int, epochs: int) -> float:
    value = 1.0
    for _ in range(1, epoch):
        value -= 1 / (epochs - 1)
    return value


def scheduled_unroll(step: Step, state: State, inputs: Tensor, eps: float, coins: Tensor) -> Tensor:
    latest, state = step(inputs[:, 0], state)
    result = latest.new_empty(*inputs.shape, latest.shape[-1])
    result[:, 0] = latest
    for position in range(1, inputs.shape[1]):
        column, free = inputs[:, position].clone(), coins[:, position].ge(eps)
        column[free] = latest[free].max(-1).indices
        latest, state = step(column, state)
        result[:, position] = latest
    return result
