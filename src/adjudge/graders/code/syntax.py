"""Questions about Python source. Nothing here runs any of it."""

import ast
import builtins
import warnings
from collections.abc import Iterable

Function = ast.FunctionDef | ast.AsyncFunctionDef
Definition = Function | ast.ClassDef
Import = ast.Import | ast.ImportFrom
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Lambda)
_NAMED = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.ExceptHandler)
_LEAVES = frozenset([int, bool, str, type(None), ast.Constant, ast.Load, ast.Store, ast.Eq])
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


def all_nodes(statements: Iterable[ast.AST]) -> list[ast.AST]:
    """Every node but the constants, which are most of a test. Far quicker than `ast.walk`."""
    return _nodes(statements, closed=())


def own_nodes(statements: Iterable[ast.AST]) -> list[ast.AST]:
    """The nodes of one scope: definitions, but not what is inside them."""
    return _nodes(statements, closed=_SCOPES)


def _nodes(roots: Iterable[ast.AST], closed: tuple[type, ...]) -> list[ast.AST]:
    nodes = list(roots)
    for node in nodes:
        if type(node) not in closed:
            for child in vars(node).values():
                if type(child) is list:
                    nodes += [part for part in child if type(part) not in _LEAVES]
                elif type(child) not in _LEAVES:
                    nodes.append(child)
    return nodes


def returns(statements: Iterable[ast.stmt]) -> bool:
    """Whether they could only be the body of a function."""
    return not {ast.Return, ast.Yield, ast.YieldFrom}.isdisjoint(map(type, own_nodes(statements)))


def bound(statements: Iterable[ast.stmt]) -> set[str]:
    """The names that they define in their own scope."""
    return {name for node in own_nodes(statements) if (name := _binding(node))}


def used(statements: Iterable[ast.AST]) -> set[str]:
    return {node.id for node in all_nodes(statements) if isinstance(node, ast.Name)}


def free(statements: list[ast.stmt]) -> set[str]:
    """The names that they use and nowhere define, built-ins among them."""
    nodes = all_nodes(statements)
    return {node.id for node in nodes if type(node) is ast.Name} - set(map(_binding, nodes))


def spelt(statements: Iterable[ast.stmt]) -> set[str]:
    """The names and attributes that they mention."""
    return set(map(last_name, all_nodes(statements)))


def last_name(node: ast.AST) -> str:
    """'c' for `c` or `a.b.c`, and '' for any other node."""
    return node.id if type(node) is ast.Name else node.attr if type(node) is ast.Attribute else ""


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
    return node.name if isinstance(node, _NAMED) else None
