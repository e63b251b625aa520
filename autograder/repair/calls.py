"""Edits to a call: another function, other arguments, or no call. Their order is at the end."""

import ast
import itertools
from collections.abc import Callable, Iterator

from autograder.marking.evidence import EditKind
from autograder.repair.edits import Option, Options, changed, fill
from autograder.repair.sites import Site, called_name

# The functions in a group are taken for one another.
_CONFUSED = [
    group.split()
    for group in """
        min max, all any, argmin argmax, max argmax amax, sum mean, sum max, sum prod, sum len,
        sum cumsum, cumsum cumprod, exp log, log log2 log10, softmax log_softmax, tanh sigmoid relu,
        zeros ones, new_zeros new_ones, zeros_like ones_like, repeat repeat_interleave expand,
        cat stack, append extend, view reshape, view permute, squeeze unsqueeze, sort argsort,
        tensor stack, tensor cat, Tensor tensor, FloatTensor LongTensor, float long bool, int float,
        item tolist, floor ceil round, keys values items, list tuple set, sorted list, flip roll,
        isinf isfinite isnan, remove pop, update subtract, numel dim, sub add, mul div, eq ne
    """.split(",")  # noqa: SIM905
]
_REDUCING = """
    sum mean max min amax amin argmax argmin logsumexp any all prod norm
""".split()  # noqa: SIM905
_WITH_AXIS = [*_REDUCING, *"softmax log_softmax squeeze cat stack topk sort argsort chunk".split()]  # noqa: SIM905
_SWITCHES = {
    "sorted": ["reverse"], "sort": ["reverse", "descending", "stable"], "topk": ["largest"],
    "argsort": ["descending", "stable"], "pad_sequence": ["batch_first"],
    **{name: ["keepdim"] for name in _REDUCING},
}  # fmt: skip
_CREATING = ("zeros", "ones", "full", "empty", "tensor", "zeros_like", "full_like", "arange")
_DETACHING = ("detach", "item", "numpy", "tolist", "float", "tensor", "deepcopy", "requires_grad_")
_RESHAPING = ("squeeze", "unsqueeze", "view", "reshape", "transpose", "permute", "flatten", "t")
# To confuse one of these with its neighbour is a slip in a call, and no slip in the logic.
_ONLY_ARRANGING = {"view", "cat", "stack", "extend", "Tensor", "long"}


def renamed(call: ast.Call, name: str) -> ast.AST:
    field = "attr" if isinstance(call.func, ast.Attribute) else "id"
    return changed(call, func=changed(call.func, **{field: name}))


def _subject(site: Site) -> ast.expr | None:
    """The `x` of both `x.log()` and `torch.log(x)`."""
    call = site.node
    if isinstance(call.func, ast.Attribute) and site.info(call.func.value).type != "module":
        return call.func.value
    return call.args[0] if call.args and not isinstance(call.args[0], ast.Starred) else None


# Another function


def _confused_function(site: Site) -> Options:
    """`x.sum()` -> `x.mean()`."""
    node, name = site.node, called_name(site.node)
    for other in dict.fromkeys(each for group in _CONFUSED if name in group for each in group):
        if other != name:
            kind = EditKind.CALL if {name, other} & _ONLY_ARRANGING else EditKind.LOGIC
            yield Option(kind, renamed(node, other), f"{name} as {other}", weight=0.8)


def _not_in_place(site: Site) -> Options:
    """`y = x.masked_fill_(mask, 0)` -> `y = x.masked_fill(mask, 0)`."""
    name = called_name(site.node)
    if name.endswith("_") and not isinstance(site.parent, ast.Expr):
        yield Option(EditKind.COPY, renamed(site.node, name[:-1]), "not in place", weight=1)


def _stack_for_tensor(site: Site) -> Options:
    """`torch.tensor(losses)` -> `torch.stack(losses)`, which keeps the gradient."""
    if called_name(site.node) == "tensor" and site.node.args:
        stacked = fill("torch.stack(_)", _=site.node.args[0])
        yield Option(EditKind.GRADIENT, stacked, "stack", weight=1)


def _more_tolerant_function(site: Site) -> Options:
    """`y = x.sort()` -> `y = sorted(x)`, or `math.pow(a, b)` -> `a ** b`."""
    node, name, args = site.node, called_name(site.node), site.node.args
    if not (subject := _subject(site)):
        return
    if name == "sort" and not isinstance(site.parent, ast.Expr):
        new = ast.Call(ast.Name("sorted", ast.Load()), [subject], node.keywords)
        yield Option(EditKind.CALL, new, "sorted", weight=1)
    if name in ("pow", "power") and len(args) == 2:
        yield Option(EditKind.CALL, ast.BinOp(args[0], ast.Pow(), args[1]), "**", weight=0.8)


def _log_softmax(site: Site) -> Options:
    """`torch.log(x.softmax(-1) + 1e-9)` -> `x.log_softmax(-1)`."""
    if called_name(site.node) != "log" or not (subject := _subject(site)):
        return
    inner = subject.left if isinstance(subject, ast.BinOp) else subject
    if isinstance(inner, ast.Name) and site.function:  # made on an earlier line
        for part in ast.walk(site.function):
            if isinstance(part, ast.Assign) and ast.unparse(part.targets[0]) == inner.id:
                inner = part.value
                break
    if isinstance(inner, ast.Call) and called_name(inner) == "softmax":
        yield Option(EditKind.CALL, renamed(inner, "log_softmax"), "log_softmax", weight=1)


# Other arguments


def _swapped_arguments(site: Site) -> Options:
    """`step(state, token)` -> `step(token, state)`."""
    node, args = site.node, site.node.args
    if called_name(node) in ("min", "max", "print"):
        return
    for first, second in itertools.combinations(range(len(args)), 2):
        swapped = list(args)
        swapped[first], swapped[second] = args[second], args[first]
        new = changed(node, args=swapped)
        yield Option(EditKind.ORDER, new, f"swap {first} {second}", weight=0.9)


def _dropped_or_starred_argument(site: Site) -> Options:
    """`range(1, n)` -> `range(n)`, `f(*pair)` -> `f(pair)`, or `f(pair)` -> `f(*pair)`."""
    node, name, args = site.node, called_name(site.node), site.node.args
    for index, argument in enumerate(args):
        before, after = args[:index], args[index + 1 :]
        if len(args) > 1 or name in _WITH_AXIS:
            kind = EditKind.BOUNDARY if name == "range" else EditKind.DROP
            yield Option(kind, changed(node, args=before + after), f"without {index}", weight=0.5)
        if isinstance(argument, ast.Starred):
            plain = changed(node, args=[*before, argument.value, *after])
            yield Option(EditKind.CALL, plain, "no star", weight=0.7)
        elif site.info(argument).type in ("tuple", "list"):
            starred = changed(node, args=[*before, ast.Starred(argument, ast.Load()), *after])
            yield Option(EditKind.CALL, starred, f"star {index}", weight=0.3)


def _paired_arguments(site: Site) -> Options:
    """`torch.cat(a, b)` -> `torch.cat((a, b))`, where the call never returned."""
    node, args = site.node, site.node.args
    if len(args) > 1 and not site.info().type:
        for start in {0, len(args) - 2}:
            pair = ast.Tuple(args[start : start + 2], ast.Load())
            grouped = changed(node, args=[*args[:start], pair, *args[start + 2 :]])
            yield Option(EditKind.CALL, grouped, f"pair {start}", weight=1)


def _dropped_keyword(site: Site) -> Options:
    """`x.sum(1, keepdim=True)` -> `x.sum(1)`."""
    node = site.node
    for keyword in node.keywords:
        rest = changed(node, keywords=[other for other in node.keywords if other is not keyword])
        yield Option(EditKind.CALL, rest, f"without {keyword.arg}", weight=0.7)


def _shifted_range(site: Site) -> Options:
    """`range(n)` -> `range(0 + 1, n + 1)`."""
    node, args = site.node, site.node.args
    if called_name(node) == "range" and len(args) in (1, 2):
        bounds = args if len(args) == 2 else [ast.Constant(0), *args]
        for sign in "+-":
            shifted = changed(node, args=[fill(f"_ {sign} 1", _=bound) for bound in bounds])
            yield Option(EditKind.BOUNDARY, shifted, f"shift {sign}", weight=0.6)


# More arguments


def _added_keyword(site: Site) -> Options:
    """`x.sum(1)` -> `x.sum(1, keepdim=True)`."""
    node = site.node
    for kind, text in _possible_keywords(site):
        [keyword] = fill(f"f({text})").keywords
        if keyword.arg not in [other.arg for other in node.keywords]:
            yield Option(kind, changed(node, keywords=[*node.keywords, keyword]), text, weight=0.8)


def _possible_keywords(site: Site) -> Iterator[tuple[EditKind, str]]:
    node, name = site.node, called_name(site.node)
    for switch in _SWITCHES.get(name, ()):
        yield EditKind.CALL, f"{switch}=True"
    if name in _WITH_AXIS and isinstance(node.func, ast.Attribute):
        for axis in (-1, 0, 1):
            yield EditKind.CALL, f"dim={axis}"
    if name in _CREATING:
        for dtype in ("long", "bool", "float", "double"):
            yield EditKind.TYPE, f"dtype=torch.{dtype}"
    if name in ("min", "max") and isinstance(node.func, ast.Name):
        yield EditKind.CALL, "default=0"
        yield EditKind.CALL, "key=len"
    for callee in site.module.body:
        if isinstance(callee, ast.FunctionDef) and callee.name == name:
            for not_passed_on in callee.args.args[len(node.args) :]:
                if not_passed_on.arg in site.scope:
                    yield EditKind.CALL, f"{not_passed_on.arg}={not_passed_on.arg}"


def _counting_from_one(site: Site) -> Options:
    """`range(n)` -> `range(1, n)`, or `enumerate(x)` -> `enumerate(x, 1)`."""
    node, name = site.node, called_name(site.node)
    if name in ("range", "enumerate") and len(node.args) == 1:
        one = ast.Constant(1)
        args = [one, *node.args] if name == "range" else [*node.args, one]
        yield Option(EditKind.BOUNDARY, changed(node, args=args), "from 1", weight=0.6)


def _added_argument(site: Site) -> Options:
    """`cell(x)` -> `cell(x, state)`, where `cell` is a variable."""
    node = site.node
    if isinstance(node.func, ast.Name) and node.func.id in site.scope:
        for extra in site.names("tuple", "tensor"):
            more = changed(node, args=[*node.args, ast.Name(extra, ast.Load())])
            yield Option(EditKind.TERM, more, f"and {extra}", weight=0.8)


# No call


def _only_the_subject(site: Site) -> Options:
    """`x.detach()` -> `x`, or `torch.zeros_like(x)` -> `x.clone()`."""
    name = called_name(site.node)
    if not (subject := _subject(site)):
        return
    kind = EditKind.SHAPE if name in _RESHAPING else EditKind.DROP
    if name in _DETACHING:  # these change the type too, and the failure says which matters
        yield Option(EditKind.GRADIENT, subject, f"no {name}", weight=1)
        kind = EditKind.TYPE
    yield Option(kind, subject, f"without {name}", weight=0.9)
    if name in ("zeros_like", "empty_like", "full_like"):
        yield Option(EditKind.LOGIC, fill("_.clone()", _=subject), "clone", weight=0.6)


def _only_a_later_argument(site: Site) -> Options:
    """`max(1, n)` -> `n`."""
    if called_name(site.node) in ("min", "max", "where"):
        for index, argument in enumerate(site.node.args[1:], start=1):
            yield Option(EditKind.DROP, argument, f"only {index}", weight=0.5)


def _not_callable(site: Site) -> Options:
    """`x.shape()` -> `x.shape`, or `x.shape(0)` -> `x.shape[0]`."""
    node = site.node
    if site.info(node.func).type not in ("callable", ""):
        yield Option(EditKind.CALL, node.func, "no call", weight=1)
        if len(node.args) == 1:
            indexed = fill("_[i]", _=node.func, i=node.args[0])
            yield Option(EditKind.CALL, indexed, "index", weight=1)


CALL_GENERATORS: list[Callable[[Site], Options]] = [
    _confused_function,
    _not_in_place,
    _stack_for_tensor,
    _more_tolerant_function,
    _log_softmax,
    _swapped_arguments,
    _dropped_or_starred_argument,
    _paired_arguments,
    _dropped_keyword,
    _shifted_range,
    _added_keyword,
    _counting_from_one,
    _added_argument,
    _only_the_subject,
    _only_a_later_argument,
    _not_callable,
]
