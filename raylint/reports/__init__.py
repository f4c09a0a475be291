"""One module for each output format."""

from collections.abc import Sequence
from importlib import import_module

from raylint.model.diagnostics import Diagnostic
from raylint.reports.context import Context

__all__ = ["FORMATS", "Context", "render"]

FORMATS = ("full", "concise", "json", "github", "gitlab", "junit", "sarif")


def render(format: str, diagnostics: Sequence[Diagnostic], context: Context) -> str:
    """The whole report: empty, or ending in a newline."""
    report: str = import_module(f"raylint.reports.{format}").render(diagnostics, context)
    return report
