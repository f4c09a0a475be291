"""The process that talks to the cluster: orders come on standard input, and events go out.

It stands apart from the command so that Ray's hangs, crashes and output stay here, and so that
it can clear up when the command is killed: its input then ends. So does an empty line.
"""

import contextlib
import json
import os
import queue
import shutil
import signal
import sys
import tempfile
import threading
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

from raylint.errors import RaylintError
from raylint.probe.remote.inspection import tidy
from raylint.probe.target import Target

if TYPE_CHECKING:
    from raylint.probe.direct import Direct
    from raylint.probe.jobs import Jobs

# Ray puts Unix sockets under the scratch folder, and their paths hold about a hundred bytes.
_LONGEST_TEMPORARY_FOLDER = 20
_OVERTIME_SECONDS = 60


def main() -> None:
    events = os.fdopen(os.dup(1), "w")
    orders = os.fdopen(os.dup(0))
    os.dup2(2, 1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    sending = threading.Lock()

    def send(event: str, **facts: Any) -> None:
        with sending, contextlib.suppress(OSError):
            print(json.dumps({"event": event, **facts}), file=events, flush=True)

    brief = json.loads(orders.readline() or sys.exit())
    if hasattr(signal, "alarm"):
        signal.alarm(int(brief["seconds"]) + _OVERTIME_SECONDS)
    short = len(tempfile.gettempdir()) <= _LONGEST_TEMPORARY_FOLDER or os.name == "nt"
    scratch = Path(tempfile.mkdtemp(prefix="rl.", dir=None if short else "/tmp"))
    # Ray puts the driver's folder on its workers' path, and the user's has the user's code.
    os.chdir(scratch)
    way = _way(Target(*brief["target"]), brief["runtime_env"], scratch)
    waiting: queue.SimpleQueue[dict[str, Any]] = queue.SimpleQueue()

    def listen() -> None:
        try:
            while line := orders.readline().strip():
                waiting.put(json.loads(line))
            way.leave()
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
            os._exit(0)

    listener = threading.Thread(target=listen)
    listener.start()
    try:
        way.connect()
        send("connected")
        while True:
            order = waiting.get()
            way.carry_out({**order, "seconds": order["until"] - time.time()}, send)
            send("finished")
    except RaylintError as error:
        send("error", message=str(error))
    except Exception as error:
        send("error", message=tidy(f"Ray failed: {type(error).__name__}: {error}"))
    listener.join()


def _way(target: Target, runtime_env: dict[str, Any], scratch: Path) -> "Direct | Jobs":
    if target.way == "jobs":
        from raylint.probe.jobs import Jobs

        return Jobs(target, runtime_env)
    from raylint.probe.direct import Direct

    return Direct(target, runtime_env, scratch)
