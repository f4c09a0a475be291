"""Everything that one probe found."""

from dataclasses import dataclass, field
from typing import NamedTuple

from raylint.model.diagnostics import Diagnostic, Span
from raylint.probe.checks import NodeFinding
from raylint.probe.facts import Node, offered_gpus, working_gpus
from raylint.probe.skips import Skip
from raylint.probe.target import Target


class Workload(NamedTuple):
    """One launch, as its stand-ins fared."""

    span: Span
    kind: str
    name: str
    bundles: list[dict[str, float]]
    request: str
    status: str
    result: str
    concurrent: int | None
    idle_gpus: float | None
    limited_by: str | None


@dataclass
class Outcome:
    target: Target
    required_gpus: int | None = None
    ray_version: str = ""
    nodes: list[Node] = field(default_factory=list)
    node_findings: list[NodeFinding] = field(default_factory=list)
    diagnostics: list[Diagnostic] = field(default_factory=list)
    workloads: list[Workload] = field(default_factory=list)
    skips: list[Skip] = field(default_factory=list)
    hidden_notes: int = 0

    @property
    def sound_nodes(self) -> list[Node]:
        return [node for node in self.nodes if node["step"] == "done"]

    @property
    def offered_gpus(self) -> int:
        return sum(map(offered_gpus, self.nodes))

    @property
    def working_gpus(self) -> int:
        return working_gpus(self.nodes)

    @property
    def lacks_gpus(self) -> bool:
        return self.working_gpus < (self.required_gpus or 0)

    @property
    def autoscaler(self) -> bool:
        return any(node.get("autoscaler") for node in self.nodes)

    @property
    def severities(self) -> list[str]:
        on_nodes = [finding.verdict.severity for finding in self.node_findings]
        return [*on_nodes, *(diagnostic.severity for diagnostic in self.diagnostics)]
