"""File names as a forge wants them: from the checkout's root, whatever the working directory."""

import os


def repository_path(filename: str, root_variable: str) -> str:
    root = os.environ.get(root_variable)
    if root:
        inside = os.path.join(os.path.realpath(root), "")
        folder, name = os.path.split(os.path.abspath(filename))
        path = os.path.join(os.path.realpath(folder), name)
        if path.startswith(inside):
            filename = path.removeprefix(inside)
    return filename.replace(os.sep, "/")
