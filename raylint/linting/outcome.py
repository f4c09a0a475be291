"""All that one project's analysis leaves behind, in a form that the cache can hold."""

from collections.abc import Callable
from typing import Any, NamedTuple

from raylint.model.diagnostics import Diagnostic, Location, Related, Span, Suggestion, TextEdit
from raylint.model.versions import RayVersion


class Record(NamedTuple):
    diagnostic: Diagnostic
    """Not suppressed by a comment. Its file names are still absolute."""
    statement: str
    """The code that it is about, without layout, for baselines."""

    @property
    def file(self) -> str:
        return self.diagnostic.span.filename

    @property
    def files(self) -> list[str]:
        return [self.file, *(related.span.filename for related in self.diagnostic.related)]


class Site(NamedTuple):
    """A launch in the source, and the expressions that could not be worked out."""

    span: Span
    kind: str
    name: str
    unknown_request: str | None
    unknown_workload: str | None


class Outcome(NamedTuple):
    records: list[Record]
    sites: list[Site]
    files: frozenset[str]
    folders: frozenset[str]
    parsed: frozenset[str]
    failures: dict[str, str]
    versions: dict[str, RayVersion]
    """By folder."""

    def to_json(self) -> list[Any]:
        return [sorted(field) if isinstance(field, frozenset) else field for field in self]

    @classmethod
    def from_json(cls, fields: list[Any]) -> "Outcome":
        records, sites, files, folders, parsed, failures, versions = fields
        return cls(
            [Record(_diagnostic(diagnostic), statement) for diagnostic, statement in records],
            [Site(_span(span), *rest) for span, *rest in sites],
            frozenset(files),
            frozenset(folders),
            frozenset(parsed),
            failures,
            {folder: RayVersion(*version) for folder, version in versions.items()},
        )


def renamed(diagnostic: Diagnostic, rename: Callable[[str], str]) -> Diagnostic:
    return _with_spans(diagnostic, lambda span: span._replace(filename=rename(span.filename)))


def _diagnostic(fields: list[Any]) -> Diagnostic:
    return _with_spans(Diagnostic(*fields), _span)


def _with_spans(diagnostic: Diagnostic, convert: Callable[[Any], Span]) -> Diagnostic:
    fix = None
    if diagnostic.fix:
        applicability, message, edits = diagnostic.fix
        converted = tuple(TextEdit(convert(span), content) for span, content in edits)
        fix = Suggestion(applicability, message, converted)
    related = tuple(Related(convert(span), message) for span, message in diagnostic.related)
    return diagnostic._replace(span=convert(diagnostic.span), related=related, fix=fix)


def _span(fields: list[Any]) -> Span:
    filename, cell, start, end = fields
    return Span(filename, cell, Location(*start), Location(*end))
