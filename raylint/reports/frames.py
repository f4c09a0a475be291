"""Source lines with labelled spans underneath."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from raylint.model.diagnostics import Span
from raylint.reports.context import Context
from raylint.reports.terminal import Palette, plain_text, width
from raylint.reports.wording import place_name

_MOST_CHARACTERS = 140
"""A longer line is cut down to the part around its span."""
_LEAD_IN = 40
_MOST_ROWS = 4
"""A span of more rows shows only its first two and its last."""
_CUT = "..."


class Mark(NamedTuple):
    span: Span
    label: str
    severity: str | None
    """None for a related place."""


class _Underline(NamedTuple):
    """The part of a mark that lies on one row, as indexes into that row."""

    start: int
    end: int
    label: str
    severity: str | None


def frames(marks: Sequence[Mark], context: Context) -> Iterator[str]:
    """One frame for each file or cell, the first mark's first."""
    groups: dict[tuple[str, int | None], list[Mark]] = defaultdict(list)
    for mark in dict.fromkeys(marks):
        groups[mark.span.filename, mark.span.cell].append(mark)
    gutter = len(str(max(mark.span.end_location.row for mark in marks)))
    for index, group in enumerate(groups.values()):
        yield from _Frame(group, context, gutter).lines(":::" if index else "-->")


class _Frame:
    def __init__(self, marks: list[Mark], context: Context, gutter: int) -> None:
        self.marks = marks
        self.context = context
        self.gutter = gutter
        self.palette = Palette(context.color)

    def lines(self, arrow: str) -> Iterator[str]:
        first = self.marks[0].span
        yield f"{' ' * self.gutter}{self.palette.frame(arrow)} {self._plain(place_name(first))}"
        if not any(self._text(mark.span.location.row) for mark in self.marks):
            for mark in filter(lambda mark: mark.label, self.marks):
                yield f"{' ' * self.gutter} {self.palette.frame('=')} {self._plain(mark.label)}"
            return
        rows: dict[int, list[_Underline]] = defaultdict(list)
        for mark in self.marks:
            for row, underline in self._underlines(mark):
                rows[row].append(underline)
        yield self._beside("")
        previous = min(rows) - 1
        for row in sorted(rows):
            if row == previous + 2:  # The line takes no more room than the dots would.
                yield from self._row(row - 1, [])
            elif row > previous + 2:
                yield self.palette.frame(_CUT)
            yield from self._row(row, sorted(rows[row], key=lambda each: each[:2]))
            previous = row
        yield self._beside("")

    def _underlines(self, mark: Mark) -> Iterator[tuple[int, _Underline]]:
        first, last = mark.span.location, mark.span.end_location
        if last.row > first.row and last.column == 1:
            last = last._replace(row=last.row - 1, column=len(self._text(last.row - 1)) + 1)
        rows: Sequence[int] = range(first.row, max(first.row, last.row) + 1)
        if len(rows) > _MOST_ROWS:
            rows = (rows[0], rows[1], rows[-1])
        for row in rows:
            text = self._text(row)
            start = first.column - 1 if row == first.row else len(text) - len(text.lstrip())
            end = last.column - 1 if row == last.row else len(text.rstrip())
            if row == rows[-1] or start < end:
                label = mark.label if row == rows[-1] else ""
                yield row, _Underline(min(start, len(text)), end, label, mark.severity)

    def _row(self, row: int, underlines: list[_Underline]) -> Iterator[str]:
        text = self._text(row)
        if not underlines:
            yield self._beside(self._excerpt(text, 0), row)
        left = None
        for start, end, label, severity in underlines:
            if left is None or min(end, start + _LEAD_IN) > left + _MOST_CHARACTERS:
                left = max(0, start - _LEAD_IN) if end > _MOST_CHARACTERS else 0
                left = left if left > len(_CUT) else 0
                yield self._beside(self._excerpt(text, left), row)
            before = width(self._shown(text[left:start])) + (len(_CUT) if left else 0)
            length = width(self._shown(text[start : min(end, left + _MOST_CHARACTERS)]))
            drawn = f"{('^' if severity else '-') * max(length, 1)} {self._plain(label)}".rstrip()
            painted = (
                self.palette.severity(severity, drawn) if severity else self.palette.frame(drawn)
            )
            yield self._beside(" " * before + painted)

    def _excerpt(self, text: str, left: int) -> str:
        right = left + _MOST_CHARACTERS
        shown = self._shown(text[left:right])
        return f"{_CUT if left else ''}{shown}{_CUT if text[right:].strip() else ''}"

    def _beside(self, text: str, row: int | None = None) -> str:
        margin = self.palette.frame(str(row or "").rjust(self.gutter) + " |")
        return f"{margin} {text}".rstrip()

    def _text(self, row: int) -> str:
        span = self.marks[0].span
        return self.context.line(span.filename, span.cell, row) or ""

    def _shown(self, source: str) -> str:
        return self._plain(source.replace("\t", "    "))

    def _plain(self, text: str) -> str:
        return plain_text(text, self.context.unicode)
