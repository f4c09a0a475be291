"""What a check reports, before places become rows and columns."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from raylint.model.places import Place

Severity = Literal["error", "warning", "note"]


class Edit(NamedTuple):
    place: Place
    content: str
    """Lines end in `\\n`; they take the file's own line ending when applied."""


@dataclass(frozen=True, slots=True)
class Fix:
    """Edits that are applied together or not at all."""

    message: str
    edits: tuple[Edit, ...]
    safe: bool = False


class Label(NamedTuple):
    place: Place
    message: str = ""


@dataclass(frozen=True, slots=True)
class Finding:
    severity: Severity
    message: str
    at: Label
    help: str
    related: tuple[Label, ...] = ()
    fix: Fix | None = None
    subjects: tuple[Place, ...] = ()
    """The launches that this is about, so that one cause gives one finding."""
    since: int | None = None
    """The first minor version of Ray 2 on which this holds, if it does not hold on all."""
    raises: tuple[str, ...] = ()
    """The exceptions that Ray raises for it. Code that expects one is left alone."""
    code: str = ""
    """Filled in from the rule that reported it."""
