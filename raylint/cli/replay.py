"""Printing again what the same command printed, when nothing that it looked at has changed.

This spares even the parsing of the arguments, which takes longer than all that is done here.
"""

import os
import sys

from raylint.cli.streams import write
from raylint.project.cache import Store, cache_folder
from raylint.project.roots import project_root
from raylint.project.stamps import UNSETTLED, digest, stamp

_NEVER = ("plan", "probe", "explain", "server", "-", "--no-cache")
_VARIABLES = (
    *("NO_COLOR", "FORCE_COLOR", "CLICOLOR_FORCE", "TERM", "HOME"),
    *("GITHUB_WORKSPACE", "CI_PROJECT_DIR"),
)


def play(words: list[str]) -> int | None:
    """The exit status, or None when the command has to run."""
    if any(word in _NEVER for word in words):
        return None
    key = _key(words)
    text = Store(cache_folder(_likely_root(words)), create=False).get(_slot(key))
    if text is None or not text.startswith(key):
        return None
    _, status, stamps, output, summary, *paths = text.split("\0")
    if digest("\0".join(map(stamp, paths))) != stamps:
        return None
    write(sys.stdout, output)
    write(sys.stderr, summary)
    return int(status)


def record(
    words: list[str], root: str, stamps: dict[str, str], output: str, summary: str, status: int
) -> None:
    if UNSETTLED in stamps.values() or "\0" in output + summary or root != _likely_root(words):
        return
    key = _key(words)
    fields = key, str(status), digest("\0".join(stamps.values())), output, summary, *stamps
    Store(cache_folder(root), create=False).put(_slot(key), "\0".join(fields))


def _likely_root(words: list[str]) -> str:
    """A wrong guess finds no recording, since none is made under one."""
    path = os.path.abspath(next(filter(os.path.exists, reversed(words)), os.curdir))
    folder = path if os.path.isdir(path) else os.path.dirname(path)
    return project_root(folder) or folder


def _key(words: list[str]) -> str:
    streams = [(stream.isatty(), stream.encoding) for stream in (sys.stdout, sys.stderr)]
    variables = [os.environ.get(name) for name in _VARIABLES]
    return digest(repr((words, os.getcwd(), streams, variables)))


def _slot(key: str) -> str:
    """A hook names other files at each commit. Sixteen slots keep its recordings from piling up."""
    return f"replay {key[0]}"
