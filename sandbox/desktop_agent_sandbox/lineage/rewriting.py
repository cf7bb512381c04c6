"""A step's code, rewritten so that the tracer sees its calls, operators, items and loops."""

import ast
import copy
from typing import Any

from desktop_agent_sandbox.lineage.known import is_number, literals

# The built-in name by which the rewritten code reaches the tracer.
TRACER = "_tracer_"
_OPERATORS: dict[type, str] = {
    ast.Add: "add",
    ast.Sub: "sub",
    ast.Mult: "mul",
    ast.Div: "truediv",
    ast.Mod: "mod",
    ast.FloorDiv: "floordiv",
    ast.Pow: "pow",
    ast.BitAnd: "and_",
    ast.BitOr: "or_",
    ast.Eq: "eq",
    ast.NotEq: "ne",
    ast.Gt: "gt",
    ast.GtE: "ge",
    ast.Lt: "lt",
    ast.LtE: "le",
    ast.Invert: "invert",
    ast.USub: "neg",
}


def rewritten(tree: ast.Module) -> ast.Module:
    return ast.fix_missing_locations(_Rewriter().visit(tree))  # type: ignore[no-any-return]


def _tracer(name: str, *args: ast.expr, keywords: list[ast.keyword] | None = None) -> ast.Call:
    function = ast.Attribute(ast.Name(TRACER, ast.Load()), name, ast.Load())
    return ast.Call(function, list(args), keywords or [])


class _Rewriter(ast.NodeTransformer):
    def visit_Constant(self, node: ast.Constant) -> ast.AST:
        value: Any = node.value
        if is_number(value):
            literals.update((value, -value))
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        """The call is still made from the step's own frame, where `query` looks for variables."""
        self.generic_visit(node)
        begun = _tracer("begin", node.func, *node.args, keywords=node.keywords)
        arguments = ast.Starred(_tracer("arguments"), ast.Load())
        call = ast.Call(_tracer("function"), [arguments], [ast.keyword(None, _tracer("options"))])
        return ast.copy_location(_tracer("end", begun, call), node)

    def visit_Attribute(self, node: ast.Attribute | ast.Subscript) -> ast.AST:
        self.generic_visit(node)
        node.value = _tracer("on", node.value)
        return node

    visit_Subscript = visit_Attribute

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        self.generic_visit(node)
        return self._operation(node, node.op, node.left, node.right)

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.AST:
        self.generic_visit(node)
        return self._operation(node, node.op, node.operand)

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        self.generic_visit(node)
        if len(node.ops) > 1:
            return node
        return self._operation(node, node.ops[0], node.left, node.comparators[0])

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.AST:
        name = _OPERATORS.get(type(node.op))
        # The target is evaluated twice, which a call in it could notice.
        if not name or any(isinstance(each, ast.Call) for each in ast.walk(node.target)):
            return self.generic_visit(node)
        old = copy.deepcopy(node.target)
        old.ctx = ast.Load()
        new = _tracer("update", ast.Constant(name), self.visit(old), self.visit(node.value))
        return ast.copy_location(ast.Assign([self.visit(node.target)], new), node)

    def visit_JoinedStr(self, node: ast.JoinedStr) -> ast.AST:
        return ast.copy_location(_tracer("joined", *map(self.visit, node.values)), node)

    def visit_FormattedValue(self, node: ast.FormattedValue) -> ast.AST:
        form = self.visit(node.format_spec) if node.format_spec else ast.Constant("")
        return _tracer("formatted", self.visit(node.value), ast.Constant(node.conversion), form)

    def visit_For(self, node: ast.For | ast.comprehension) -> ast.AST:
        self.generic_visit(node)
        node.iter = _tracer("each", node.iter)
        return node

    visit_comprehension = visit_For

    def visit_match_case(self, node: ast.match_case) -> ast.AST:
        """A pattern only looks like an expression."""
        node.body = [self.visit(statement) for statement in node.body]
        return node

    def _operation(self, node: ast.expr, operator: ast.AST, *operands: ast.expr) -> ast.AST:
        if name := _OPERATORS.get(type(operator)):
            return ast.copy_location(_tracer("operate", ast.Constant(name), *operands), node)
        return node
