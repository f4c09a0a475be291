"""The one exception that users see."""

from __future__ import annotations

TYPE_CHECKING = False  # `typing` is slow to import, and every run loads this module
if TYPE_CHECKING:
    from collections.abc import Iterable


class RaylintError(Exception):
    """raylint cannot do its job. The message is one line that names the cause."""


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """An ending for a message about an unknown word; empty when nothing is close."""
    from difflib import get_close_matches

    spelling = {each.lower(): each for each in known}
    close = get_close_matches(word.lower(), spelling, n=1, cutoff=0.7)
    return f"; did you mean `{spelling[close[0]]}`?" if close else ""
