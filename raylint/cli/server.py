"""`raylint server`: the language server, on standard input and output."""

import argparse

from raylint.errors import RaylintError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    # Many clients append this to whatever command they are given.
    parser.add_argument("--stdio", action="store_true", help=argparse.SUPPRESS)


def run(arguments: argparse.Namespace) -> int:
    try:
        from raylint.server.features import serve
    except ImportError as error:
        if (error.name or "").partition(".")[0] not in ("pygls", "lsprotocol"):
            raise
        raise RaylintError(
            "the language server needs pygls 2 or newer: install raylint with its `server` extra, "
            "or run `pip install 'pygls>=2'` where raylint is installed"
        ) from None
    return serve()
