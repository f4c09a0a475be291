"""The full work on one project, which the cache spares most runs."""

from functools import partial
from typing import NamedTuple

from raylint.linting.analyses import Analyses
from raylint.linting.locating import record_of, span_of
from raylint.linting.memory import Reliance
from raylint.linting.outcome import Outcome, Record, Site
from raylint.linting.suppressions import Suppressions
from raylint.linting.unused import unused_suppressions
from raylint.model.findings import Finding
from raylint.project.survey import Survey


class Examination(NamedTuple):
    outcome: Outcome
    findings: dict[Record, Finding]
    reliance: Reliance


def examine(survey: Survey, analyses: Analyses) -> Examination:
    workspace = survey.workspace
    suppressions = Suppressions(workspace)
    kept = [finding for finding in analyses.findings() if not suppressions.silences(finding)]
    kept += [
        finding
        for path in workspace.files
        for finding in unused_suppressions(path, suppressions, partial(analyses.could_report, path))
        if not suppressions.silences(finding)
    ]
    findings = {record_of(finding, workspace, suppressions.layout): finding for finding in kept}
    sites = [
        Site(span_of(place, workspace), kind.value, name, request, workload)
        for place, kind, name, request, workload in analyses.sites()
    ]
    projects = analyses.projects.values()
    parsed = frozenset(path for project in projects for path in project.read)
    outcome = Outcome(
        list(findings),
        sites,
        frozenset(workspace.files),
        survey.folders,
        parsed,
        survey.failures,
        {folder: target.version for folder, target in survey.targets.items()},
    )
    clusters = {target.cluster for target in survey.targets.values() if target.cluster}
    reported = {path for record in findings for path in record.files}
    scripts = {run.script for p in projects for run in p.cluster_files.invocations if run.script}
    consulted = (project.consulted for project in projects)
    reliance = Reliance(
        parsed.union(*consulted, workspace.opened, survey.pin_files, clusters, reported, scripts),
        frozenset(word for project in projects for word in project.searched),
    )
    return Examination(outcome, findings, reliance)
