"""What a case can watch besides the result: gradients, and changes to the arguments."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from autograder.cases.values import Plain, encode
from autograder.errors import RuleBroken

Function = Callable[..., Any]


def call_watching(
    function: Function,
    args: Sequence[Any],
    names: Sequence[str],
    watch: str,
    weights: dict[str, Tensor] | None = None,
) -> Any:
    """For a method, `weights` are the parameters of the instance, which is the first argument."""
    if watch == "gradients":
        watched = list(zip(names, args, strict=False))[weights is not None :]
        inputs = {n: t for label, value in watched for n, t in _float_tensors(value, label)}
        for tensor in inputs.values():
            tensor.requires_grad_()
        return _with_gradients(function, args, inputs | (weights or {}))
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


def _with_gradients(function: Function, args: Sequence[Any], inputs: dict[str, Tensor]) -> Any:
    result = function(*args)
    loss = torch.zeros(())
    for position, (_, output) in enumerate(_float_tensors(result, "")):
        # Uneven weights, so that errors in the gradient cannot cancel.
        weights = torch.cos(torch.arange(output.numel()) + position + 0.5).reshape(output.shape)
        loss = loss + (torch.where(output.isfinite(), output, 0.0) * weights).sum()
    live = {name: tensor for name, tensor in inputs.items() if tensor.requires_grad}
    gradients = {}
    if loss.requires_grad and live:
        found = torch.autograd.grad(loss, list(live.values()), allow_unused=True)
        gradients = {name: g for name, g in zip(live, found, strict=True) if g is not None}
    return {"result": result} | {
        f"gradient of {name}": gradients.get(name, torch.zeros_like(tensor))
        for name, tensor in inputs.items()
    }


def _float_tensors(value: Any, name: str) -> Iterator[tuple[str, Tensor]]:
    if isinstance(value, Tensor) and value.is_floating_point():
        yield name, value
    elif isinstance(value, nn.Module):
        yield from value.named_parameters(prefix=name)
    elif isinstance(value, list | tuple):
        for index, part in enumerate(value):
            yield from _float_tensors(part, f"{name}[{index}]")
