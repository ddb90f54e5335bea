"""Describe Python source by what it does, whatever its comments, docstrings and layout.

The description is the same under every supported version of Python, because a job's stamp must match on every machine
of a cluster. `ast.dump` and `ast.unparse` both change between versions, so neither is used.
"""

import ast
import hashlib
from typing import Any

_IGNORED_FIELDS = ("ctx", "kind")  # one follows from the node's place, and the other is the u of u"text"


def code_digest(source: str | bytes) -> str:
    """Return a hash of the source's code, without its comments, docstrings, layout and the wording of its errors.

    >>> code_digest("x = (1,\\n 'a')  # a pair") == code_digest('"Docs."\\nx = 1, "a"') != code_digest("x = 2, 'a'")
    True
    """
    return tree_digest(ast.parse(source))


def tree_digest(tree: ast.Module) -> str:
    """Return the `code_digest` of source that is already parsed."""
    description = ascii(_describe(tree))  # which characters `repr` escapes depends on the version of Unicode
    return hashlib.sha256(description.encode()).hexdigest()


def _describe(node: Any) -> Any:
    """Return a node of a syntax tree as nested lists of plain values."""
    match node:
        case list():
            return [_describe(child) for child in node if not _does_nothing(child)]
        case ast.Raise(exc=ast.Call(func=ast.Name(id="MccfError"))):
            return ["raise MccfError"]
        case ast.JoinedStr():
            return ["f-string", _describe_f_string(node)]
        case ast.Constant():
            return ["constant", node.value]
        case ast.AST():
            return [type(node).__name__, _describe_fields(node)]
    return node


def _describe_fields(node: ast.AST) -> list[tuple[str, Any]]:
    """Describe the fields that hold something. Newer versions of Python add empty ones, such as `type_params`."""
    fields = []
    for name in sorted(node._fields):
        value = _describe(getattr(node, name, None))
        if name not in _IGNORED_FIELDS and value is not None and value != []:
            fields.append((name, value))
    return fields


def _describe_f_string(node: ast.JoinedStr) -> list[Any]:
    """Describe the text and the placeholders in turn. Versions of Python cut the text into different pieces."""
    pieces: list[Any] = [""]
    for part in node.values:
        if isinstance(part, ast.Constant):
            pieces[-1] += part.value
        else:
            pieces += [_describe(part), ""]
    return pieces


def _does_nothing(node: Any) -> bool:
    """Tell whether a node is `pass`, or a constant on a line of its own, such as a docstring."""
    is_bare_constant = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    return is_bare_constant or isinstance(node, ast.Pass)
