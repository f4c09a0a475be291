"""The model as bytes, for the way between processes and for the cache."""

import io
import pickle
import sys
from collections.abc import Callable
from dataclasses import fields, is_dataclass
from enum import Enum
from functools import cache
from operator import attrgetter
from typing import Any


def dumps(value: object) -> bytes:
    buffer = io.BytesIO()
    _Pickler(buffer, pickle.HIGHEST_PROTOCOL).dump(value)
    return buffer.getvalue()


def load_records(data: bytes) -> Any:
    """Builds raylint's records and nothing else, so the bytes cannot run anything."""
    return _RecordUnpickler(io.BytesIO(data)).load()


class _Pickler(pickle.Pickler):
    def reducer_override(self, value: object) -> Any:
        kind: type = type(value)
        arguments = _arguments_of(kind)
        return (kind, arguments(value)) if arguments else NotImplemented


@cache
def _arguments_of(kind: type) -> Callable[[Any], tuple[Any, ...]] | None:
    """Calling a dataclass is three times as fast as the way that it pickles itself."""
    if not _is_record(kind):
        return None
    if issubclass(kind, tuple):
        return tuple if hasattr(kind, "_fields") else None
    if not is_dataclass(kind) or any(each.kw_only or not each.init for each in fields(kind)):
        return None
    names = [each.name for each in fields(kind)]
    return attrgetter(*names) if len(names) > 1 else None


class _RecordUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> type:
        is_ours = module.startswith("raylint.") and module in sys.modules
        found = vars(sys.modules[module]).get(name) if is_ours else None
        if isinstance(found, type) and found.__module__ == module and _is_record(found):
            return found
        raise pickle.UnpicklingError(name)


def _is_record(kind: type) -> bool:
    """Building one only stores its arguments, and an instance cannot be called."""
    is_data = issubclass(kind, tuple | str | Enum) or is_dataclass(kind)
    return is_data and not any({"__call__", "__post_init__"} & vars(c).keys() for c in kind.__mro__)
