"""Cheap ways to tell that something has changed. Every run loads this, so it imports little."""

import os
import sys
import time

from raylint import __version__

try:
    from _blake2 import blake2b  # hashlib's own, without the cost of loading OpenSSL
except ImportError:
    from hashlib import blake2b

MISSING = "missing"
UNSETTLED = ""

_SECOND = 10**9


def digest(data: bytes | str) -> str:
    if isinstance(data, str):
        data = data.encode("utf-8", "surrogatepass")
    return blake2b(data, digest_size=16).hexdigest()


def stamp(path: str) -> str:
    """Text that changes when the file or folder does.

    UNSETTLED when it changed so lately that a second change could get the same times.
    """
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return MISSING
    changed = status.st_mtime_ns if os.name == "nt" else status.st_ctime_ns
    tick = 2 * _SECOND if changed % _SECOND == 0 else _SECOND // 30
    if time.time_ns() - changed < tick:
        return UNSETTLED
    return f"{status.st_mtime_ns} {status.st_ctime_ns} {status.st_size} {status.st_ino}"


def installation() -> str:
    """Changes with raylint's own code, with Python, and when a library is installed."""
    parts = [__version__, sys.version]
    for folder in sys.path:
        if folder.endswith("-packages"):
            parts.append(stamp(folder))
    pending = [os.path.dirname(os.path.dirname(__file__))]
    for folder in pending:
        with os.scandir(folder) as entries:
            for entry in entries:
                if entry.name.endswith(".py"):
                    status = entry.stat()
                    parts.append(f"{entry.path} {status.st_mtime_ns} {status.st_size}")
                elif "." not in entry.name and entry.name != "__pycache__" and entry.is_dir():
                    pending.append(entry.path)
    return digest("\n".join(sorted(parts)))
