"""Small facts about absolute, normalised paths."""

import os


def is_within(path: str, folder: str) -> bool:
    """True for the folder itself, too."""
    return path == folder or path.startswith(folder.rstrip(os.sep) + os.sep)


def upward(folder: str, top: str | None = None) -> list[str]:
    """The folder and its parents, up to `top` or to the root of the file system."""
    folders = [folder]
    while folder != top and (parent := os.path.dirname(folder)) != folder:
        folders.append(folder := parent)
    return folders


def shown(path: str) -> str:
    """How a path is printed: relative to the working directory, with forward slashes."""
    try:
        return os.path.relpath(path).replace(os.sep, "/")
    except ValueError:  # on another Windows drive
        return path
