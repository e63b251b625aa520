"""One call of a function, with what went in, what each line assigned, and what came out."""

import ast
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from torch import Tensor, nn

from autograder.answers.syntax import functions_in
from autograder.cases.case import Case, Observation
from autograder.cases.source import as_source
from autograder.cases.values import Plain, TooLarge, encode, kind_of, opaque_in, parts_of
from autograder.repair.edits import changed, fill
from autograder.repair.tracing import Tracer

# More than someone with a pencil will trace.
MAX_CHARACTERS = 110
MAX_NUMBERS = 20
_ONE_LINE = -(10**9)


@dataclass
class Call:
    seen: Observation = field(default_factory=lambda: Observation(""))
    # By name, in words. Those in `opaque`, such as a model, have a behaviour that is not shown.
    inputs: dict[str, str] = field(default_factory=dict)
    opaque: set[str] = field(default_factory=set)
    is_shown_whole: bool = True
    sizes: set[int] = field(default_factory=set)
    # By line: the first value that it assigned, and how often it ran.
    assigned: dict[int, Plain] = field(default_factory=dict)
    counts: dict[int, int] = field(default_factory=dict)
    returned: list[Plain] = field(default_factory=list)

    @property
    def words(self) -> str:
        return "; ".join(f"`{name}` {text}" for name, text in self.inputs.items())


def noting_version(module: ast.Module, name: str) -> ast.Module:
    """The module, with a function that reports its inputs and each value that it assigns."""
    function = functions_in(module)[name]
    body = [ast.Expr(fill("_enter_(locals(), globals())")), *_noting(function.body)]
    watched = changed(function, body=[ast.copy_location(body[0], function), *body[1:]])
    return _with_function(module, function, watched)


def watch(
    tracer: Tracer, noting: ast.Module, case: Case, limit: int, described: ast.FunctionDef | None
) -> Call:
    """Only the first call is recorded, and its inputs only if `described` is its function."""
    call, depth = Call(), 0

    def enter(variables: dict[str, Any], constants: dict[str, Any]) -> None:
        nonlocal depth
        if (depth := depth + 1) == 1 and described:
            _describe_inputs(call, described, variables, constants)

    def note(line: int, value: Any) -> Any:
        if depth == 1:
            call.counts[line] = call.counts.get(line, 0) + 1
            with suppress(TooLarge):
                if not line:
                    call.returned.append(encode(value))
                elif line not in call.assigned:
                    call.assigned[line] = encode(value)
        return value

    if loaded := tracer.load(noting, cache_code=True):
        vars(loaded.module).update(_enter_=enter, _note_=note)
        call.seen = tracer.run(loaded, case, limit).seen
    return call


def _with_function(holder: Any, old: ast.FunctionDef, new: ast.FunctionDef) -> Any:
    """`holder` is the module, or the class that has the function as a method."""
    if isinstance(holder, ast.Module | ast.ClassDef):
        return changed(holder, body=[_with_function(node, old, new) for node in holder.body])
    return ast.fix_missing_locations(new) if holder is old else holder


def with_other_floats(case: Case) -> Case:
    """A quiz shows only the shapes of float tensors, so no key may depend on their numbers."""

    def other(data: Plain) -> Plain:
        if isinstance(data, list):
            return [other(part) for part in data]
        if not isinstance(data, dict):
            return data
        if "float" in str(data.get("dtype")):
            return data | {"tensor": [0.7 * x for x in (*data["tensor"][1:], *data["tensor"][:1])]}
        return {key: other(part) for key, part in data.items()}

    return replace(case, args=other(case.args))


def written(value: Plain) -> str:
    return as_source(value, 3, _ONE_LINE).replace("torch.", "")


def in_outline(value: Plain) -> str:
    """Tensors by their shapes alone."""
    if kind_of(value) == "tensor":
        return f"tensor of shape {tuple(value['shape'])}"
    if kind_of(value) in ("tuple", "list") and len(parts_of(value)) <= 3:
        inner = ", ".join(map(in_outline, parts_of(value)))
        comma = "," * (len(parts_of(value)) == 1)
        return f"({inner}{comma})" if kind_of(value) == "tuple" else f"[{inner}]"
    if opaque_in(value):
        return "an object"
    text = written(value)
    return text if len(text) <= MAX_CHARACTERS else f"a long {kind_of(value)}"


def has_floats(value: Plain) -> bool:
    if isinstance(value, dict):
        return any(map(has_floats, value.values()))
    return any(map(has_floats, value)) if isinstance(value, list) else isinstance(value, float)


def _noting(block: list[Any]) -> list[Any]:
    """Line 0 stands for the result. A function inside this one is left alone."""
    noted = []
    for node in block:
        if isinstance(node, ast.Assign | ast.AnnAssign | ast.Return) and node.value:
            line = ast.Constant(0 if isinstance(node, ast.Return) else node.lineno)
            node = changed(node, value=fill("_note_(line, _)", line=line, _=node.value))
        elif not isinstance(node, ast.FunctionDef | ast.ClassDef):
            blocks = {k: _noting(getattr(node, k)) for k in ("body", "orelse") if hasattr(node, k)}
            node = changed(node, **blocks)
        noted.append(node)
    return noted


def _describe_inputs(
    call: Call, function: ast.FunctionDef, variables: dict[str, Any], constants: dict[str, Any]
) -> None:
    names = [argument.arg for argument in ast.walk(function.args) if isinstance(argument, ast.arg)]
    values = {name: variables[name] for name in names if name != "self"}
    for node in ast.walk(function):
        is_own = isinstance(node, ast.Attribute) and getattr(node.value, "id", "") == "self"
        if is_own and isinstance(node, ast.Attribute) and hasattr(variables.get("self"), node.attr):
            values[f"self.{node.attr}"] = getattr(variables["self"], node.attr)
        if isinstance(node, ast.Name) and type(constants.get(node.id)) in (int, float):
            values.setdefault(node.id, constants[node.id])
    for name, value in values.items():
        if text := _in_words(call, value):
            call.inputs[name] = text
        else:
            call.opaque.add(name)
            call.is_shown_whole = False


def _in_words(call: Call, value: Any) -> str:
    """Empty for a value that cannot be described."""
    if isinstance(value, nn.Module):
        call.is_shown_whole = False
        is_plain = type(value).__module__.startswith("torch.") and not any(value.children())
        return f"is `{value!r}`".replace(", bias=True", "") if is_plain else ""
    try:
        data = encode(value)
    except TooLarge:
        return ""
    if opaque_in(data):
        return ""
    tensors = [v for v in (value if isinstance(value, tuple) else [value]) if isinstance(v, Tensor)]
    call.sizes.update(size for tensor in tensors for size in tensor.shape)
    text, exact = written(data), as_source(data, None, _ONE_LINE).replace("torch.", "")
    is_small = all(t.numel() <= MAX_NUMBERS and not t.is_floating_point() for t in tensors)
    if is_small and text == exact and len(text) <= MAX_CHARACTERS:
        return f"is `{text}`"
    call.is_shown_whole = False
    if isinstance(value, Tensor):
        return f"has shape {tuple(value.shape)}"
    if tensors:
        return f"is {in_outline(data)}"
    return f"is about {text}" if isinstance(value, float) else ""
