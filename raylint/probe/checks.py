"""The rules on nodes: RAY601 to RAY607, and RAY609."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from raylint.model.findings import Severity
from raylint.model.requests import CPU
from raylint.probe.facts import (
    FRAMEWORK_NAMES,
    Card,
    Framework,
    Node,
    Task,
    accelerator_types,
    cards_are_known,
    has_card,
    identity,
    most_gpus,
    offered_gpus,
    own_devices,
    sees_its_reservation,
)
from raylint.probe.remote.inspection import VISIBLE, in_use
from raylint.probe.words import gibibytes, gpu_names, models, setting
from raylint.reports.wording import counted, listed, number


class Verdict(NamedTuple):
    severity: Severity
    message: str
    help: str


class NodeFinding(NamedTuple):
    code: str
    verdict: Verdict
    node: Node


class Neighbours:
    """Which nodes offer or were handed each card, for nodes that share a machine."""

    def __init__(self, nodes: Iterable[Node]) -> None:
        self.offered: dict[str | None, set[str]] = defaultdict(set)
        self.reserved: dict[str | None, set[str]] = defaultdict(set)
        for node in nodes:
            if "machine" in node:
                for card in own_devices(node["machine"])[: offered_gpus(node)]:
                    self.offered[identity(card)].add(node["name"])
            for task in node.get("gpu_tasks", ()):
                self.reserved[identity(task["card"])].add(node["name"])
        self.offered[None] = self.reserved[None] = set()


def gpus_not_detected(node: Node, neighbours: Neighbours) -> Iterator[Verdict]:
    machine, offered = node["machine"], offered_gpus(node)
    own = [card for card in own_devices(machine) if card.get("mig_slices") != []]
    spare = [card for card in own[offered:] if not neighbours.offered[identity(card)]]
    hidden = [
        card
        for card in machine["cards"]
        if card["index"] not in {each["index"] for each in own_devices(machine)}
        and not (card.get("lost") or neighbours.offered[identity(card)])
    ]
    if spare:
        yield Verdict(
            "warning",
            f"Ray offers {counted(offered, 'GPU')}, and the node has {models(own)}",
            f"start Ray without `--num-gpus`, or with `--num-gpus={len(own)}`; "
            f"to keep a card from Ray on purpose, leave it out of {VISIBLE}",
        )
    elif hidden and not offered:
        yield Verdict(
            "note",
            f"Ray offers no GPU: {setting(machine['node_devices'])} hides {models(hidden)}",
            f"unset {VISIBLE} before Ray starts, unless the cards are someone else's",
        )
    elif machine["pci_cards"] and not machine["cards"] and not offered:
        absent = machine["nvml"] == "absent"
        why = "NVIDIA's driver is not installed" if absent else _driver_trouble(machine["nvml"])
        yield Verdict(
            # A container sees its host's bus, whether or not it was given a card.
            "note" if machine["container"] and machine["nvml"] in ("absent", "ok") else "warning",
            f"the machine has {counted(machine['pci_cards'], 'NVIDIA card')}, "
            f"and Ray offers none: {why}",
            "make `nvidia-smi` work where Ray runs, then restart Ray; "
            "a container also needs `--gpus` or an `nvidia.com/gpu` limit",
        )


def _driver_trouble(nvml: str) -> str:
    if nvml == "absent":
        return "NVIDIA's driver library is missing"
    return "the driver lists no card" if nvml == "ok" else f"NVML does not start ({nvml})"


def gpus_declared_but_absent(node: Node, _: Neighbours) -> Iterator[Verdict]:
    machine, offered = node["machine"], offered_gpus(node)
    broken = machine["nvml"] not in ("ok", "absent") and machine["pci_cards"]
    real = most_gpus(machine)
    if offered <= real or not (cards_are_known(machine) or broken):
        return
    fix = f"start Ray without `--num-gpus`, or with `--num-gpus={real}`"
    if not machine["cards"]:
        why = f": {_driver_trouble(machine['nvml'])}"
        fix = f"make `nvidia-smi` work where Ray runs; if there is no card, {fix}"
    elif lost := sum(card.get("lost", False) for card in machine["cards"]):
        why, fix = (
            f": the driver cannot reach {counted(lost, 'card')}",
            "see what `nvidia-smi` says",
        )
    elif any(card.get("mig_slices") == [] for card in machine["cards"]):
        why, fix = ": a card is in MIG mode and has no slice", "create slices, or turn MIG off"
    elif machine["node_devices"] is not None:
        why = f" in {setting(machine['node_devices'])}"
        fix = f"list each of the machine's cards in {VISIBLE} at most once, and no other"
    else:
        why = ""
    yield Verdict(
        "error",
        f"Ray offers {counted(offered, 'GPU')}, and the node has {real or 'none'}{why}",
        fix,
    )


def mixed_gpu_types(node: Node, _: Neighbours) -> Iterator[Verdict]:
    machine, types = node["machine"], accelerator_types(node)
    indexes = {device["index"] for device in own_devices(machine)[: offered_gpus(node)]}
    cards = [card for card in machine["cards"] if card["index"] in indexes and card.get("name")]
    if len({card["name"] for card in cards}) > 1:
        called = f", and Ray calls them all {listed(types)}" if types else ""
        yield Verdict(
            "warning",
            f"the node mixes {models(cards)}{called}: a task may get any of them",
            f"start one Ray node for each model, each with its own {VISIBLE} "
            "and a custom resource that names the model",
        )
    elif cards and types:
        first = machine["cards"][0]
        if all(_is_called(first, name) and not _is_called(cards[0], name) for name in types):
            yield Verdict(
                "warning",
                f"the node has {models(cards)}, and Ray calls it {listed(types)} "
                f"after the hidden {first['name']}",
                "ask for this node by a custom resource instead of `accelerator_type`",
            )


def _is_called(card: Card, accelerator_type: str) -> bool:
    words = re.split(r"[ -]", card.get("name") or "")
    return all(word in words for word in accelerator_type.split("-"))


_INSTALL = {
    "torch": "install a CUDA build of `torch`, not one from the `cpu` index",
    "tensorflow": "install `tensorflow[and-cuda]`, not `tensorflow-cpu`",
    "jax": "install `jax[cuda12]`, or the extra for your CUDA",
    "cupy": "install the CuPy package for your CUDA, such as `cupy-cuda12x`",
}
_OUTCOMES = {
    "cpu-build": "is a CPU build, and cannot use",
    "no-device": "cannot find",
    "failed": "fails on",
    "crashed": "crashes on",
    "hung": "hangs on",
}


def framework_cannot_use_gpu(node: Node, _: Neighbours) -> Iterator[Verdict]:
    machine = node["machine"]
    failures: dict[tuple[str, str], list[tuple[Task, Framework]]] = defaultdict(list)
    for task in node.get("gpu_tasks", ()):
        for result in task.get("frameworks", ()):
            # That a card which is not there cannot be found is RAY602.
            explained = result["status"] == "no-device" and not has_card(machine, task)
            if result["status"] != "ok" and not explained:
                failures[result["name"], result["status"]].append((task, result))
    for (name, status), found in failures.items():
        result = found[0][1]
        title = " ".join(filter(None, [FRAMEWORK_NAMES[name], result["version"]]))
        if result["cuda"]:
            title += f" (CUDA {result['cuda']})"
        everywhere = len(found) == len(node["gpu_tasks"])
        where = "the GPU" if everywhere else gpu_names(task for task, _ in found)
        fix = _INSTALL[name]
        if status != "cpu-build":
            driver = (
                f"; the driver supports CUDA up to {machine['cuda']}" if machine["cuda"] else ""
            )
            fix = (
                f"install a build that suits this card and driver, with its CUDA libraries{driver}"
            )
        yield Verdict(
            "warning" if status in ("cpu-build", "no-device", "hung") else "error",
            f"{title} {_OUTCOMES[status]} {where}: {result['reason']}",
            fix,
        )


def wrong_visible_devices(node: Node, neighbours: Neighbours) -> Iterator[Verdict]:
    machine, tasks = node["machine"], node.get("gpu_tasks", [])
    if wrong := [task for task in tasks if not sees_its_reservation(machine, task)]:
        task = wrong[0]
        visible = task["visible_devices"]
        seen = f"every card ({VISIBLE} is unset)" if visible is None else setting([visible])
        yield Verdict(
            "warning",
            f"a task that reserved {gpu_names([task])} sees {seen}",
            "unset RAY_EXPERIMENTAL_NOSET_CUDA_VISIBLE_DEVICES, unless every worker picks its "
            "card from `ray.get_gpu_ids()`"
            if task["noset"]
            else f"let Ray set {VISIBLE}: no runtime environment or start-up hook should",
        )
    own = {identity(device) or device["index"] for device in own_devices(machine)}
    foreign = [
        task
        for task in tasks
        if machine["node_devices"] is not None
        and (card := task["card"])
        and (identity(card) or card["index"]) not in own
    ]
    if foreign:
        yield Verdict(
            "error",
            f"tasks get {gpu_names(foreign)}, "
            f"outside the node's {setting(machine['node_devices'])}",
            f"remove {VISIBLE} from the runtime environment",
        )
    counts = Counter(identity(task["card"]) or str(task["gpu_ids"]) for task in tasks)
    if twice := [t for t in tasks if counts[identity(t["card"]) or str(t["gpu_ids"])] > 1]:
        yield Verdict(
            "error",
            f"{len(twice)} tasks that each reserved a whole GPU share {gpu_names(twice)}",
            f"list each card once in the node's {VISIBLE}, and not at all in a runtime environment",
        )
    if shared := [task for task in tasks if len(neighbours.reserved[identity(task["card"])]) > 1]:
        yield Verdict(
            "error",
            f"several Ray nodes on this machine hand out {gpu_names(shared)}",
            f"give each `ray start` on one machine its own {VISIBLE}",
        )


def gpu_used_outside_reservation(node: Node, neighbours: Neighbours) -> Iterator[Verdict]:
    for task in node.get("gpu_tasks", ()):
        card = task["card"]
        # A MIG card's memory is that of all its slices, and they may be other people's.
        if card and in_use(card) and "mig_slices" not in card:
            total = f" of {gibibytes(card['memory_total'])}" if card["memory_total"] else ""
            yield Verdict(
                "warning",
                f"Ray counts {gpu_names([task])} as free, "
                f"and {gibibytes(card['memory_used'] or 0)}{total} GiB of it are in use",
                "find the process with `nvidia-smi`: it is outside Ray, or a worker that reserved "
                "no GPU, or one that kept its memory after its task",
            )


def cpus_overcounted(node: Node, _: Neighbours) -> Iterator[Verdict]:
    offered, cpus = node["resources"].get(CPU, 0), node["machine"]["cpus"]
    usable = math.ceil(cpus["usable"])
    limits = {
        "machine": "the machine has",
        "affinity": "its CPU affinity allows",
        "quota": "its CPU quota allows",
    }
    if offered > usable:
        yield Verdict(
            "warning",
            f"Ray offers {counted(offered, 'CPU')}, "
            f"and {limits[cpus['limit']]} {number(cpus['usable'])}",
            f"start Ray with `--num-cpus={usable}`",
        )


_STEPS = {
    "inspection": "the node could not be inspected",
    "gpus": "a GPU task did not start",
    "frameworks": "the frameworks could not be tried",
}


def node_not_answering(node: Node) -> Iterator[Verdict]:
    if node["step"] == "done":
        return
    reason = node.get("failure", "no answer in time")
    fix = "see the node's raylet.err and worker logs in /tmp/ray/session_latest/logs"
    if reason == "no answer in time":
        fix = (
            f"raise --timeout if the node is only slow; otherwise try `nvidia-smi` on it, and {fix}"
        )
    elif "RuntimeEnv" in reason:
        fix = "mend the runtime environment; the node's runtime_env_setup logs have the whole error"
    yield Verdict("error", f"{_STEPS[node['step']]}: {reason}", fix)


_CHECKS: dict[str, Callable[[Node, Neighbours], Iterable[Verdict]]] = {
    "RAY601": gpus_not_detected,
    "RAY602": gpus_declared_but_absent,
    "RAY603": mixed_gpu_types,
    "RAY604": framework_cannot_use_gpu,
    "RAY605": wrong_visible_devices,
    "RAY606": gpu_used_outside_reservation,
    "RAY607": cpus_overcounted,
}


def check_nodes(nodes: list[Node]) -> list[NodeFinding]:
    neighbours = Neighbours(nodes)
    findings = [
        NodeFinding(code, verdict, node)
        for code, check in _CHECKS.items()
        for node in nodes
        if "machine" in node
        for verdict in check(node, neighbours)
    ]
    return findings + [
        NodeFinding("RAY609", verdict, node)
        for node in nodes
        for verdict in node_not_answering(node)
    ]
