"""A rule's page on a terminal."""

import re
from collections.abc import Iterator

from raylint.reports.terminal import Palette

_CODE_SPAN = re.compile(r"`[^`]+`")


def painted_page(page: str, palette: Palette) -> str:
    """Without colour the Markdown stays as it is, so that it can be piped."""
    if not palette.enabled:
        return page
    return "".join(line + "\n" for line in _painted(page.splitlines(), palette))


def _painted(lines: list[str], palette: Palette) -> Iterator[str]:
    fenced = False
    for line in lines:
        if line.startswith("```"):
            fenced = not fenced
        elif fenced:
            yield f"    {palette.dim(line) if line.lstrip().startswith('#') else line}".rstrip()
        elif line.startswith("#"):
            yield palette.frame(line.lstrip("# "))
        else:
            yield _CODE_SPAN.sub(lambda span: palette.bold(span[0]), line)
