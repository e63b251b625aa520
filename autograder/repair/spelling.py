"""One spelling, so that the edits for `a != b` apply to `a.ne(b)` and `torch.ne(a, b)` too."""

import ast

_COMPARISONS = {
    "eq": ast.Eq, "ne": ast.NotEq, "lt": ast.Lt, "le": ast.LtE, "gt": ast.Gt, "ge": ast.GtE,
    "not_equal": ast.NotEq, "less": ast.Lt, "less_equal": ast.LtE, "greater": ast.Gt,
    "greater_equal": ast.GtE,
}  # fmt: skip
_ARITHMETIC = {
    "add": ast.Add, "sub": ast.Sub, "subtract": ast.Sub, "mul": ast.Mult, "multiply": ast.Mult,
    "div": ast.Div, "divide": ast.Div, "truediv": ast.Div, "pow": ast.Pow,
}  # fmt: skip


class WithOperators(ast.NodeTransformer):
    def visit_Expr(self, node: ast.Expr) -> ast.AST:
        self.generic_visit(node.value)  # the call itself is made for its effect: `seen.add(x)`
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        if not isinstance(node.func, ast.Attribute) or node.keywords:
            return node
        name, owner = node.func.attr, getattr(node.func.value, "id", "")
        operands = node.args if owner in ("torch", "operator") else [node.func.value, *node.args]
        if len(operands) != 2 or owner == "self" or ast.Starred in map(type, operands):
            return node
        left, right = operands
        if name in _COMPARISONS:
            return ast.copy_location(ast.Compare(left, [_COMPARISONS[name]()], [right]), node)
        if name in _ARITHMETIC:
            return ast.copy_location(ast.BinOp(left, _ARITHMETIC[name](), right), node)
        return node
