"""Keeping a project's outcome, and telling whether it still holds."""

from __future__ import annotations

import json
from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from raylint.linting.markers import may_hold_suppression
from raylint.linting.outcome import Outcome
from raylint.project.cache import Store
from raylint.project.disk import CONTENT, Disk, Seen
from raylint.project.words import encoded, holds_word, is_plain, words_in

if TYPE_CHECKING:
    from raylint.project.index import Index

_FEWEST_ENTRIES = 200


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
    bystanders = _Bystanders(entry["searched"])
    for question in changes:
        path = question[1:]
        if question[0] != CONTENT or path not in entry["bystanders"]:
            return None
        if bystanders.on_disk(path, now) != entry["bystanders"][path]:
            return None
    if now.seen != before:
        store.put(key, json.dumps({**entry, "seen": _rows(now.seen)}))
    disk.seen.update(now.seen)
    return Outcome.from_json(entry["outcome"])


def remember(
    store: Store, key: str, outcome: Outcome, reliance: Reliance, disk: Disk, index: Index
) -> None:
    bystanders = _Bystanders(reliance.searched)
    others = {path: bystanders.in_index(path, index) for path in outcome.files - reliance.read}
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


class _Bystanders:
    """Files that matter only for which of the searched words they hold."""

    def __init__(self, searched: Iterable[str]) -> None:
        words = set(map(encoded, searched))
        self._plain = set(filter(is_plain, words))
        self._others = words - self._plain

    def on_disk(self, path: str, disk: Disk) -> list[str] | None:
        from raylint.project.relevance import speaks_of_ray

        try:
            data = disk.content(path)
        except OSError:
            return None
        return None if speaks_of_ray(data) else self._held(path, data, data)

    def in_index(self, path: str, index: Index) -> list[str] | None:
        if path not in index.contents or index.glance(path).speaks_of_ray:
            return None
        return self._held(path, index.data(path), index.words(path))

    def _held(self, path: str, data: bytes, words: bytes) -> list[str] | None:
        """None for a file that is no bystander."""
        if not path.endswith((".py", ".ipynb")) or may_hold_suppression(data):
            return None
        held = self._plain & words_in(words) if self._plain else set()
        held.update(word for word in self._others if holds_word(data, word))
        return sorted(word.decode() for word in held)
