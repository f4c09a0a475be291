"""Reads from the disk, recorded so that a later run can tell whether they would give the same."""

import errno
import os
import stat
from collections.abc import Callable
from typing import Any, Literal

from raylint.project.stamps import UNSETTLED, digest, stamp

EntryType = Literal["file", "folder", "link"]

Seen = dict[str, tuple[str, str]]
"""A question's letter and its path, to the path's stamp and the digest of the answer."""

CONTENT = "c"
_LISTING = "l"
_TARGET = "t"
_FIRST_LINE = "f"

_MOST_BYTES = 128 * 2**20

# What tools leave behind as they run. Were it listed, it would spoil the cache each time.
_TRANSIENT_FOLDERS = frozenset(
    {"__pycache__", ".ipynb_checkpoints", ".mypy_cache", ".pytest_cache", ".ruff_cache"}
    | {".raylint_cache", ".hypothesis"}
)
_TRANSIENT_SUFFIXES = ("~", ".swp", ".swo", ".swx", ".pyc", ".log", ".tmp", ".out", ".err", ".json")


class Disk:
    """Each method raises OSError as `open` does. A failure is recorded like any answer."""

    def __init__(self) -> None:
        self.seen: Seen = {}
        self._answers: dict[str, tuple[Any, tuple[str, str]]] = {}

    def branch(self) -> "Disk":
        """One that gives the same answers, and keeps its own record."""
        other = Disk()
        other._answers = self._answers
        return other

    def content(self, path: str) -> bytes:
        answer: bytes = self._ask(CONTENT + path)
        return answer

    def digest(self, path: str) -> str:
        self.content(path)
        return self.seen[CONTENT + path][1]

    def listing(self, folder: str) -> dict[str, EntryType]:
        answer: dict[str, EntryType] = self._ask(_LISTING + folder)
        return answer

    def names(self, folder: str) -> dict[str, EntryType]:
        """The listing, or nothing when there can be none."""
        try:
            return self.listing(folder)
        except OSError:
            return {}

    def target(self, path: str) -> tuple[EntryType, str]:
        """What a path leads to, past all links."""
        answer: tuple[EntryType, str] = self._ask(_TARGET + path)
        return answer

    def is_file(self, path: str) -> bool:
        try:
            return self.target(path)[0] == "file"
        except OSError:
            return False

    def first_line(self, path: str) -> bytes:
        """The `#!` line of an executable file; else nothing."""
        answer: bytes = self._ask(_FIRST_LINE + path)
        return answer

    def changes(self, before: Seen) -> list[str]:
        """The questions that now have another answer. All are recorded as seen again."""
        changed = []
        for question, (old_stamp, old_digest) in before.items():
            if old_stamp != UNSETTLED and stamp(question[1:]) == old_stamp:
                self.seen[question] = old_stamp, old_digest
            else:
                self._observe(question)
            if self.seen[question][1] != old_digest:
                changed.append(question)
        return changed

    def _ask(self, question: str) -> Any:
        if question not in self._answers:
            self._observe(question)
        answer, self.seen[question] = self._answers[question]
        if isinstance(answer, OSError):
            raise answer
        return answer

    def _observe(self, question: str) -> None:
        # Stamped before it is read, so that a change in between shows next time.
        before = stamp(question[1:])
        try:
            answer = _QUESTIONS[question[0]](question[1:])
        except OSError as error:
            answer = error
        except ValueError as error:  # a null character in the path
            answer = OSError(errno.EINVAL, str(error))
        self.seen[question] = before, digest(answer if isinstance(answer, bytes) else repr(answer))
        self._answers[question] = answer, self.seen[question]


def _content(path: str) -> bytes:
    status = os.stat(path)
    if not stat.S_ISREG(status.st_mode):
        raise OSError(errno.EINVAL, "Not a regular file")
    if status.st_size > _MOST_BYTES:
        raise OSError(errno.EFBIG, f"Larger than the limit of {_MOST_BYTES >> 20} MiB")
    with open(path, "rb") as file:
        return file.read()


def _listing(folder: str) -> dict[str, EntryType]:
    found: dict[str, EntryType] = {}
    with os.scandir(folder) as entries:
        for entry in entries:
            name = entry.name
            if name in _TRANSIENT_FOLDERS or name.startswith(".#"):  # the latter: Emacs's locks
                continue
            if entry.is_symlink():
                found[name] = "link"
            elif entry.is_dir():
                found[name] = "folder"
            elif entry.is_file() and not name.endswith(_TRANSIENT_SUFFIXES):
                found[name] = "file"
    return dict(sorted(found.items()))


def _target(path: str) -> tuple[EntryType, str]:
    return "folder" if stat.S_ISDIR(os.stat(path).st_mode) else "file", os.path.realpath(path)


def _first_line(path: str) -> bytes:
    mode = os.stat(path).st_mode
    if not stat.S_ISREG(mode) or not mode & 0o111:
        return b""
    with open(path, "rb") as file:
        return file.readline(256)


_QUESTIONS: dict[str, Callable[[str], Any]] = {
    CONTENT: _content,
    _LISTING: _listing,
    _TARGET: _target,
    _FIRST_LINE: _first_line,
}
