"""A progress bar, for long runs on a terminal."""

import sys
import time
from collections.abc import Callable

from raylint.cli.streams import ERASE_LINE, is_terminal, write

_DELAY = 0.7
_INTERVAL = 0.1
_WIDTH = 24


def progress_bar() -> Callable[[int, int], None] | None:
    return _Bar().update if is_terminal(sys.stderr) else None


class _Bar:
    def __init__(self) -> None:
        self._due = time.monotonic() + _DELAY
        self._drawn = False

    def update(self, done: int, total: int) -> None:
        if done >= total:
            if self._drawn:
                write(sys.stderr, ERASE_LINE)
            self._drawn = False
        elif time.monotonic() >= self._due:
            self._due = time.monotonic() + _INTERVAL
            self._drawn = True
            bar = "#" * (_WIDTH * done // total)
            # The cursor goes back to the start, so that whatever comes next overwrites the bar.
            write(sys.stderr, f"{ERASE_LINE}Checking [{bar:-<{_WIDTH}}] {done}/{total}\r")
