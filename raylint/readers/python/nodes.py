"""Plain records with the names and fields of libcst's nodes, which its parser can build instead.

libcst's own classes are slow to import and slow to build.
"""

from collections.abc import Sequence
from types import SimpleNamespace


class CSTNode(SimpleNamespace):
    # The parser passes no argument for a part that the source leaves out.
    annotation = asname = asynchronous = bound = cause = conversion = default = equal = exc = None
    finalbody = format_spec = guard = inner_for_in = keyword = lower = lpar = module = msg = None
    name = orelse = pattern = rest = returns = rpar = star_arg = star_kwarg = step = type = None
    type_parameters = upper = value = None


# Layout makes up two thirds of the nodes, and is never read. This is the quickest of Python's
# functions that take any keywords and build nothing.
Comma = Comment = Dot = EmptyLine = Newline = "".format
ParenthesizedWhitespace = SimpleWhitespace = TrailingWhitespace = "".format


class ParserSyntaxError(Exception):
    def __init__(
        self, message: str, *, lines: Sequence[str] = (), raw_line: int, raw_column: int
    ) -> None:
        super().__init__(message)
        self.message = message
        self.raw_line = raw_line
        self.raw_column = raw_column


def __getattr__(name: str) -> type[CSTNode]:
    """Any other class is a kind of node, made when it is first asked for."""
    if not name[0].isupper():
        raise AttributeError(name)
    kind = globals()[name] = type(name, (CSTNode,), {})
    return kind
