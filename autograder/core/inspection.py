"""What a case can watch besides the result: gradients, and changes to the arguments."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from autograder.core.errors import RuleBroken
from autograder.core.values import Plain, encode

Function = Callable[..., Any]


def call_watching(function: Function, args: Sequence[Any], names: Sequence[str], watch: str) -> Any:
    if watch == "gradients":
        return _with_gradients(function, args, names)
    if watch == "arguments":
        return _leaving_arguments(function, args, names)
    return function(*args)


def _leaving_arguments(function: Function, args: Sequence[Any], names: Sequence[str]) -> Any:
    before = [_snapshot(argument) for argument in args]

    def require_unchanged() -> None:
        for name, argument, was in zip(names, args, before, strict=False):
            if _snapshot(argument) != was:
                raise RuleBroken(f"changed its argument `{name}`")

    try:
        result = function(*args)
    except (RuntimeError, LookupError, TypeError, AttributeError, NameError, ArithmeticError):
        require_unchanged()  # so that a crash is evidence that they were left alone
        raise
    require_unchanged()
    return result


def _snapshot(value: Any) -> Plain:
    if isinstance(value, nn.Module):
        trainable = [parameter.requires_grad for parameter in value.parameters()]
        return encode([dict(value.state_dict()), trainable, value.training])
    return encode(value)


def _with_gradients(function: Function, args: Sequence[Any], names: Sequence[str]) -> Any:
    inputs = {
        name: tensor.requires_grad_()
        for label, argument in zip(names, args, strict=False)
        for name, tensor in _float_tensors(argument, label)
    }
    result = function(*args)
    loss = torch.zeros(())
    for position, (_, output) in enumerate(_float_tensors(result, "")):
        # Uneven weights, so that errors in the gradient cannot cancel.
        weights = torch.cos(torch.arange(output.numel()) + position + 0.5).reshape(output.shape)
        loss = loss + (torch.where(output.isfinite(), output, 0.0) * weights).sum()
    gradients: Sequence[Tensor | None] = [None] * len(inputs)
    if loss.requires_grad and inputs:
        gradients = torch.autograd.grad(loss, list(inputs.values()), allow_unused=True)
    return {"result": result} | {
        f"gradient of {name}": torch.zeros_like(tensor) if gradient is None else gradient
        for (name, tensor), gradient in zip(inputs.items(), gradients, strict=True)
    }


def _float_tensors(value: Any, name: str) -> Iterator[tuple[str, Tensor]]:
    if isinstance(value, Tensor) and value.is_floating_point():
        yield name, value
    elif isinstance(value, nn.Module):
        yield from value.named_parameters(prefix=name)
    elif isinstance(value, list | tuple):
        for index, part in enumerate(value):
            yield from _float_tensors(part, f"{name}[{index}]")
