"""How much of a project was understood, so that a clean run means something."""

from typing import NamedTuple

from raylint.model.launches import Kind, Launch
from raylint.model.places import Place
from raylint.model.programs import Project
from raylint.model.requests import CPU, GPU


class LaunchSite(NamedTuple):
    place: Place
    kind: Kind
    name: str
    unknown_request: str | None
    unknown_workload: str | None


def _site(project: Project, launch: Launch) -> LaunchSite:
    bundles = [launch.request, *launch.bundles()]
    request = next(filter(None, (bundle.unknown for bundle in bundles)), None)
    if request is None and not launch.certain and GPU in launch.varies:
        stated = launch.request.place_of(GPU)
        request = " ".join(project.source(stated).split()) if stated else "a condition"
    workload = launch.workload
    if request in (CPU, GPU):
        request = workload.name
    stop = workload.opaque.text if workload.opaque and not workload.found else None
    return LaunchSite(launch.place, launch.kind, workload.name, request, stop)


def coverage(project: Project) -> list[LaunchSite]:
    """Each launch in the source once, as it was best understood on any path to it."""
    best: dict[tuple[Place, Kind], LaunchSite] = {}
    for site in sorted(
        (_site(project, launch) for launch in project.launches() if launch.launched),
        key=lambda site: bool(site.unknown_request) + bool(site.unknown_workload),
    ):
        best.setdefault((site.place, site.kind), site)
    return sorted(best.values(), key=lambda site: (site.place, site.kind.value))
