"""Edits to a call: another function, other arguments, or no call."""

import ast
from collections.abc import Iterator

from autograder.marking.evidence import EditKind
from autograder.repair.edits import Option, fill
from autograder.repair.mutations import changed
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
_CUTTING = ("detach", "item", "numpy", "tolist", "float", "tensor", "deepcopy", "requires_grad_")
_RESHAPING = ("squeeze", "unsqueeze", "view", "reshape", "transpose", "permute", "flatten", "t")


def call_options(site: Site) -> Iterator[Option]:
    yield from _other_functions(site)
    yield from _other_arguments(site)
    yield from _more_arguments(site)
    yield from _no_call(site)


def renamed(call: ast.Call, name: str) -> ast.AST:
    field = "attr" if isinstance(call.func, ast.Attribute) else "id"
    return changed(call, func=changed(call.func, **{field: name}))


def _subject(site: Site, call: ast.Call) -> ast.expr | None:
    """The `x` of both `x.log()` and `torch.log(x)`."""
    if isinstance(call.func, ast.Attribute) and site.sort(call.func.value).type != "module":
        return call.func.value
    return call.args[0] if call.args and not isinstance(call.args[0], ast.Starred) else None


def _other_functions(site: Site) -> Iterator[Option]:
    node, name = site.node, called_name(site.node)
    for other in dict.fromkeys(x for group in _CONFUSED if name in group for x in group):
        if other != name:
            same_values = {name, other} & {"view", "cat", "stack", "extend", "Tensor", "long"}
            kind = EditKind.CALL if same_values else EditKind.LOGIC
            yield Option(kind, 0.8, renamed(node, other), f"{name} as {other}")
    if name.endswith("_") and not isinstance(site.parent, ast.Expr):
        yield Option(EditKind.COPY, 1, renamed(node, name[:-1]), "not in place")
    if name == "tensor" and node.args:
        yield Option(EditKind.GRADIENT, 1, fill("torch.stack(_)", _=node.args[0]), "stack")
    if not (subject := _subject(site, node)):
        return
    if name == "sort" and not isinstance(site.parent, ast.Expr):
        new = ast.Call(ast.Name("sorted", ast.Load()), [subject], node.keywords)
        yield Option(EditKind.CALL, 1, new, "sorted")
    if name in ("pow", "power") and len(node.args) == 2:
        yield Option(EditKind.CALL, 0.8, ast.BinOp(node.args[0], ast.Pow(), node.args[1]), "**")
    if name == "index" and len(node.args) == 1:
        for end in ("len(_)", "len(_) - 1"):
            new_call = fill(
                f"call if x in _ else {end}", call=changed(node), x=node.args[0], _=subject
            )
            yield Option(EditKind.CALL, 1, new_call, f"or {end}")
    if name == "detach":
        yield Option(
            EditKind.CALL, 0.7, fill("torch.as_tensor(_).detach()", _=subject), "any number"
        )
    if name == "log":
        inner = subject.left if isinstance(subject, ast.BinOp) else subject
        if isinstance(inner, ast.Name) and site.function:  # made on an earlier line
            for part in ast.walk(site.function):
                if isinstance(part, ast.Assign) and ast.unparse(part.targets[0]) == inner.id:
                    inner = part.value
                    break
        if isinstance(inner, ast.Call) and called_name(inner) == "softmax":
            yield Option(EditKind.CALL, 1, renamed(inner, "log_softmax"), "log_softmax")


def _other_arguments(site: Site) -> Iterator[Option]:
    node, name = site.node, called_name(site.node)
    args, keywords = node.args, node.keywords
    for first in range(len(args) if name not in ("min", "max", "print") else 0):
        for second in range(first + 1, len(args)):
            new = list(args)
            new[first], new[second] = new[second], new[first]
            yield Option(EditKind.ORDER, 0.9, changed(node, args=new), f"swap {first} {second}")
    for index, argument in enumerate(args):
        before, after = args[:index], args[index + 1 :]
        if len(args) > 1 or name in _WITH_AXIS:
            kind = EditKind.BOUNDARY if name == "range" else EditKind.DROP
            yield Option(kind, 0.5, changed(node, args=before + after), f"without {index}")
        if isinstance(argument, ast.Starred):
            plain = changed(node, args=[*before, argument.value, *after])
            yield Option(EditKind.CALL, 0.7, plain, "no star")
        elif site.sort(argument).type in ("tuple", "list"):
            starred = changed(node, args=[*before, ast.Starred(argument, ast.Load()), *after])
            yield Option(EditKind.CALL, 0.3, starred, f"star {index}")
    if len(args) > 1 and not site.sort().type:
        for start in {0, len(args) - 2}:
            pair = ast.Tuple(args[start : start + 2], ast.Load())
            grouped = changed(node, args=[*args[:start], pair, *args[start + 2 :]])
            yield Option(EditKind.CALL, 1, grouped, f"pair {start}")
    for keyword in keywords:
        rest = changed(node, keywords=[other for other in keywords if other is not keyword])
        yield Option(EditKind.CALL, 0.7, rest, f"without {keyword.arg}")
    if name == "range" and len(args) in (1, 2):
        bounds = [ast.Constant(0), *args][-2:]
        for sign in "+-":
            moved = [fill(f"_ {sign} 1", _=bound) for bound in bounds]
            yield Option(EditKind.BOUNDARY, 0.6, changed(node, args=moved), f"shift {sign}")
    if name == "topk" and args and (subject := _subject(site, node)):
        at = int(subject is args[0])
        for count in args[at : at + 1]:
            capped = [*args[:at], fill("min(k, _.shape[-1])", k=count, _=subject), *args[at + 1 :]]
            yield Option(EditKind.BOUNDARY, 1, changed(node, args=capped), "at most all")


def _more_arguments(site: Site) -> Iterator[Option]:
    node, name = site.node, called_name(site.node)
    keywords = [(EditKind.CALL, f"{switch}=True") for switch in _SWITCHES.get(name, ())]
    if name in _WITH_AXIS and isinstance(node.func, ast.Attribute):
        keywords += [(EditKind.CALL, f"dim={axis}") for axis in (-1, 0, 1)]
    if name in _CREATING:
        keywords += [
            (EditKind.TYPE, f"dtype=torch.{x}") for x in ("long", "bool", "float", "double")
        ]
    if name in ("min", "max") and isinstance(node.func, ast.Name):
        keywords += [(EditKind.CALL, "default=0"), (EditKind.CALL, "key=len")]
    if name in ("sorted", "sort"):
        keywords += [(EditKind.CALL, "key=lambda item: item[1]")]
    for other in site.module.body:  # a parameter that is not passed on
        if isinstance(other, ast.FunctionDef) and other.name == name:
            spare = [a.arg for a in other.args.args[len(node.args) :]]
            keywords += [(EditKind.CALL, f"{a}={a}") for a in spare if a in site.scope]
    for kind, text in keywords:
        [keyword] = fill(f"f({text})").keywords
        if keyword.arg not in [other.arg for other in node.keywords]:
            yield Option(kind, 0.8, changed(node, keywords=[*node.keywords, keyword]), text)
    if name in ("range", "enumerate") and len(node.args) == 1:
        args = [ast.Constant(1), *node.args][:: 1 if name == "range" else -1]
        yield Option(EditKind.BOUNDARY, 0.6, changed(node, args=args), "from 1")
    if isinstance(node.func, ast.Name) and node.func.id in site.scope:
        for extra in site.names("tuple", "tensor"):
            more = changed(node, args=[*node.args, ast.Name(extra, ast.Load())])
            yield Option(EditKind.TERM, 0.8, more, f"and {extra}")


def _no_call(site: Site) -> Iterator[Option]:
    node, name = site.node, called_name(site.node)
    if subject := _subject(site, node):
        if name in _CUTTING:
            yield Option(EditKind.GRADIENT, 1, subject, f"no {name}")
        kind = (
            EditKind.SHAPE
            if name in _RESHAPING
            else EditKind.TYPE
            if name in _CUTTING
            else EditKind.DROP
        )
        yield Option(kind, 0.9, subject, f"without {name}")
        if name in ("zeros_like", "empty_like", "full_like"):
            yield Option(EditKind.LOGIC, 0.6, fill("_.clone()", _=subject), "clone")
    if name in ("min", "max", "where") and len(node.args) > 1:
        yield from (
            Option(EditKind.DROP, 0.5, a, f"only {i}") for i, a in enumerate(node.args) if i
        )
    if site.sort(node.func).type not in ("callable", ""):
        yield Option(EditKind.CALL, 1, node.func, "no call")
        if len(node.args) == 1:
            yield Option(EditKind.CALL, 1, fill("_[i]", _=node.func, i=node.args[0]), "index")
