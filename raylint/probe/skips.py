"""What was not tested, and why. None of it counts as passed."""

from collections.abc import Iterator
from typing import NamedTuple

from raylint.probe.facts import FRAMEWORK_NAMES, Node, cards_are_known, offered_gpus
from raylint.probe.words import gpu_names
from raylint.reports.wording import counted, listed


class Skip(NamedTuple):
    what: str
    reason: str
    node: Node | None = None


def skips_of(nodes: list[Node], *, quick: bool) -> list[Skip]:
    skips = [Skip(what, why, node) for node in nodes for what, why in _on_node(node, quick)]
    if not any(map(offered_gpus, nodes)):
        skips.append(Skip("GPU tasks and frameworks", "Ray offers no GPU"))
    elif quick:
        skips.append(Skip("frameworks", "--quick was given"))
    return skips


def _on_node(node: Node, quick: bool) -> Iterator[tuple[str, str]]:
    if "machine" not in node:
        yield "everything", "the node did not answer"
        return
    machine, offered = node["machine"], offered_gpus(node)
    if offered and not cards_are_known(machine):
        yield "cards", "they are not NVIDIA's, or NVML does not list them"
    if any(card.get("memory_used") is None and not card.get("lost") for card in machine["cards"]):
        yield "GPU memory", "the driver does not report it"
    tasks = node.get("gpu_tasks", [])
    if node["step"] != "done":
        what = "frameworks" if node["step"] == "frameworks" else "GPU tasks and frameworks"
        yield what, "the node did not finish"
        return
    if len(tasks) < offered:
        yield f"{offered - len(tasks)} of {counted(offered, 'GPU')}", "reserved by other work"
    if quick:
        return
    if busy := [task for task in tasks if task["busy"]]:
        yield f"frameworks on {gpu_names(busy)}", "the card may be in use"
    tried = [task for task in tasks if not task["busy"]]
    if any(not task["installed"] for task in tried):
        yield "frameworks", f"none of {listed(list(FRAMEWORK_NAMES.values()))} is installed"
    for name, title in FRAMEWORK_NAMES.items():
        if any(
            name in task["installed"] and all(each["name"] != name for each in task["frameworks"])
            for task in tried
        ):
            yield title, "the time ran out"
