"""Questions about Python source. Nothing here runs any of it."""

import ast
import builtins
import warnings
from collections.abc import Iterable

Function = ast.FunctionDef | ast.AsyncFunctionDef
Definition = Function | ast.ClassDef
Import = ast.Import | ast.ImportFrom
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Lambda)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_NAMED = Definition | ast.ExceptHandler | ast.MatchAs | ast.MatchStar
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
    nodes = [root for root in roots if type(root) not in _LEAVES]
    for node in nodes:
        if type(node) not in closed:
            for child in vars(node).values():
                if type(child) is list:
                    nodes += [part for part in child if type(part) not in _LEAVES]
                elif type(child) not in _LEAVES:
                    nodes.append(child)
    return nodes


def returns(statements: list[ast.stmt]) -> bool:
    """Whether they could only be the body of a function."""
    if ast.Return in map(type, statements):
        return True  # Most often, and with no walk.
    return not {ast.Return, ast.Yield, ast.YieldFrom}.isdisjoint(map(type, own_nodes(statements)))


def is_generator(function: Function) -> bool:
    return any(isinstance(node, ast.Yield | ast.YieldFrom) for node in own_nodes(function.body))


def bound(statements: Iterable[ast.stmt]) -> set[str]:
    """The names that they define in their own scope."""
    return {name for node in own_nodes(statements) if (name := _binding(node))}


def used(statements: Iterable[ast.AST]) -> set[str]:
    return {node.id for node in all_nodes(statements) if isinstance(node, ast.Name)}


def free(statements: list[ast.stmt]) -> set[str]:
    """The names that they use and do not define in that scope or one around it, built-ins too."""
    exported: set[str] = set()
    return _free(statements, exported) - exported


def _free(roots: Iterable[ast.AST], exported: set[str], *, is_class: bool = False) -> set[str]:
    """Adds to `exported` the names that a `global` or a `:=` binds further out."""
    own, inner, defined, declared = set[str](), set[str](), set[str | None](), set[str]()
    for node in _nodes(roots, closed=(*_SCOPES, *_COMPREHENSIONS)):
        defined.add(_binding(node))
        if type(node) is ast.Name:
            own.add(node.id)
        elif type(node) is ast.Global:
            declared.update(node.names)
        elif type(node) is ast.NamedExpr:
            exported.add(node.target.id)
        elif isinstance(node, _SCOPES):
            outside, inside = _halves(node)
            own |= _free(outside, exported)
            inner |= _free(inside, exported, is_class=type(node) is ast.ClassDef)
        elif isinstance(node, _COMPREHENSIONS):
            own |= _free(ast.iter_child_nodes(node), exported)
    exported |= declared & defined
    # A method does not see the names of its class.
    return own - defined | inner if is_class else (own | inner) - defined


def _halves(scope: Definition | ast.Lambda) -> tuple[list[ast.AST], list[ast.AST]]:
    """What is evaluated where it is defined, and what inside it."""
    if isinstance(scope, ast.ClassDef):
        return [*scope.decorator_list, *scope.bases, *scope.keywords], [*scope.body]
    defaults = [*scope.args.defaults, *filter(None, scope.args.kw_defaults)]
    parameters = [node for node in ast.iter_child_nodes(scope.args) if isinstance(node, ast.arg)]
    if isinstance(scope, ast.Lambda):
        return [*defaults], [*parameters, scope.body]
    result = [scope.returns] if scope.returns else []
    return [*scope.decorator_list, *defaults, *result], [*parameters, *scope.body]


def spelt(statements: Iterable[ast.AST]) -> set[str]:
    """The names and attributes that they mention."""
    return set(map(last_name, all_nodes(statements)))


def last_name(node: ast.AST) -> str:
    """'c' for `c` or `a.b.c`, and '' for any other node."""
    if type(node) is ast.Name:
        return node.id
    return node.attr if type(node) is ast.Attribute else ""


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
