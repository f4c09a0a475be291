"""Patterns for paths, in the syntax of `.gitignore`."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from raylint.project.paths import is_within

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec


class Patterns(NamedTuple):
    folder: str
    """What the patterns are relative to. Outside it, they match by a path's last name."""
    lines: tuple[str, ...]

    @classmethod
    def given(cls, folder: str, patterns: Iterable[str]) -> Patterns:
        """From settings or options, where people also write `./old` and whole paths."""
        return cls(folder, tuple(_anchored(folder, pattern) for pattern in patterns))

    def verdict(self, path: str, is_folder: bool = False) -> bool | None:
        """True when the path matches, False when a `!` pattern takes it back, else None."""
        if not self.lines or path == self.folder:
            return None
        inside = is_within(path, self.folder)
        relative = path[len(self.folder) :].lstrip(os.sep) if inside else os.path.basename(path)
        return _compiled(self.lines).check_file(relative + "/" * is_folder).include


def _anchored(folder: str, pattern: str) -> str:
    if is_within(pattern, folder) and folder != os.path.dirname(folder):
        pattern = "." + pattern[len(folder) :]
    return pattern.replace(os.sep, "/")[1:] if pattern[:2] in ("./", f".{os.sep}") else pattern


@cache
def _compiled(lines: tuple[str, ...]) -> GitIgnoreSpec:
    from pathspec import GitIgnoreSpec

    try:
        return GitIgnoreSpec.from_lines(lines)
    except (ValueError, re.error):
        # As in git, a malformed pattern matches nothing.
        return GitIgnoreSpec.from_lines(filter(_is_well_formed, lines))


def _is_well_formed(line: str) -> bool:
    from pathspec import GitIgnoreSpec

    try:
        GitIgnoreSpec.from_lines([line])
    except (ValueError, re.error):
        return False
    return True
