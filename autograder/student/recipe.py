"""A digest of all that a function will use when called, so that a cache notices an edit."""

import copyreg
import hashlib
import io
import json
import random
import threading
import uuid
import weakref
from collections import OrderedDict
from collections.abc import Collection, ItemsView, Iterator, KeysView, ValuesView
from contextlib import suppress
from types import (
    CodeType,
    FunctionType,
    MappingProxyType,
    MethodType,
    ModuleType,
    SimpleNamespace,
)
from typing import Any

import torch

# Their repr says all that there is to know.
_PLAIN = (type(None), bool, int, float, complex, str, bytes, range, torch.dtype)
# They are used while training, and hold nothing that decides its result.
_STATELESS = (io.IOBase, type(threading.Lock()), type(threading.RLock()))
# What Python itself keeps in a class.
_BOOKKEEPING = ("_abc_impl", "__annotate__", "__annotate_func__")
# Behind `from random import shuffle`. Its state differs in each session until a lab seeds it.
_SHARED_GENERATOR = getattr(random.shuffle, "__self__", None)


def recipe_digest(make: Any, packages: Collection[str]) -> str:
    """Code is followed within the notebook and these packages, and values wherever they lead."""
    visited: dict[int, tuple[int, object]] = {}

    def is_ours(module: object) -> bool:
        return str(module).partition(".")[0] in ("__main__", *packages)

    def walk(item: Any, names: Collection[str]) -> Iterator[object]:
        if isinstance(item, _PLAIN):
            yield item
        elif isinstance(item, ModuleType | SimpleNamespace):  # only the part that is asked for
            used = [vars(item)[name] for name in names if name in vars(item)]
            if isinstance(item, ModuleType):
                yield item.__name__
                if not is_ours(item.__name__):
                    used = [part for part in used if isinstance(part, _PLAIN)]
            yield from walk(used, [name for name in names if name not in vars(item)])
        elif id(item) in visited:
            yield f"the same as value {visited[id(item)][0]}"
        else:
            visited[id(item)] = len(visited), item
            if isinstance(item, FunctionType):
                names = _names(item.__code__)
            inside = parts(item, names)
            yield type(item).__name__, len(inside)
            for part in inside:
                yield from walk(part, names)

    def parts(item: Any, names: Collection[str]) -> list[Any]:
        if isinstance(item, list | tuple):
            with suppress(TypeError, ValueError):
                return [json.dumps(item)]
            return list(item)
        if isinstance(item, OrderedDict) and all(
            isinstance(key, int) and callable(hook) for key, hook in item.items()
        ):  # torch's hooks, under serial numbers
            return list(item.values())
        if isinstance(item, dict | MappingProxyType):
            return [*item, *item.values(), getattr(item, "default_factory", None)]
        if isinstance(item, set | frozenset):
            return sorted(item, key=repr)
        if isinstance(item, torch.Tensor):
            values = item.detach().cpu().to_dense()
            values = values.to(torch.complex128) if values.is_complex() else values.double()
            return [repr(item.shape), item.dtype, values.numpy().tobytes()]
        if isinstance(item, CodeType):
            return [item.co_code, item.co_names, item.co_consts, item.co_exceptiontable]
        if isinstance(item, MethodType):
            return [item.__func__, item.__self__]
        if isinstance(item, FunctionType | type) and not is_ours(item.__module__):
            return [item.__module__, item.__qualname__, getattr(item, "__wrapped__", None)]
        if isinstance(item, FunctionType):
            held = [item.__globals__[name] for name in names if name in item.__globals__]
            for cell in item.__closure__ or ():
                with suppress(ValueError):
                    held.append(cell.cell_contents)
            return [item.__code__, item.__defaults__, item.__kwdefaults__, *held]
        if isinstance(item, type):
            own = {k: v for k, v in vars(item).items() if k[:2] != "__" or callable(v)}
            return [item.__bases__, {k: v for k, v in own.items() if k not in _BOOKKEEPING}]
        if type(item).__module__.startswith("autograder."):  # the lab itself
            return [getattr(item, "settings", None)]
        return [type(item), *_state(item)]

    digest = hashlib.sha256()
    for part in walk(make, ()):
        data = part if isinstance(part, bytes) else repr(part).encode()
        digest.update(f"{type(part).__name__} {len(data)} ".encode() + data)
    return digest.hexdigest()


def _state(item: Any) -> list[Any]:
    """What any other value holds, as pickle would save it."""
    if isinstance(item, _STATELESS) or item is _SHARED_GENERATOR:
        return []
    if isinstance(item, property):
        return [item.fget, item.fset]
    if isinstance(item, staticmethod | classmethod):
        return [item.__func__]
    if isinstance(item, KeysView | ValuesView | ItemsView):
        return list(item)
    if isinstance(item, weakref.ref):
        return [item()]
    try:
        reduce = copyreg.dispatch_table.get(type(item))
        saved = reduce(item) if reduce else item.__reduce_ex__(4)
        if isinstance(saved, str):  # it is known by name, and may wrap a function of ours
            return [saved, getattr(item, "__module__", None), getattr(item, "__wrapped__", None)]
        return [*saved[:3], *(list(items or ()) for items in saved[3:5])]
    except Exception:  # it cannot be looked into, so it is never taken to be unchanged
        return [uuid.uuid4().hex]


def _names(code: CodeType) -> list[str]:
    inner = [part for part in code.co_consts if isinstance(part, CodeType)]
    return [*code.co_names, *(name for part in inner for name in _names(part))]
