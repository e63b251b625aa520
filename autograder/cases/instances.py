"""Making an instance of an answer's class, with known weights."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from torch import Tensor, nn

from autograder.errors import RuleBroken


@dataclass(frozen=True)
class Blueprint:
    """The constructor's arguments, and weights under the reference's names for them."""

    args: list[Any]
    weights: dict[str, Tensor]
    # None unless the case names a mode.
    training: bool | None = None

    def build(self, cls: Any, sampled: bool = False) -> tuple[Any, dict[str, Tensor]]:
        """The instance, and its parameters under those names.

        Only the first part of a name is fixed. Within that attribute, parameters go by their order,
        so an `nn.LSTMCell` may stand for an `nn.LSTM`. A call that is `sampled` is there for its
        randomness, which eval mode would turn off.
        """
        model, found = cls(*self.args), dict[str, Tensor]()
        for attribute, group in groupby(self.weights, lambda name: name.partition(".")[0]):
            names, held = list(group), getattr(model, attribute, None)
            if not isinstance(held, nn.Module | nn.Parameter):
                raise RuleBroken(f"needs a layer or an nn.Parameter as `self.{attribute}`")
            own = (
                dict(held.named_parameters(attribute))
                if isinstance(held, nn.Module)
                else {attribute: held}
            )
            parameters = [own[n] for n in names] if own.keys() == {*names} else list(own.values())
            wanted = [tuple(self.weights[name].shape) for name in names]
            if (shapes := [tuple(parameter.shape) for parameter in parameters]) != wanted:
                raise RuleBroken(f"needs the shapes {wanted} in `self.{attribute}`, not {shapes}")
            found |= dict(zip(names, parameters, strict=True))
        for name, parameter in found.items():
            parameter.data.copy_(self.weights[name])
        if isinstance(model, nn.Module):
            nn.Module.train(model, sampled if self.training is None else self.training)
        return model, found


def needs_training(model: Any) -> bool:
    """Batch norm does next to nothing in eval mode, as its running statistics are still 0 and 1."""
    layers = list(model.modules()) if isinstance(model, nn.Module) else []
    if any("Dropout" in type(layer).__name__ and getattr(layer, "p", 1) for layer in layers):
        return False
    with_buffers = (layer for layer in layers if list(layer.buffers(recurse=False)))
    names = (inspect.unwrap(layer.forward).__code__.co_names for layer in with_buffers)
    return any("training" in used and "dropout" not in used for used in names)


def caller_of(method: str) -> Callable[..., Any]:
    """For `__init__`, the instance has been made already, and its parameters are counted."""

    def call(model: Any, *args: Any) -> Any:
        if method == "__init__":
            count = sum(part.numel() for part in model.parameters() if part.requires_grad)
            return {"the number of trainable parameters": count}
        return getattr(model, method)(*args)

    return call
