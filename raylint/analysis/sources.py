"""The project's Python files: finding, reading and searching them."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from tempfile import TemporaryDirectory

from raylint.model.places import Place, Unreadable
from raylint.project import relevance
from raylint.project.cache import Store
from raylint.project.stamps import digest
from raylint.project.workspace import Workspace
from raylint.readers import python, syntax
from raylint.readers.documents import UnreadableFile

SMALL_PROJECT = 60
"""Up to this many Python files, every import is followed at once."""

_WORTH_AN_INDEX = 50
_MOST_PARSED_BYTES = 4 * 2**20
_EMPTY = syntax.Module(0, 0, [], [], [])
_WORD = frozenset(b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_")


def holds_word(data: bytes, word: bytes) -> bool:
    start = data.find(word)
    while start >= 0:
        end = start + len(word)
        if _WORD.isdisjoint(data[max(start - 1, 0) : start] + data[end : end + 1]):
            return True
        start = data.find(word, start + 1)
    return False


def _ignore(path: str | None) -> None:
    pass


class Sources:
    def __init__(self, workspace: Workspace, store: Store) -> None:
        self.workspace = workspace
        self.store = store
        self.contents: dict[str, bytes] = {}
        self.unreadable: dict[str, Unreadable] = {}
        for path in workspace.files:
            try:
                self.contents[path] = workspace.data(path)
            except UnreadableFile as error:
                self.refuse(path, error.reason)
        self.python = [p for p in self.contents if workspace.kind(p) in ("python", "notebook")]
        self.is_small = len(self.python) <= SMALL_PROJECT
        self._is_python = frozenset(self.python)
        self._folders = {os.path.dirname(path) for path in self.python}
        for folder in list(self._folders):
            while folder.startswith(workspace.root) and folder != os.path.dirname(folder):
                self._folders.add(folder := os.path.dirname(folder))
        self.read_files: set[str] = set()
        self.searched: dict[str, list[str]] = {}
        self.on_parse: Callable[[str | None], None] = _ignore
        self._trees: dict[str, syntax.Module | None] = {}
        self._entries: dict[str, bool] = {}
        self._subclasses: dict[str, list[tuple[str, str]]] = {}
        self._patched: dict[str, set[str]] = {}
        self._questions: Counter[str] = Counter()
        self._indexes: dict[str, defaultdict[str, list[int]]] = {}
        self._holders: dict[str, list[str]] = {}
        self._located: dict[tuple[str, int, str, str], str | None] = {}
        self.script_folder = workspace.root

    def refuse(self, path: str, reason: str, offset: int = 0) -> None:
        self.unreadable[path] = Unreadable(Place(path, offset, offset), reason)

    def data(self, path: str) -> bytes:
        try:
            return self.contents.get(path) or self.workspace.data(path)
        except UnreadableFile:
            return b""

    def text(self, path: str) -> str:
        return self.workspace.document(path).text

    def is_entry(self, path: str) -> bool:
        if path not in self._entries:
            data = self.data(path)
            try:
                self._entries[path] = relevance.speaks_of_ray(data) and relevance.is_entry(
                    self.text(path)
                )
            except UnreadableFile:
                self._entries[path] = relevance.uses_ray(data)
        return self._entries[path]

    def read(self, path: str) -> tuple[syntax.Module, str] | None:
        if path.endswith("__init__.py") and not self.workspace.find(path):
            return _EMPTY, ""
        self.read_files.add(path)
        if path not in self._trees:
            try:
                self._trees[path] = None if path in self.unreadable else self._parse(path)
            except UnreadableFile as error:
                self._trees[path] = None
                self.refuse(path, error.reason, error.offset)
        tree = self._trees[path]
        return (tree, self.text(path)) if tree else None

    def trim(self) -> None:
        """Keeps a worker's memory bounded. A tree that is needed again comes from the store."""
        if sum(len(self.data(path)) for path in self._trees) > _MOST_PARSED_BYTES:
            self._trees.clear()
            self._indexes.clear()

    def _key(self, path: str) -> str:
        return f"syntax {self.workspace.kind(path)} {digest(self.data(path))}"

    @contextmanager
    def shared(self, several_workers: bool) -> Iterator[None]:
        """With no cache, workers still pass each other what they have parsed."""
        if self.store.enabled or not several_workers:
            yield
            return
        with ExitStack() as stack:
            stack.callback(setattr, self, "store", self.store)
            with suppress(OSError):
                folder = stack.enter_context(TemporaryDirectory(prefix="raylint-"))
                self.store = Store(os.path.join(folder, "syntax"))
            yield

    def _parse(self, path: str) -> syntax.Module:
        document = self.workspace.document(path)
        key = self._key(path)
        if (stored := self.store.get(key)) and (tree := syntax.load(stored)):
            return tree
        self.on_parse(path)
        try:
            tree = document.parsed(python.parse)
            if self.store.enabled:
                self.store.put(key, syntax.dump(tree))
        except RecursionError:
            raise UnreadableFile("it is nested too deeply") from None
        finally:
            self.on_parse(None)
        return tree

    def locate(self, module: str, level: int, importer: str) -> str | None:
        key = (module, level, os.path.dirname(importer), self.script_folder)
        if key not in self._located:
            self._located[key] = self._locate(*key)
        return self._located[key]

    def _locate(self, module: str, level: int, folder: str, script_folder: str) -> str | None:
        parts = module.split(".") if module else []
        if level:
            for _ in range(level - 1):
                folder = os.path.dirname(folder)
            return self._module_in(folder, parts, namespace=True)
        top = folder
        while self.workspace.find(os.path.join(top, "__init__.py")) and top != os.path.dirname(top):
            top = os.path.dirname(top)
        root = self.workspace.root
        for namespace in (False, True):
            for near in dict.fromkeys((top, script_folder)):
                if found := self._module_in(near, parts, namespace):
                    return found
            far = {self._module_in(f, parts, namespace) for f in (root, os.path.join(root, "src"))}
            if far - {None}:
                return far.difference([None]).pop() if len(far - {None}) == 1 else None
        return None

    def _module_in(self, folder: str, parts: list[str], namespace: bool) -> str | None:
        base = os.path.join(folder, *parts)
        package = os.path.join(base, "__init__.py")
        if self.workspace.find(package):
            return package
        if parts and self.workspace.find(f"{base}.py"):
            return f"{base}.py"
        return package if namespace and base in self._folders else None

    def script(self, name: str, is_module: bool, beside: str) -> str | None:
        if is_module:
            return self.locate(name, 0, beside)
        places = (os.path.dirname(beside), self.workspace.root)
        candidates = (os.path.normpath(os.path.join(folder, name)) for folder in places)
        return next((path for path in candidates if self.workspace.find(path)), None)

    def holding(self, word: str) -> list[str]:
        """The files, of any kind, that hold a word."""
        if word not in self._holders:
            wanted = word.encode()
            self._holders[word] = [
                p
                for p, data in self.contents.items()
                if wanted in data and holds_word(data, wanted)
            ]
        self.searched[word] = self._holders[word]
        return self._holders[word]

    def python_holding(self, word: str) -> list[str]:
        return [path for path in self.holding(word) if path in self._is_python]

    def mentions(self, word: str, besides: str | None = None) -> bool:
        return any(path != besides for path in self.holding(word))

    def uses(self, path: str, name: str) -> list[int]:
        """Where a file's code reads a name or an attribute, apart from comments and strings."""
        read = self.read(path)
        if read is None:
            return []
        tree, text = read
        nodes = (syntax.enclosing(tree, offset)[-1:] for offset in self._offsets(path, text, name))
        named = (
            node
            for found in nodes
            for node in found
            if isinstance(node, syntax.Name | syntax.Attribute)
        )
        return sorted({node.end - len(name) for node in named if node.name == name})

    def _offsets(self, path: str, text: str, name: str) -> list[int]:
        """A file that is asked about often gets an index, so that its length counts only once."""
        self._questions[path] += 1
        if self._questions[path] < _WORTH_AN_INDEX:
            return [match.start() for match in re.finditer(re.escape(name), text)]
        if path not in self._indexes:
            self._indexes[path] = defaultdict(list)
            for match in re.finditer(r"\w+", text):
                self._indexes[path][match[0]].append(match.start())
        return self._indexes[path][name]

    def importers(self, name: str, path: str) -> list[str]:
        """Other files that may use a name of this one: they also name its module or package."""
        folder, stem = os.path.split(os.path.splitext(path)[0])
        routes = {stem, os.path.basename(folder)} - {"__init__", ""}
        others = [other for other in self.holding(name) if other != path]
        related = {other for route in routes for other in self.holding(route)} if others else set()
        return [other for other in others if other in related]

    def is_mentioned(self, name: str, place: Place) -> bool:
        text = self.text(place.file)
        reads = [
            at
            for at in self.uses(place.file, name)
            if not re.match(r"\w+\s*=[^=]", text[at : at + 100])
        ]
        return bool(reads or self.importers(name, place.file))

    def may_be_patched(self, path: str, name: str) -> bool:
        stem = os.path.splitext(os.path.basename(path))[0]
        if stem not in self._patched:
            pattern = re.compile(rf"{re.escape(stem)}\.(\w+)\s*=[^=]".encode())
            found = (pattern.findall(self.contents[other]) for other in self.python_holding(stem))
            self._patched[stem] = {name.decode() for names in found for name in names}
        self.read_files.update(self.python_holding(stem))
        return name in self._patched[stem]

    def may_be_overridden(self, class_name: str, member: str) -> bool:
        """Whether a class that derives from this one, however far down, may define the member."""
        defines = f"def {member}(", f".{member} =", f" {member} =", f" {member}:"
        return any(sign in body for body in self._heirs(class_name, 3) for sign in defines)

    def _heirs(self, class_name: str, depth: int) -> list[str]:
        """The text of each class that derives from one of this name."""
        holders = self.python_holding(class_name)
        self.read_files.update(holders)
        if class_name not in self._subclasses:
            pattern = re.compile(
                rf"class (\w+)\([^)]*\b{re.escape(class_name)}\b.*?(?=\n[^\s#)]|\Z)", re.S
            )
            texts = (self.contents[path].decode("utf-8", "replace") for path in holders)
            self._subclasses[class_name] = [
                (m[1], m[0]) for text in texts for m in pattern.finditer(text)
            ]
        found = self._subclasses[class_name]
        further = (
            [body for name, _ in found for body in self._heirs(name, depth - 1)] if depth else []
        )
        return [body for _, body in found] + further
