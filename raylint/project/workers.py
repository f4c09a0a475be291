"""Worker processes. libcst can crash the process that runs it, so only they parse."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from multiprocessing.connection import Connection, wait
from typing import Any, Generic, TypeVar

JOBS_VARIABLE = "RAYLINT_JOBS"

_STACK = 256 << 20
_FRAME_WORDS = 1 << 17
_RECURSION = 20_000
_COLLECT_AFTER = 400_000

_Job = TypeVar("_Job")
_Result = TypeVar("_Result")
Announce = Callable[[str | None], None]
"""Tells the parent which file is being parsed, so that a crash can be put down to it."""


@dataclass(frozen=True)
class Crash:
    parsing: str | None


def worker_count(wanted: int) -> int:
    stated = os.environ.get(JOBS_VARIABLE, "")
    if stated.isdecimal() and int(stated) > 0:
        return int(stated)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return max(1, min(wanted, cores or 1))


def _serve(
    pipe: Connection, others: list[Connection], work: Callable[[Any, Announce], Any]
) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    for other in others:
        other.close()
    # Syntax trees hold no cycles, and looking for some doubles the time of a parse.
    gc.freeze()
    gc.set_threshold(_COLLECT_AFTER, 50, 50)
    warnings.simplefilter("ignore")
    sys.setrecursionlimit(_RECURSION)
    if not os.environ.get("RAYLINT_DEBUG"):
        quiet = os.open(os.devnull, os.O_WRONLY)
        os.dup2(quiet, 1)
        os.dup2(quiet, 2)

    def loop() -> None:
        try:
            while True:
                result = work(pipe.recv(), lambda path: pipe.send((False, path)))
                pipe.send((True, result))
                if gc.get_count()[1]:
                    # What was alive during a collection of young objects is garbage by now.
                    gc.collect()
                    gc.freeze()
        except (EOFError, OSError):
            pass

    # Python keeps frames in 16 KiB chunks, and maps and unmaps one each time that calls cross the
    # end of the last. After a huge first frame, there is as much room again in the same chunk.
    loop.__code__ = loop.__code__.replace(co_stacksize=_FRAME_WORDS)
    threading.stack_size(_STACK)
    thread = threading.Thread(target=loop)
    thread.start()
    thread.join()
    os._exit(0)


class _Worker(Generic[_Job]):
    def __init__(self, work: Callable[[_Job, Announce], Any], others: list[Connection]) -> None:
        forks = "fork" in multiprocessing.get_all_start_methods()
        context: Any = multiprocessing.get_context("fork" if forks else "spawn")
        self.pipe, theirs = context.Pipe()
        inherited = [self.pipe, *others] if forks else []
        self.process = context.Process(target=_serve, args=(theirs, inherited, work), daemon=True)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", DeprecationWarning)
            self.process.start()
        theirs.close()
        self.job: _Job | None = None
        self.parsing: str | None = None

    def stop(self) -> None:
        self.pipe.close()
        self.process.kill()
        self.process.join()


def run_all(
    work: Callable[[_Job, Announce], _Result], jobs: Sequence[_Job], count: int
) -> Iterator[tuple[_Job, _Result | Crash]]:
    """Each job with its result, as they finish. A crash costs one job, not the run."""
    waiting = list(reversed(jobs))
    busy: dict[Any, _Worker[_Job]] = {}
    idle: list[_Worker[_Job]] = []
    try:
        while waiting or busy:
            while waiting and len(busy) < count:
                worker = idle.pop() if idle else _Worker(work, list(busy))
                busy[worker.pipe] = worker
                worker.job = waiting.pop()
                worker.pipe.send(worker.job)
            for pipe in wait(list(busy)):
                worker = busy[pipe]
                assert worker.job is not None
                try:
                    finished, message = worker.pipe.recv()
                except (EOFError, OSError):
                    busy.pop(pipe).stop()
                    yield worker.job, Crash(worker.parsing)
                    continue
                if finished:
                    idle.append(busy.pop(pipe))
                    yield worker.job, message
                else:
                    worker.parsing = message
    finally:
        for worker in (*idle, *busy.values()):
            worker.stop()


def _parses(source: str, announce: Announce) -> bool:
    from raylint.readers.documents import UnreadableFile
    from raylint.readers.python import parse

    try:
        parse(source)
    except (UnreadableFile, RecursionError):
        return False
    return True


def parses(source: str) -> bool:
    """Whether Python source is valid, with no keyword repeated in a call."""
    return [result for _, result in run_all(_parses, [source], 1)] == [True]
