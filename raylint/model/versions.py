"""Which Ray a project is judged by. Versions are minor numbers of Ray 2."""

from typing import NamedTuple

OLDEST = 9
NEWEST = 61


class RayVersion(NamedTuple):
    minor: int = NEWEST
    """The newest allowed version, within the supported range. It decides."""
    oldest: int = OLDEST
    supported: bool = True
    """False for a pin outside the range, where `minor` is the nearest known behaviour."""
    reason: str = "no pin was found"

    def __str__(self) -> str:
        return f"2.{self.minor}"
