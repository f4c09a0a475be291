"""Patterns for paths, in the syntax of `.gitignore`.

pathspec judges whole paths, and so drops folders that git enters, as under `*` with `!*/`.
Here, as in git, a pattern is about one file or folder, and the caller goes down step by step.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase, translate
from functools import cache
from typing import NamedTuple

from raylint.project.paths import is_within, upward

_LONGEST = 1024  # `fnmatch` takes quadratic time on a line of brackets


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
        if not self.lines:
            return None
        rules, any_last_name = _compiled(self.lines)
        name = os.path.basename(path)
        if not any_last_name.match(name):
            return None
        inside = is_within(path, self.folder)
        names = path[len(self.folder) :].lstrip(os.sep).split(os.sep) if inside else [name]
        for rule in reversed(rules):
            if (is_folder or not rule.only_folders) and _matches(rule.steps, names):
                return not rule.negated
        return None

    def cover(self, file: str) -> bool:
        """Whether the file matches, or a folder that it is in."""
        inside = is_within(file, self.folder)
        paths = upward(file, self.folder)[:-1] if inside else [file]
        return any(self.verdict(path, path != file) for path in paths)


class _Rule(NamedTuple):
    steps: tuple[str, ...]
    """For `fnmatch`, one for each name in a path; `**` stands for any number of names."""
    negated: bool
    only_folders: bool


def _anchored(folder: str, pattern: str) -> str:
    if is_within(pattern, folder) and folder != os.path.dirname(folder):
        pattern = "." + pattern[len(folder) :]
    pattern = pattern.replace(os.sep, "/")
    return pattern[1:] if pattern.startswith("./") else pattern


@cache
def _compiled(lines: tuple[str, ...]) -> tuple[list[_Rule], re.Pattern[str]]:
    rules = [rule for line in lines if (rule := _rule(line))]
    return rules, re.compile("|".join(translate(rule.steps[-1]) for rule in rules))


def _rule(line: str) -> _Rule | None:
    text = line.rstrip(" ")
    if text.endswith("\\") and text != line:
        text += " "
    negated, only_folders = text.startswith("!"), text.endswith("/")
    text = text.removeprefix("!").removesuffix("/")
    if not text or line.startswith("#") or len(text) > _LONGEST:
        return None
    text = re.sub(r"\\([*?\[])|\\(.)", lambda m: m[2] or f"[{m[1]}]", text.replace("[^", "[!"))
    steps = text.removeprefix("/").split("/") if "/" in text else ["**", text]
    if steps[-1] == "**":  # What is inside a folder, and not the folder itself.
        steps.append("*")
    return _Rule(tuple(steps), negated, only_folders)


def _matches(steps: Sequence[str], names: Sequence[str]) -> bool:
    if not fnmatchcase(names[-1], steps[-1]):
        return False
    reached = {0}
    for step in steps:
        if step == "**" and reached:
            reached = set(range(min(reached), len(names) + 1))
        else:
            reached = {n + 1 for n in reached if n < len(names) and fnmatchcase(names[n], step)}
    return len(names) in reached
