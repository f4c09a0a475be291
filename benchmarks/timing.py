"""Timing commands side by side."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

# They would change what is measured.
_UNSET = ("PYTHONDONTWRITEBYTECODE", "PYTHONPATH", "RAYLINT_CACHE_DIR", "RAYLINT_JOBS")


class Command(NamedTuple):
    words: Sequence[str | Path]
    folder: Path
    prepare: Callable[[], None] | None = None
    """Runs before each timing, and is not timed."""


class Usage(NamedTuple):
    seconds: float
    megabytes: float
    """The peak of the largest single process, workers included."""


def measure(command: Command) -> Usage:
    if command.prepare:
        command.prepare()
    environment = {name: value for name, value in os.environ.items() if name not in _UNSET}
    with tempfile.TemporaryFile() as messages:
        start = time.perf_counter()
        process = subprocess.Popen(
            command.words,
            cwd=command.folder,
            env=environment,
            stdout=subprocess.DEVNULL,
            stderr=messages,
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        messages.seek(0)
        text = messages.read().decode(errors="replace")
    # A linter exits with 1 for findings, and so does Python for a crash.
    if process.returncode not in (0, 1) or "Traceback (most recent" in text:
        sys.exit(f"{command.words[0]} failed, so its time means nothing:\n{text[-2000:]}")
    return Usage(seconds, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024))


def medians(rounds: int, *commands: Command) -> list[float]:
    """The commands take turns, so that a busy moment slows them alike."""
    times = [[measure(command).seconds for command in commands] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*times, strict=True)]
