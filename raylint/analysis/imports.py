"""Which of the project's files an import, or a command line, names."""

import os
from collections.abc import Iterable

from raylint.project.workspace import Workspace


class Imports:
    def __init__(self, workspace: Workspace, python: Iterable[str]) -> None:
        self.workspace = workspace
        self.script_folder = workspace.root
        """That of the running script, which Python puts first on its path."""
        self._folders = {os.path.dirname(path) for path in python}
        for folder in list(self._folders):
            while folder.startswith(workspace.root) and folder != os.path.dirname(folder):
                self._folders.add(folder := os.path.dirname(folder))
        self._located: dict[tuple[str, int, str, str], str | None] = {}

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
