"""Keeping each unit's outcome, so that an edit costs only the units that it can reach."""

import io
import pickle
import sys
from dataclasses import dataclass, field

from raylint.analysis.sources import Sources, holds_word
from raylint.model.places import Unreadable
from raylint.model.programs import Program
from raylint.project.stamps import digest

_PLAIN_DATA = ("raylint.model.", "raylint.analysis.reuse")
_MARKS = (
    "Unread",
    "Parameter",
    "WholeEnvironment",
    "DriverCheck",
    "IdsRead",
    "GpuLook",
    "Look",
    "Pattern",
)


@dataclass
class Outcome:
    programs: list[Program] = field(default_factory=list)
    unreadable: list[Unreadable] = field(default_factory=list)
    read: set[str] = field(default_factory=set)
    searched: dict[str, list[str]] = field(default_factory=dict)
    """Each word that was sought, and the files that held it."""


class _ModelOnly(pickle.Unpickler):
    """Builds the model's data classes and nothing else, so a stored entry cannot run anything."""

    def find_class(self, module: str, name: str) -> type:
        is_ours = module.startswith(_PLAIN_DATA) or (
            module.startswith("raylint.") and name in _MARKS
        )
        found = vars(sys.modules[module]).get(name) if is_ours and module in sys.modules else None
        if isinstance(found, type) and found.__module__ == module and found is not _ModelOnly:
            return found
        raise pickle.UnpicklingError(name)


class Outcomes:
    def __init__(self, sources: Sources, context: str) -> None:
        self._sources = sources
        # Adding or removing a file changes what imports resolve to, so it starts afresh.
        self._key = f"outcomes {context} {digest(repr(sources.workspace.files))}"
        self._enabled = sources.store.enabled and not sources.workspace.lone
        contents = sources.contents if self._enabled else {}
        self._digests = {path: digest(data) for path, data in contents.items()}

    def still_valid(self) -> dict[str, Outcome]:
        text = self._sources.store.get(self._key) if self._enabled else None
        if text is None:
            return {}
        try:
            digests, outcomes = _ModelOnly(io.BytesIO(text.encode("latin-1"))).load()
        except Exception:  # A damaged pickle can raise nearly anything.
            return {}
        changed = {
            path
            for path in self._sources.workspace.files
            if digests.get(path) != self._digests.get(path)
        }
        return {
            key: outcome for key, outcome in outcomes.items() if self._survives(outcome, changed)
        }

    def _survives(self, outcome: Outcome, changed: set[str]) -> bool:
        return changed.isdisjoint(outcome.read) and all(
            (path in holders) == holds_word(self._sources.data(path), word.encode())
            for path in changed
            for word, holders in outcome.searched.items()
        )

    def keep(self, outcomes: dict[str, Outcome]) -> None:
        if self._enabled:
            whole = {key: outcome for key, outcome in outcomes.items() if not outcome.unreadable}
            self._sources.store.put(
                self._key, pickle.dumps((self._digests, whole)).decode("latin-1")
            )
