"""How every test starts Ray: on 127.0.0.1 only, and with no process left behind."""

import contextlib
import os
import signal
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

Command = Sequence[str | os.PathLike[str]]


def environment(scratch: Path) -> dict[str, str]:
    """This process's environment, with the settings that keep a local Ray to itself.

    Ray puts Unix sockets under `scratch`, so its path must be short: use `scratch_folder`.
    """
    # Without this file, Ray asks the cloud metadata services which cloud it is on.
    (scratch / "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
    # RAY_ADDRESS would join another cluster; workers without bytecode start very slowly.
    dropped = {"RAY_ADDRESS", "PYTHONDONTWRITEBYTECODE", "CUDA_VISIBLE_DEVICES"}
    return {name: value for name, value in os.environ.items() if name not in dropped} | {
        "HOME": str(scratch),
        "RAY_TMPDIR": str(scratch),
        "RAY_USAGE_STATS_ENABLED": "0",
        # A head from `ray start` posts one report even with usage statistics off.
        "RAY_USAGE_STATS_REPORT_URL": "off",
        # Otherwise Ray finds its own address by pointing a socket at a public DNS server.
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    }


@contextlib.contextmanager
def scratch_folder() -> Iterator[Path]:
    """A temporary folder whose path is short enough for Ray's sockets, unlike pytest's."""
    with tempfile.TemporaryDirectory(prefix="lo.", dir="/tmp", ignore_cleanup_errors=True) as name:
        yield Path(name)


@contextlib.contextmanager
def start(
    command: Command,
    *,
    scratch: Path | None = None,
    env: Mapping[str, str] | None = None,
    **options,
) -> Iterator[subprocess.Popen]:
    """Start `command` in a process group of its own, and end that group on the way out.

    Commands that share a `scratch` find each other's cluster. `env` adds variables, and
    `options` go to `subprocess.Popen`.
    """
    with contextlib.ExitStack() as stack:
        scratch = scratch or stack.enter_context(scratch_folder())
        options.setdefault("stdin", subprocess.DEVNULL)
        process = subprocess.Popen(
            command, env=environment(scratch) | dict(env or {}), start_new_session=True, **options
        )
        try:
            yield process
        finally:
            # Ray's workers leave the group, but exit as soon as their raylet is gone.
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()


def run(command: Command, *, timeout: float = 600, **options) -> subprocess.CompletedProcess[str]:
    """Run `command` to its end as `start` does, and return its status and output."""
    # Files, not pipes: Ray's daemons inherit them, and would hold a pipe open.
    with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
        with start(command, stdout=stdout, stderr=stderr, **options) as process:
            status = process.wait(timeout)
        outputs = []
        for stream in (stdout, stderr):
            stream.seek(0)
            outputs.append(stream.read().decode(errors="replace"))
    return subprocess.CompletedProcess(command, status, *outputs)
