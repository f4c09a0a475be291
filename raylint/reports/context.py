"""What a report needs besides the findings."""

from collections.abc import Callable
from typing import NamedTuple


class Context(NamedTuple):
    line: Callable[[str, int | None, int], str | None]
    """A row's text by file name, cell and row; None where the file cannot be read."""
    color: bool = False
    unicode: bool = True
    """Whether the output can encode more than ASCII."""
