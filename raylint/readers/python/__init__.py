"""Python source into its compact form. The only importer of libcst."""

import ast
import re

from raylint.readers import syntax
from raylint.readers.python.limits import check_limits
from raylint.readers.python.nodes import ParserSyntaxError
from raylint.readers.python.parser import parse_natively, parse_publicly
from raylint.readers.python.statements import StatementReader
from raylint.readers.unreadable import UnreadableFile

_LONE_CARRIAGE_RETURN = re.compile(r"\r(?!\n)")


def parse(source: str) -> syntax.Module:
    """Raises UnreadableFile. libcst can crash the process, so call this in a worker."""
    if "\r" in source:
        source = _LONE_CARRIAGE_RETURN.sub("\n", source)
    check_limits(source)
    try:
        return _read(source)
    except ParserSyntaxError as error:
        raise _syntax_error(source, error) from None
    except RecursionError:
        raise UnreadableFile("it is nested too deeply") from None


def _read(source: str) -> syntax.Module:
    try:
        return StatementReader(source).module(parse_natively(source))
    except (ParserSyntaxError, UnreadableFile, RecursionError):
        raise
    except Exception:  # This release of libcst works otherwise inside.
        return StatementReader(source).module(parse_publicly(source))


def _syntax_error(source: str, error: ParserSyntaxError) -> UnreadableFile:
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
