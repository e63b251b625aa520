"""A digest of all that a function will use when called, so that a cache notices an edit."""

import hashlib
import json
from collections.abc import Collection, Iterator
from contextlib import suppress
from types import CodeType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any

import torch

_PLAIN = (type(None), bool, int, float, str, bytes, range, torch.dtype)


def recipe_digest(make: Any, packages: Collection[str]) -> str:
    """Code is followed within the notebook and these packages, and values wherever they lead."""
    visited: dict[int, object] = {}

    def is_ours(thing: Any) -> bool:
        return str(getattr(thing, "__module__", "")).partition(".")[0] in ("__main__", *packages)

    def walk(item: Any, names: Collection[str]) -> Iterator[object]:
        if isinstance(item, _PLAIN):
            yield item
        elif isinstance(item, ModuleType | SimpleNamespace):  # only the part that is asked for
            used = [vars(item)[name] for name in names if name in vars(item)]
            yield from walk(
                [part for part in used if isinstance(part, _PLAIN) or is_ours(part)], ()
            )
        elif id(item) not in visited:
            visited[id(item)] = item
            yield type(item).__name__
            if isinstance(item, FunctionType):
                names = _names(item.__code__)
            for part in parts(item, names):
                yield from walk(part, names)

    def parts(item: Any, names: Collection[str]) -> list[Any]:
        if isinstance(item, list | tuple):
            with suppress(TypeError, ValueError):
                return [json.dumps(item)]
            return list(item)
        if isinstance(item, dict):  # a hook's key is a serial number
            return [*(key for key in item if not isinstance(key, int)), *item.values()]
        if isinstance(item, set | frozenset):
            return sorted(map(repr, item))
        if isinstance(item, torch.Tensor):
            return [repr(item.shape), item.detach().cpu().double().numpy().tobytes()]
        if isinstance(item, CodeType):
            return [item.co_code, item.co_names, item.co_consts]
        if isinstance(item, MethodType):
            return [item.__func__, item.__self__]
        if isinstance(item, FunctionType | type) and not is_ours(item):
            return [item.__qualname__]
        if isinstance(item, FunctionType):
            held = [item.__globals__[name] for name in names if name in item.__globals__]
            for cell in item.__closure__ or ():
                with suppress(ValueError):
                    held.append(cell.cell_contents)
            return [item.__code__, item.__defaults__, item.__kwdefaults__, *held]
        if isinstance(item, type):
            own = {k: v for k, v in vars(item).items() if k[:2] != "__" or callable(v)}
            return [item.__bases__, own]
        if type(item).__module__.startswith("autograder."):  # the lab itself
            return [getattr(item, "settings", None)]
        return [type(item), getattr(item, "__dict__", None)]

    digest = hashlib.sha256()
    for part in walk(make, ()):
        digest.update(part if isinstance(part, bytes) else repr(part).encode())
    return digest.hexdigest()


def _names(code: CodeType) -> list[str]:
    inner = [part for part in code.co_consts if isinstance(part, CodeType)]
    return [*code.co_names, *(name for part in inner for name in _names(part))]
