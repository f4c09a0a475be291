"""Keeping a project's outcome, and telling whether it still holds."""

import json
import re
from collections.abc import Iterable
from typing import NamedTuple

from raylint.linting.outcome import Outcome
from raylint.project.cache import Store
from raylint.project.disk import CONTENT, Disk, Seen

_FEWEST_ENTRIES = 200
_WORD = re.compile(r"\w+", re.ASCII)
_ONLY_WORDS = bytes(byte if _WORD.fullmatch(chr(byte)) else ord(" ") for byte in range(256))


class Reliance(NamedTuple):
    """What an outcome depends on, beyond which files there are."""

    read: frozenset[str]
    """Files whose content was used."""
    searched: frozenset[str]
    """Words that were sought in all the others."""


def recall(store: Store, key: str, disk: Disk) -> Outcome | None:
    """The outcome, if nothing that could change it has. `disk` learns what it rests on."""
    text = store.get(key)
    if text is None:
        return None
    entry = json.loads(text)
    before: Seen = {question: (stamp, answer) for question, stamp, answer in entry["seen"]}
    now = Disk()
    changes = now.changes(before)
    searched = _Words(entry["searched"])
    for question in changes:
        path = question[1:]
        if question[0] != CONTENT or path not in entry["bystanders"]:
            return None
        if _as_bystander(path, now, searched) != entry["bystanders"][path]:
            return None
    if now.seen != before:
        store.put(key, json.dumps({**entry, "seen": _rows(now.seen)}))
    disk.seen.update(now.seen)
    return Outcome.from_json(entry["outcome"])


def remember(store: Store, key: str, outcome: Outcome, reliance: Reliance, disk: Disk) -> None:
    searched = _Words(reliance.searched)
    others = {path: _as_bystander(path, disk, searched) for path in outcome.files - reliance.read}
    # Files that were fresh when they were read have settled by now, which helps the next run.
    now = Disk()
    if not now.changes(disk.seen):
        disk.seen.update(now.seen)
    entry = {
        "seen": _rows(disk.seen),
        "searched": sorted(reliance.searched),
        "bystanders": {path: words for path, words in others.items() if words is not None},
        "outcome": outcome.to_json(),
    }
    store.put(key, json.dumps(entry))
    store.prune(keep=_FEWEST_ENTRIES + 2 * len(outcome.files))


def _rows(seen: Seen) -> list[tuple[str, str, str]]:
    return [(question, *answer) for question, answer in seen.items()]


class _Words:
    def __init__(self, words: Iterable[str]) -> None:
        self._plain = {word.encode() for word in words if _WORD.fullmatch(word)}
        self._others = [word for word in words if not _WORD.fullmatch(word)]

    def held_by(self, data: bytes) -> list[str] | None:
        """None when that cannot be told for sure."""
        if any(word.encode("utf-8", "replace") in data for word in self._others):
            return None
        if not self._plain:
            return []
        held = self._plain.intersection(data.translate(_ONLY_WORDS).split())
        return sorted(word.decode() for word in held)


def _as_bystander(path: str, disk: Disk, searched: _Words) -> list[str] | None:
    """The searched words in a file that matters in no other way; else None."""
    from raylint.linting.markers import may_hold_suppression, may_pin
    from raylint.project.relevance import may_matter

    try:
        data = disk.content(path)
    except OSError:
        return None
    if may_matter(path, data) or may_hold_suppression(data) or may_pin(path, data):
        return None
    return searched.held_by(data)
