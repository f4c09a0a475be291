"""RAY208: a request is made, and then has no effect."""

from collections.abc import Iterator

from raylint.checks._wording import finding_of
from raylint.checks.rule import rule
from raylint.model.facts import Discard
from raylint.model.findings import Finding
from raylint.model.programs import Project


@rule("RAY208", "request-discarded")
def check(project: Project) -> Iterator[Finding]:
    for discard in project.all(Discard):
        yield finding_of(discard, "warning")
