"""Findings for people: what will happen, every place involved, and what to write instead."""

from collections.abc import Iterator, Sequence

from raylint.model.diagnostics import Diagnostic
from raylint.reports.context import Context
from raylint.reports.frames import Mark, frames
from raylint.reports.terminal import Palette, plain_lines, plain_text
from raylint.reports.wording import advice


def render(diagnostics: Sequence[Diagnostic], context: Context) -> str:
    return "\n".join("\n".join(_lines(each, context)) + "\n" for each in diagnostics)


def _lines(diagnostic: Diagnostic, context: Context) -> Iterator[str]:
    palette = Palette(context.color)
    severity = diagnostic.severity
    yield palette.severity(severity, f"{severity}[{diagnostic.code}]") + palette.bold(
        f": {plain_text(diagnostic.message, context.unicode)}"
    )
    marks = [Mark(diagnostic.span, diagnostic.label, severity)]
    marks += (Mark(span, message, None) for span, message in diagnostic.related)
    yield from frames(marks, context)
    if text := advice(diagnostic):
        first, *rest = plain_lines(text, context.unicode)
        yield f"{palette.note('help')}: {first}"
        yield from (f"      {line}".rstrip() for line in rest)
