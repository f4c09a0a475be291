"""What the nodes report, and what follows from it."""

import re
from typing import Literal, TypedDict

from raylint.model.requests import ACCELERATOR_PREFIX, GPU
from raylint.probe.remote.inspection import find_device


class Card(TypedDict, total=False):
    """A card or a MIG slice. Memory is in bytes."""

    index: int
    lost: bool
    name: str | None
    uuid: str | None
    memory_total: int | None
    memory_used: int | None
    processes: int
    mig_slices: "list[Card]"
    """Present when MIG is on."""


class Cpus(TypedDict):
    usable: float
    limit: Literal["machine", "affinity", "quota"]


class Machine(TypedDict):
    nvml: str
    driver: str | None
    cuda: str | None
    cards: list[Card]
    python: str
    cpus: Cpus
    pci_cards: int
    unreadable_gpus: bool
    container: bool
    node_devices: list[str] | None
    """The CUDA_VISIBLE_DEVICES that the node started with."""


class Framework(TypedDict, total=False):
    name: str
    version: str | None
    cuda: str | None
    status: Literal["ok", "cpu-build", "no-device", "failed", "crashed", "hung"]
    reason: str


class Task(TypedDict, total=False):
    gpu_ids: list[str]
    visible_devices: str | None
    noset: bool
    card: Card | None
    busy: bool
    installed: list[str]
    frameworks: list[Framework]


class Node(TypedDict, total=False):
    """Keys appear as `step` advances."""

    id: str
    name: str
    hostname: str
    address: str
    head: bool
    resources: dict[str, float]
    step: Literal["inspection", "gpus", "frameworks", "done"]
    failure: str
    machine: Machine
    cpu_task: Task
    autoscaler: bool
    free_gpus: float
    gpu_tasks: list[Task]


FRAMEWORK_NAMES = {"torch": "PyTorch", "tensorflow": "TensorFlow", "jax": "JAX", "cupy": "CuPy"}
_REAL_UUID = re.compile(r"(GPU|MIG)-(?!0{8})[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def offered_gpus(node: Node) -> int:
    return int(node["resources"].get(GPU, 0))


def accelerator_types(node: Node) -> list[str]:
    names = [name for name in node["resources"] if name.startswith(ACCELERATOR_PREFIX)]
    return sorted(name.removeprefix(ACCELERATOR_PREFIX) for name in names)


def cards_are_known(machine: Machine) -> bool:
    """False where there may be GPUs that NVML does not list."""
    return bool(machine["cards"]) or not machine["unreadable_gpus"]


def own_devices(machine: Machine) -> list[Card]:
    """The cards and slices that the node was given, each once."""
    if machine["node_devices"] is None:
        return [card for card in machine["cards"] if not card.get("lost")]
    found = [find_device(machine["cards"], name) for name in machine["node_devices"]]
    return list({id(device): device for device in found if device}.values())


def most_gpus(machine: Machine) -> int:
    """A card in MIG mode is as many GPUs as it has slices."""
    return sum(len(device.get("mig_slices", [device])) for device in own_devices(machine))


def identity(card: Card | None) -> str | None:
    """What tells a card from those of other nodes. A placeholder UUID tells nothing."""
    uuid = card.get("uuid") if card else None
    return uuid if uuid and _REAL_UUID.fullmatch(uuid) else None


def has_card(machine: Machine, task: Task) -> bool:
    """Whether the id that a task was given can mean a real device."""
    if not cards_are_known(machine):
        return True
    if card := task["card"]:
        return card.get("mig_slices") != []
    slices = most_gpus(machine) if machine["node_devices"] is None else 0
    return any(name.isdigit() and int(name) < slices for name in task["gpu_ids"])


def sees_its_reservation(machine: Machine, task: Task) -> bool:
    visible = task["visible_devices"]
    if visible is None:
        return len(task["gpu_ids"]) == 1 and len(machine["cards"]) <= 1
    return len(task["gpu_ids"]) == 1 and visible.split(",") == task["gpu_ids"]


def works(machine: Machine, task: Task) -> bool:
    """A free, real card of its own, on which a framework computed if any was tried."""
    results = [each["status"] for each in task.get("frameworks", ())]
    computes = "ok" in results or not results
    return (
        computes
        and not task["busy"]
        and has_card(machine, task)
        and sees_its_reservation(machine, task)
    )


def working_gpus(nodes: list[Node]) -> int:
    return len(
        {
            identity(task["card"]) or (node["id"], *task["gpu_ids"])
            for node in nodes
            if node["step"] == "done"
            for task in node.get("gpu_tasks", ())
            if works(node["machine"], task)
        }
    )


def name_nodes(nodes: list[Node]) -> None:
    """By host, with the start of Ray's id where nodes share one."""
    hosts = [node["hostname"] for node in nodes]
    for node in nodes:
        host = node["hostname"]
        node["name"] = f"{host}/{node['id'][:6]}" if hosts.count(host) > 1 else host
