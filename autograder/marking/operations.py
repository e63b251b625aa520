"""What a piece of code does, counted in one spelling: `a @ b` and `a.matmul(b)` are the same."""

import ast
from collections import Counter
from collections.abc import Iterable, Iterator

_SPELLINGS = {
    "add": "Add add_ append extend",
    "sub": "Sub sub_ subtract",
    "mul": "Mult mul_ multiply",
    "div": "Div div_ divide true_divide",
    "matmul": "MatMult bmm mm dot einsum",
    "pow": "Pow square sqrt rsqrt",
    "neg": "USub",
    "not": "Not Invert logical_not",
    "and": "And BitAnd logical_and",
    "or": "Or BitOr logical_or",
    "eq": "Eq Is",
    "ne": "NotEq IsNot",
    "lt": "Lt Gt gt",
    "le": "LtE GtE ge",
    "transpose": "T mT t permute swapaxes",
    "where": "masked_fill masked_fill_",
    "clamp": "clamp_min clamp_max clip",
    "max": "amax maximum",
    "min": "amin minimum",
    "cat": "concat concatenate",
    "split": "chunk unbind",
    "loop": "For While comprehension",
    "if": "If IfExp",
}
_USUAL_NAME = {other: name for name, others in _SPELLINGS.items() for other in others.split()}
# These pass a value on, make an empty one, or ask for a size. They are no step of a method.
_PLUMBING = """
    __init__ super print isinstance range enumerate zip len size dim numel list tuple dict int float
    bool long double tensor as_tensor Tensor to type_as contiguous clone copy deepcopy item tolist
    zeros ones empty full zeros_like ones_like
    empty_like full_like new_zeros new_ones new_empty new_full NotImplementedError
""".split()  # noqa: SIM905
# Nor are these, since right answers differ so much in them.
_RESHAPING = ("view", "reshape", "squeeze", "unsqueeze", "expand", "expand_as")
_COUNTED = (
    ast.operator, ast.boolop, ast.cmpop, ast.For, ast.While, ast.comprehension, ast.If, ast.IfExp,
    ast.Break, ast.Raise,
)  # fmt: skip


def operations(nodes: Iterable[ast.AST]) -> Counter[str]:
    """The calls, operators, loops and branches in these nodes."""
    names = (name for node in nodes for name in _names(node) if name not in _PLUMBING)
    return Counter(_USUAL_NAME.get(name, name) for name in names if name not in _RESHAPING)


def reshapes(node: ast.AST) -> int:
    return sum(name in _RESHAPING for name in _names(node))


def _names(root: ast.AST) -> Iterator[str]:
    for node in ast.walk(root):
        if isinstance(node, _COUNTED):
            yield type(node).__name__
        elif isinstance(node, ast.Call):
            yield getattr(node.func, "attr", "") or getattr(node.func, "id", "call")
        elif isinstance(node, ast.UnaryOp) and not isinstance(node.operand, ast.Constant):
            yield type(node.op).__name__
        elif isinstance(node, ast.Attribute) and node.attr in ("T", "mT"):
            yield node.attr
        elif isinstance(node, ast.Slice) and (node.lower or node.upper or node.step):
            yield "slice"
