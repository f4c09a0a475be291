"""RAY503: a group has no nodes, and nothing will ever start one."""

from collections.abc import Iterator

from raylint.checks._clusters import fits, groups, labels, requests_on
from raylint.checks._wording import who
from raylint.checks.rule import rule
from raylint.model.findings import Finding, Label
from raylint.model.launches import Launch
from raylint.model.nodes import Fleet, Halt, NodeGroup
from raylint.model.places import Place
from raylint.model.programs import Project
from raylint.model.requests import CPU, GPU

_MOST_SHOWN = 3


@rule("RAY503", "group-cannot-start")
def check(project: Project) -> Iterator[Finding]:
    for fleet, group in groups(project):
        halt = group.scaling.halt
        if halt is None:
            continue
        waiting = _waiting(fleet, group, project)
        has_room = halt is Halt.NO_AUTOSCALER
        if not (waiting or group.has_gpus or has_room):
            continue
        nothing_works = all(node.offers(CPU) == 0 for node in fleet.running)
        serious = waiting or (has_room and (group.has_gpus or nothing_works))
        reason, advice = _explanation(group, halt)
        consequence = ""
        if waiting:
            consequence = f", so {who(waiting[0][0])} waits forever"
        elif group.has_gpus and all(node.offers(GPU) == 0 for node in fleet.running):
            consequence = ", so the cluster has no GPU"
        needs = [(place, "only that group could run this") for _, place in waiting]
        yield Finding(
            "warning" if serious else "note",
            f"{'GPU ' if group.has_gpus else ''}{group.title} will never start{consequence}",
            Label(group.scaling.halted_at or group.place, reason),
            advice,
            labels(*needs[:_MOST_SHOWN]),
            subjects=tuple(dict.fromkeys(launch.place for launch, _ in waiting)),
        )


def _waiting(fleet: Fleet, group: NodeGroup, project: Project) -> list[tuple[Launch, Place]]:
    """The launches that this group could hold and no running node can, each with its request."""
    return [
        (launch, bundle.place_of(GPU) or bundle.place or launch.place)
        for launch, bundle in requests_on(fleet, project)
        if fits(bundle, [group.node]) and not fits(bundle, fleet.running)
    ]


def _explanation(group: NodeGroup, halt: Halt) -> tuple[str, str]:
    if group.pod is None:
        return "no workers are allowed", "raise `max_workers`"
    is_manifest = not group.pod.from_helm
    if halt is Halt.NO_ROOM:
        return "no replicas are allowed", "raise `maxReplicas`"
    if halt is Halt.SWITCHED_OFF and is_manifest:
        return "the group is suspended", "remove `suspend`"
    if halt is Halt.SWITCHED_OFF:
        whose = "" if group.scaling.halted_at else " by the chart's default"
        return f"the group is disabled{whose}", "set `disabled: false`"
    switch = "enableInTreeAutoscaling" if is_manifest else "head.enableInTreeAutoscaling"
    return (
        "no replicas, and autoscaling is off",
        f"set `replicas` to 1 or more, or set `{switch}: true`",
    )
