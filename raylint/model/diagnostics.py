"""Findings as users get them: with file names, rows and columns."""

from typing import Literal, NamedTuple


class Location(NamedTuple):
    """Rows and columns start at 1, and columns count code points."""

    row: int
    column: int


class Span(NamedTuple):
    filename: str
    """Relative to the working directory."""
    cell: int | None
    location: Location
    end_location: Location
    """Exclusive."""


class Related(NamedTuple):
    span: Span
    message: str


class TextEdit(NamedTuple):
    span: Span
    content: str


class Suggestion(NamedTuple):
    applicability: Literal["safe", "unsafe"]
    message: str
    edits: tuple[TextEdit, ...]


class Diagnostic(NamedTuple):
    code: str
    name: str
    severity: Literal["error", "warning", "note"]
    message: str
    help: str
    span: Span
    label: str = ""
    related: tuple[Related, ...] = ()
    fix: Suggestion | None = None
