"""Python source into its compact form. The only importer of libcst."""

import ast
import re
from collections.abc import Iterator
from contextlib import contextmanager

import libcst

from raylint.readers import syntax
from raylint.readers.documents import UnreadableFile
from raylint.readers.python.limits import check_limits
from raylint.readers.python.statements import StatementReader

_LONE_CARRIAGE_RETURN = re.compile(r"\r(?!\n)")


def parse(source: str) -> syntax.Module:
    """Raises UnreadableFile. libcst can crash the process, so call this in a worker."""
    if "\r" in source:
        source = _LONE_CARRIAGE_RETURN.sub("\n", source)
    check_limits(source)
    try:
        with _unvalidated():
            tree = libcst.parse_module(source)
    except libcst.ParserSyntaxError as error:
        raise _syntax_error(source, error) from None
    except (libcst.CSTValidationError, libcst.CSTLogicError, SyntaxError, ValueError) as error:
        raise UnreadableFile(f"the parser rejected it ({type(error).__name__})") from None
    return StatementReader(source).module(tree)


@contextmanager
def _unvalidated() -> Iterator[None]:
    """A parsed tree needs no check of each node, which takes a fifth of the time."""
    validate = libcst.CSTNode.__post_init__
    libcst.CSTNode.__post_init__ = lambda self: None  # type: ignore[method-assign]
    try:
        yield
    finally:
        libcst.CSTNode.__post_init__ = validate  # type: ignore[method-assign]


def _syntax_error(source: str, error: libcst.ParserSyntaxError) -> UnreadableFile:
    row, column, reason = error.raw_line, error.raw_column, "invalid syntax"
    # Python's own parser names the cause and its place, where libcst lists tokens.
    try:
        compile(source, "", "exec", flags=ast.PyCF_ONLY_AST, dont_inherit=True)
    except SyntaxError as better:
        if better.lineno and ("tokenizer" in error.message or better.lineno >= row - 1):
            row, column, reason = better.lineno, (better.offset or 1) - 1, better.msg
    except (ValueError, RecursionError, MemoryError):
        pass
    lines = source.split("\n")
    row = min(max(row, 1), len(lines))
    offset = sum(len(line) + 1 for line in lines[: row - 1])
    return UnreadableFile(reason, offset + min(max(column, 0), len(lines[row - 1])))
