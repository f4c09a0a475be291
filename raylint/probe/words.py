"""Cards, devices and memory, in words."""

from collections import Counter
from collections.abc import Iterable, Sequence

from raylint.probe.facts import Card, Task
from raylint.probe.remote.inspection import VISIBLE
from raylint.reports.wording import listed, number


def gibibytes(size: float) -> str:
    return number(round(size / 2**30, 1))


def models(cards: Iterable[Card]) -> str:
    counts = Counter(card.get("name") or "unnamed card" for card in cards)
    return listed([f"{count} x {name}" for name, count in counts.items()])


def gpu_names(tasks: Iterable[Task]) -> str:
    ids = list(dict.fromkeys(name for task in tasks for name in task["gpu_ids"]))
    return f"GPU{'s' if len(ids) > 1 else ''} {listed(ids)}" if ids else "a GPU and got no id"


def setting(devices: Sequence[str] | None) -> str:
    if devices is None:
        return f"{VISIBLE} unset"
    return f'{VISIBLE}="{",".join(devices)}"'
