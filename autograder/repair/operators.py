"""Which operators get written for one another, for the search and for `mutations` alike."""

import ast
from typing import NamedTuple


class Swaps(NamedTuple):
    """Mutants use only `common`. The search tries `rare` too, in expressions, at less weight."""

    common: tuple[type[ast.AST], ...] = ()
    rare: tuple[type[ast.AST], ...] = ()


_SWAPS: dict[type[ast.AST], Swaps] = {
    ast.Add: Swaps(common=(ast.Sub,), rare=(ast.Mult, ast.BitOr)),
    ast.Sub: Swaps(common=(ast.Add,), rare=(ast.Div,)),
    ast.Mult: Swaps(common=(ast.Div, ast.Add), rare=(ast.Pow, ast.MatMult)),
    ast.Div: Swaps(common=(ast.Mult, ast.FloorDiv), rare=(ast.Sub, ast.Pow)),
    ast.FloorDiv: Swaps(common=(ast.Mod,), rare=(ast.Div,)),
    ast.Mod: Swaps(common=(ast.FloorDiv,)),
    ast.Pow: Swaps(common=(ast.Mult,)),
    ast.MatMult: Swaps(rare=(ast.Mult,)),
    ast.BitAnd: Swaps(common=(ast.BitOr,)),
    ast.BitOr: Swaps(common=(ast.BitAnd, ast.Add)),
    ast.BitXor: Swaps(rare=(ast.Pow, ast.BitOr)),
    ast.And: Swaps(common=(ast.Or,)),
    ast.Or: Swaps(common=(ast.And,)),
    ast.Lt: Swaps(common=(ast.LtE, ast.Gt)),
    ast.LtE: Swaps(common=(ast.Lt, ast.GtE)),
    ast.Gt: Swaps(common=(ast.GtE, ast.Lt)),
    ast.GtE: Swaps(common=(ast.Gt, ast.LtE)),
    ast.Eq: Swaps(common=(ast.NotEq,)),
    ast.NotEq: Swaps(common=(ast.Eq,)),
    ast.Is: Swaps(common=(ast.IsNot,)),
    ast.IsNot: Swaps(common=(ast.Is,)),
    ast.In: Swaps(common=(ast.NotIn,)),
    ast.NotIn: Swaps(common=(ast.In,)),
}


def swaps_for(operator: ast.AST) -> Swaps:
    return _SWAPS.get(type(operator), Swaps())
