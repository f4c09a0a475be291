"""JUnit XML: a suite for each file, and a failed test for each error and warning."""

from collections import defaultdict
from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from raylint.model.diagnostics import Diagnostic
from raylint.reports.context import Context
from raylint.reports.terminal import plain_text
from raylint.reports.wording import details, place_name


def render(diagnostics: Sequence[Diagnostic], context: Context) -> str:
    by_file: dict[str, list[Diagnostic]] = defaultdict(list)
    for diagnostic in diagnostics:
        by_file[plain_text(diagnostic.span.filename)].append(diagnostic)
    root = Element("testsuites", _counts("raylint", diagnostics))
    for filename, found in by_file.items():
        suite = SubElement(root, "testsuite", _counts(filename, found))
        suite.extend([_case(filename, each) for each in found])
    if not diagnostics:  # Jenkins fails a report without a test.
        suite = SubElement(root, "testsuite", _counts("raylint", ()))
        SubElement(suite, "testcase", name="no findings", classname="raylint")
    indent(root)
    body = tostring(root, encoding="us-ascii").decode()
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{body}\n'


def _counts(name: str, diagnostics: Sequence[Diagnostic]) -> dict[str, str]:
    notes = sum(each.severity == "note" for each in diagnostics)
    return {
        "name": name,
        "tests": str(len(diagnostics) or 1),
        "failures": str(len(diagnostics) - notes),
        "errors": "0",
        "skipped": str(notes),
    }


def _case(filename: str, diagnostic: Diagnostic) -> Element:
    case = Element(
        "testcase",
        name=plain_text(f"{diagnostic.code} {diagnostic.name} at {place_name(diagnostic.span)}"),
        classname=filename,
        file=filename,
    )
    if diagnostic.span.cell is None:
        case.set("line", str(diagnostic.span.location.row))
    # A note does not fail the run, so it must not fail the report.
    outcome = SubElement(case, "skipped" if diagnostic.severity == "note" else "failure")
    outcome.set("message", plain_text(diagnostic.message))
    if diagnostic.severity != "note":
        outcome.set("type", diagnostic.severity)
    outcome.text = "\n".join(map(plain_text, (diagnostic.message, *details(diagnostic))))
    return case
