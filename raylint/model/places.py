"""Places in source files."""

from typing import NamedTuple


class Place(NamedTuple):
    """A span of a file's decoded text, in code points. `file` is an absolute path."""

    file: str
    start: int
    end: int

    def contains(self, other: "Place") -> bool:
        return self.file == other.file and self.start <= other.start and other.end <= self.end

    def nests_with(self, other: "Place") -> bool:
        return self.contains(other) or other.contains(self)


class Unreadable(NamedTuple):
    """A file, or a part of one, that may matter and was not checked."""

    place: Place
    reason: str
    what: str = "file"
