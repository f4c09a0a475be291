"""One line for each finding."""

from collections.abc import Sequence

from raylint.model.diagnostics import Diagnostic
from raylint.reports.context import Context
from raylint.reports.terminal import Palette, plain_text
from raylint.reports.wording import place_name


def render(diagnostics: Sequence[Diagnostic], context: Context) -> str:
    palette = Palette(context.color)
    return "".join(
        f"{palette.bold(plain_text(place_name(each.span), context.unicode))}: "
        f"{palette.severity(each.severity, f'{each.severity}[{each.code}]')} "
        f"{plain_text(each.message, context.unicode)}\n"
        for each in diagnostics
    )
