"""Questions about Python source. Nothing here runs any of it."""

import ast
import builtins
import warnings
from collections.abc import Iterable, Iterator

Function = ast.FunctionDef | ast.AsyncFunctionDef
Definition = Function | ast.ClassDef
Import = ast.Import | ast.ImportFrom
BUILT_IN = frozenset([*vars(builtins), "exit", "quit", "__file__"])


def parse(source: str) -> list[ast.stmt]:
    """Raises only SyntaxError. A `return` outside a function is accepted."""
    with warnings.catch_warnings(action="ignore"):
        try:
            return ast.parse(source).body
        except (ValueError, RecursionError, MemoryError) as error:
            raise SyntaxError(str(error) or "too deeply nested") from error


def unparse(statements: Iterable[ast.stmt]) -> str:
    return ast.unparse(ast.Module(list(statements), []))


def own_nodes(statements: Iterable[ast.stmt]) -> Iterator[ast.AST]:
    """The nodes of one scope: definitions, but not what is inside them."""
    waiting: list[ast.AST] = list(statements)
    while waiting:
        yield (node := waiting.pop())
        if not isinstance(node, Definition | ast.Lambda):
            waiting += ast.iter_child_nodes(node)


def all_nodes(statements: Iterable[ast.stmt]) -> Iterator[ast.AST]:
    return ast.walk(ast.Module(list(statements), []))


def returns(statements: Iterable[ast.stmt]) -> bool:
    """Whether they could only be the body of a function."""
    return any(isinstance(n, ast.Return | ast.Yield | ast.YieldFrom) for n in own_nodes(statements))


def bound(statements: Iterable[ast.stmt]) -> set[str]:
    """The names that they define in their own scope."""
    return {name for node in own_nodes(statements) if (name := _binding(node))}


def used(statements: Iterable[ast.stmt]) -> set[str]:
    return {node.id for node in all_nodes(statements) if isinstance(node, ast.Name)}


def free(statements: list[ast.stmt]) -> set[str]:
    """The names that they use and nowhere define, built-ins among them."""
    return used(statements) - {_binding(node) for node in all_nodes(statements)}


def is_unwritten(statement: ast.stmt) -> bool:
    """Whether it is a function with only a docstring, imports or a placeholder for a body."""
    return isinstance(statement, Function) and all(map(is_placeholder, statement.body))


def is_placeholder(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.Raise):
        return "NotImplementedError" in used([statement])
    is_literal = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
    return is_literal or isinstance(statement, ast.Pass | Import)


def _binding(node: ast.AST) -> str | None:
    if isinstance(node, ast.Name):
        return None if isinstance(node.ctx, ast.Load) else node.id
    if isinstance(node, ast.alias):
        return node.asname or node.name.partition(".")[0]
    if isinstance(node, ast.arg):
        return node.arg
    return node.name if isinstance(node, Definition | ast.ExceptHandler) else None
