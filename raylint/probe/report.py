"""The probe's outcome, for people. Everything that a node said goes through `plain_text`."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

from raylint.model.requests import CPU
from raylint.probe.facts import (
    FRAMEWORK_NAMES,
    Machine,
    Node,
    accelerator_types,
    cards_are_known,
    offered_gpus,
    own_devices,
    works,
)
from raylint.probe.outcome import Outcome
from raylint.probe.remote.inspection import VISIBLE
from raylint.probe.words import gibibytes, gpu_names, models
from raylint.reports import Context, render
from raylint.reports.terminal import Palette, aligned, plain_text
from raylint.reports.wording import counted, listed, number, place_name

_MOST_NAMES = 3
_COLUMNS = ("Node", "Ray offers", "Found", "Working GPUs")

Item = TypeVar("Item")


def report(outcome: Outcome, context: Context) -> str:
    return _Report(outcome, context).text()


def summary(outcome: Outcome, *, quick: bool) -> str:
    groups = {(f.code, f.verdict) for f in outcome.node_findings}
    severities = Counter(
        [v.severity for _, v in groups] + [d.severity for d in outcome.diagnostics]
    )
    found = [counted(severities[s], s) for s in ("error", "warning", "note") if severities[s]]
    skipped = len({skip[:2] for skip in outcome.skips})
    skipped += sum(each.status == "skipped" for each in outcome.workloads)
    sentences = [f"Found {listed(found)}" if found else "No problems found"]
    if skipped:
        sentences[0] += f"; {counted(skipped, 'test')} skipped"
    if outcome.hidden_notes:
        sentences.append(f"{counted(outcome.hidden_notes, 'note')} hidden (--notes shows notes)")
    if outcome.offered_gpus:
        working = f"{outcome.working_gpus} of {counted(outcome.offered_gpus, 'GPU')}"
        sentences.append(f"{working} {'reached' if quick else 'free and working'}")
    return " ".join(f"{sentence}." for sentence in sentences)


class _Report:
    def __init__(self, outcome: Outcome, context: Context) -> None:
        self._outcome, self._context = outcome, context
        self._palette = Palette(context.color)

    def text(self) -> str:
        outcome = self._outcome
        heading = (
            f"Ray {outcome.ray_version}, {counted(len(outcome.nodes), 'node')}: {outcome.target}"
        )
        sections = [
            [self._palette.bold(self._plain(heading))],
            self._nodes(),
            self._workloads(),
            *self._node_findings(),
            render("full", outcome.diagnostics, self._context).split("\n")[:-1],
            self._skips(),
        ]
        return "\n".join("".join(f"{line}\n" for line in lines) for lines in sections if lines)

    def _plain(self, text: str) -> str:
        return plain_text(text, self._context.unicode)

    def _table(self, heads: Sequence[str], rows: Sequence[Sequence[str]]) -> list[str]:
        cells = [[self._plain(cell).expandtabs(1) for cell in row] for row in (heads, *rows)]
        head, *body = ("  ".join(row).rstrip() for row in aligned(cells))
        return [self._palette.dim(head), *body]

    def _nodes(self) -> list[str]:
        groups = _grouped(self._outcome.nodes, _likeness)
        head, *rows = self._table(_COLUMNS, [(_title(same), *_cells(same[0])) for same in groups])
        lines = [head]
        for row, same in zip(rows, groups, strict=True):
            lines.append(row)
            lines += (self._palette.dim(f"  {self._plain(line)}") for line in _details(same))
        return lines

    def _workloads(self) -> list[str]:
        rows = [
            (
                place_name(each.span).rpartition(":")[0],
                each.kind if each.name == each.kind else f"{each.kind} {each.name}",
                each.request,
                f"skipped: {each.result}" if each.status == "skipped" else each.result,
            )
            for each in self._outcome.workloads
        ]
        return self._table(("Launch", "Workload", "Asks for", "Stand-ins"), rows) if rows else []

    def _node_findings(self) -> Iterator[list[str]]:
        palette = self._palette
        for same in _grouped(self._outcome.node_findings, lambda f: (f.code, f.verdict)):
            code, (severity, message, help), _ = same[0]
            yield [
                palette.severity(severity, f"{severity}[{code}]")
                + palette.bold(f": {self._plain(message)}"),
                f"{palette.frame(' -->')} {self._plain(_names(each.node for each in same))}",
                f"{palette.note('help')}: {self._plain(help)}",
            ]

    def _skips(self) -> list[str]:
        lines = []
        for same in _grouped(self._outcome.skips, lambda skip: skip[:2]):
            what, reason, node = same[0]
            where = f" on {_names(each.node for each in same if each.node)}" if node else ""
            lines.append(
                f"{self._palette.note('skipped')}: {self._plain(f'{what}{where}: {reason}')}"
            )
        return lines


def _grouped(items: Iterable[Item], key: Callable[[Item], object]) -> list[list[Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return list(groups.values())


def _names(nodes: Iterable[Node]) -> str:
    names = [node["name"] for node in nodes]
    if len(names) > _MOST_NAMES + 1:
        names[_MOST_NAMES:] = [f"{len(names) - _MOST_NAMES} more"]
    return f"node{'s' if len(names) > 1 else ''} {listed(names)}"


def _title(same: Sequence[Node]) -> str:
    name = same[0]["name"]
    if len(same) > 1:
        return f"{len(same)} like {name}"
    return f"{name} (head)" if same[0]["head"] else name


def _cells(node: Node) -> tuple[str, str, str]:
    gpus, types = offered_gpus(node), accelerator_types(node)
    offers = f"{number(node['resources'].get(CPU, 0))} CPU, {gpus} GPU"
    offers += f" ({', '.join(types)})" if types else ""
    if "machine" not in node:
        return offers, "no answer", "unknown"
    machine = node["machine"]
    cards = models(machine["cards"]) or ("no card" if cards_are_known(machine) else "unknown cards")
    working = f"{sum(works(machine, task) for task in node.get('gpu_tasks', ()))} of {gpus}"
    if node["step"] != "done":
        working = "unknown"
    return offers, f"{number(machine['cpus']['usable'])} CPU, {cards}", working if gpus else "-"


def _likeness(node: Node) -> object:
    """Which cards are free, and how full the others are, does not make nodes unlike."""
    if "machine" not in node:
        return node["head"], _cells(node)
    machine = node["machine"]
    setup = (machine["driver"], _mig(machine), _given(machine), node["cpu_task"]["visible_devices"])
    return node["head"], _cells(node), setup, *_frameworks(node)


def _details(same: Sequence[Node]) -> Iterator[str]:
    node = same[0]
    if "machine" not in node:
        return
    machine, tasks = node["machine"], node.get("gpu_tasks", [])
    if machine["cards"]:
        cuda = f" (CUDA {machine['cuda']})" if machine["cuda"] else ""
        yield f"driver {machine['driver'] or 'unknown'}{cuda}; {_memory(same)}; MIG {_mig(machine)}"
        if given := _given(machine):
            yield f"the node was given {given}"
    if machine["cards"] or offered_gpus(node):
        views = [f"{_devices(node['cpu_task']['visible_devices'])} with no GPU"]
        if tasks:
            lists = ", ".join(_devices(task["visible_devices"]) for task in tasks)
            views.append(f"{lists} with {gpu_names(tasks)}")
        yield f"a task's {VISIBLE}: {'; '.join(views)}"
    yield from _frameworks(node)


def _memory(same: Sequence[Node]) -> str:
    cards = [card for node in same for card in node["machine"]["cards"]]
    used = [amount for card in cards if (amount := card.get("memory_used")) is not None]
    if len(used) < len(cards):
        return "memory in use unknown"
    totals = listed(list(dict.fromkeys(gibibytes(card["memory_total"] or 0) for card in cards)))
    least, most = gibibytes(min(used)), gibibytes(max(used))
    if least == most:
        return f"{least} of {totals} GiB in use"
    amounts = f"{least} to {most}" if len(same) > 1 else listed([*map(gibibytes, used)])
    return f"{amounts} of {totals} GiB in use"


def _mig(machine: Machine) -> str:
    split = [
        f"on card {card['index']} ({counted(len(card['mig_slices']), 'slice')})"
        for card in machine["cards"]
        if "mig_slices" in card
    ]
    return listed(split) or "off"


def _given(machine: Machine) -> str | None:
    if machine["node_devices"] is None:
        return None
    return models(own_devices(machine)) or "no card"


def _frameworks(node: Node) -> Iterator[str]:
    tasks = node.get("gpu_tasks", [])
    results = [result for task in tasks for result in task.get("frameworks", ())]
    for same in _grouped(results, lambda result: result["name"]):
        first = same[0]
        build = f"CUDA {first['cuda']}" if first["cuda"] else "CUDA version unknown"
        build = "CPU build" if first["status"] == "cpu-build" else build
        passed = sum(result["status"] == "ok" for result in same)
        yield (
            f"{FRAMEWORK_NAMES[first['name']]} {first['version'] or '(version unknown)'}, {build}: "
            f"computed on {passed} of {counted(len(same), 'GPU')}"
        )


def _devices(visible: str | None) -> str:
    return "unset" if visible is None else f'"{visible}"'
