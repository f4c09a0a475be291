"""GitHub Actions workflow commands, which become annotations on the pull request."""

from collections.abc import Sequence

from raylint.model.diagnostics import Diagnostic
from raylint.reports.context import Context
from raylint.reports.repository import repository_path
from raylint.reports.terminal import plain_text
from raylint.reports.wording import details, place_name

_LEVELS = {"error": "error", "warning": "warning", "note": "notice"}
_MESSAGE_ESCAPES = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_PROPERTY_ESCAPES = _MESSAGE_ESCAPES | str.maketrans({":": "%3A", ",": "%2C"})


def render(diagnostics: Sequence[Diagnostic], context: Context) -> str:
    return "".join(_command(each, context.unicode) for each in diagnostics)


def _command(diagnostic: Diagnostic, unicode: bool) -> str:
    span = diagnostic.span
    properties: dict[str, object] = {
        "title": f"raylint {diagnostic.code} ({diagnostic.name})",
        "file": repository_path(span.filename, "GITHUB_WORKSPACE"),
    }
    # A cell's rows are not the file's.
    if span.cell is None:
        properties |= {"line": span.location.row, "endLine": span.end_location.row}
        # GitHub takes columns only within one line.
        if span.location.row == span.end_location.row:
            properties |= {"col": span.location.column, "endColumn": span.end_location.column}
    listed = ",".join(
        f"{key}={plain_text(str(value).translate(_PROPERTY_ESCAPES), unicode)}"
        for key, value in properties.items()
    )
    # The log shows only the message, so it repeats the place.
    headline = f"{place_name(span)}: {diagnostic.code} {diagnostic.message}"
    message = "\n".join(plain_text(line, unicode) for line in (headline, *details(diagnostic)))
    return f"::{_LEVELS[diagnostic.severity]} {listed}::{message.translate(_MESSAGE_ESCAPES)}\n"
