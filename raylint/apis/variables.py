"""Where a scope's text assigns a variable, and whether anything comes of its value."""

import re

from raylint.readers import syntax

_HAS_NO_EFFECT = re.compile(r"print|log|debug|info|warn(ing)?|format|int|float|min|max|ceil")
_READS_EVERY_VARIABLE = ("locals", "globals", "vars")


def last_name(node: syntax.Node) -> str:
    """`c`, of `a.b.c` or `a.b.c(...)`."""
    return getattr(node.function if isinstance(node, syntax.Call) else node, "name", "")


def assignments(body: list[syntax.Node]) -> dict[str, list[syntax.Assign]]:
    """Those of one scope, to plain names."""
    found: dict[str, list[syntax.Assign]] = {}
    pending = body[::-1]
    while pending:
        node = pending.pop()
        if isinstance(node, syntax.Assign) and isinstance(node.targets[0], syntax.Name):
            found.setdefault(node.targets[0].name, []).append(node)
        elif isinstance(node, syntax.If | syntax.Loop | syntax.With | syntax.Try):
            pending += syntax.children(node)[::-1]
    return found


def is_used(name: str, scope: syntax.Node) -> bool:
    """Whether a variable is read, other than to log it or to work out its own next value."""
    pending = [(node, False) for node in syntax.children(scope)]
    while pending:
        node, is_idle = pending.pop()
        if isinstance(node, syntax.Name) and node.name in (name, *_READS_EVERY_VARIABLE):
            if not is_idle:
                return True
        elif isinstance(node, syntax.Class):
            pending += (
                (part, False) for part in syntax.walk(node) if isinstance(part, syntax.Name)
            )
        else:
            if isinstance(node, syntax.Call) and not _HAS_NO_EFFECT.fullmatch(last_name(node)):
                is_idle = False
            is_idle = is_idle or _leads_nowhere(name, node)
            pending += ((child, is_idle) for child in syntax.children(node))
    return False


def _leads_nowhere(name: str, statement: syntax.Node) -> bool:
    if isinstance(statement, syntax.Assign | syntax.Update):
        targets = statement.targets if isinstance(statement, syntax.Assign) else [statement.target]
        return all(isinstance(target, syntax.Name) and target.name == name for target in targets)
    return isinstance(statement, syntax.Expression) and isinstance(statement.value, syntax.Call)
