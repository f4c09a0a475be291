"""One JSON array, for scripts."""

import json
from collections.abc import Sequence
from typing import Any

from raylint.model.diagnostics import Diagnostic, Span, Suggestion
from raylint.reports.context import Context


def render(diagnostics: Sequence[Diagnostic], context: Context) -> str:
    return dumped([diagnostic_object(each) for each in diagnostics])


def dumped(value: object) -> str:
    """JSON in ASCII, which every output can encode and no terminal acts on."""
    return json.dumps(value, indent=2) + "\n"


def diagnostic_object(diagnostic: Diagnostic) -> dict[str, Any]:
    return {
        "code": diagnostic.code,
        "name": diagnostic.name,
        "severity": diagnostic.severity,
        "message": diagnostic.message,
        "help": diagnostic.help,
        "label": diagnostic.label,
        **_span(diagnostic.span),
        "related": [{"message": each.message, **_span(each.span)} for each in diagnostic.related],
        "fix": _fix(diagnostic.fix) if diagnostic.fix else None,
    }


def _span(span: Span) -> dict[str, Any]:
    return {
        "filename": span.filename,
        "cell": span.cell,
        "location": span.location._asdict(),
        "end_location": span.end_location._asdict(),
    }


def _fix(fix: Suggestion) -> dict[str, Any]:
    return {
        "applicability": fix.applicability,
        "message": fix.message,
        "edits": [{"content": edit.content, **_span(edit.span)} for edit in fix.edits],
    }
