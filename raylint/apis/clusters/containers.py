"""Commands inside YAML: a container's `command` and `args`, and scripts in other tools' files."""

import re

from raylint.apis.clusters.commands import Follower
from raylint.apis.clusters.reading import NOWHERE, Reading, Run
from raylint.apis.clusters.values import items, strings, text
from raylint.apis.clusters.wrappers import Whereabouts
from raylint.knowledge.commands import RAY_COMMAND
from raylint.model.data import Data, Items, Scalar, Table
from raylint.model.nodes import Start
from raylint.readers.shell import Command
from raylint.readers.shell_words import Word

_COMMAND_KEYS = ("entrypoint", "command", "args")
_SCRIPT_KEYS = ("run", "script")
_KUBERNETES_VARIABLE = re.compile(r"\$\(\w+\)")


def runs_ray(container: Table) -> bool:
    words = (s for key in _COMMAND_KEYS for s in strings(container.get(key)))
    return bool(RAY_COMMAND.search(" ".join(map(text, words))))


def read_container(reading: Reading, container: Table) -> list[Start]:
    """The nodes that a container's own command starts."""
    follower = Follower(reading)
    parts = [container.get(key) for key in _COMMAND_KEYS]
    lists = [item for part in parts if isinstance(part, Items) for item in items(part)]
    words = [word for item in lists if (word := _word(reading, item))]
    lines = [part for part in parts if isinstance(part, Scalar)]
    where = Whereabouts(None)
    if words and RAY_COMMAND.search(words[0].text):
        lines += [item for item in lists if isinstance(item, Scalar)]  # KubeRay joins them.
    elif words and not lines:
        follower.command(Command(tuple(words), words[-1].place, {}), where)
    return _finish(follower, lines, where)


def read_lines(reading: Reading, lines: list[Scalar]) -> list[Start]:
    """The nodes that these commands start, each command in a shell of its own."""
    return _finish(Follower(reading), lines, Whereabouts(None))


def _finish(follower: Follower, lines: list[Scalar], where: Whereabouts) -> list[Start]:
    for line in lines:
        if RAY_COMMAND.search(text(line)) and (word := _word(follower.reading, line)):
            follower.script(word.value, where)
    for invocation in follower.invocations:
        if invocation.submitted:  # Its cluster is wherever the other tool has put one.
            follower.reading.runs.append(Run(invocation, NOWHERE))
    return follower.starts.record()


def _word(reading: Reading, data: Data) -> Word | None:
    if (source := reading.content(data)) is None or data.place is None:
        return None
    return Word(source.masked(_KUBERNETES_VARIABLE), data.place)


def read_other_tool(reading: Reading, data: Data) -> None:
    """Plain Kubernetes, Compose and CI files define no cluster, but their commands can be wrong."""
    if not isinstance(data, Table):
        for item in items(data):
            read_other_tool(reading, item)
        return
    before, faults = len(reading.starts), len(reading.unreadable)
    if runs_ray(data):
        read_container(reading, data)
    for key in filter(data.field, _SCRIPT_KEYS):
        read_lines(reading, strings(data.get(key)))
    if not data.field("image"):
        del reading.unreadable[faults:]  # Outside a container, it may be PowerShell, or prose.
    for field in data.fields:
        if field.name not in (*_COMMAND_KEYS, *_SCRIPT_KEYS):
            read_other_tool(reading, field.value)
    if any(not start.head for start in reading.starts[before:]) and data.place:
        reading.joiners.add(data.place.file)
