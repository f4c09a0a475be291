"""RAY001 for a file that the user named, although no Ray code leads to it."""

import warnings

from raylint.linting.outcome import Record
from raylint.project.disk import Disk


def is_plainly_readable(path: str, data: bytes) -> bool:
    """Python's own parser is loaded already, so it answers for nearly every file."""
    if path.endswith((".yaml", ".yml")):
        return True
    try:
        _compile(data)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return True


def unreadable_record(path: str, overlays: dict[str, bytes], disk: Disk) -> Record | None:
    """The slow and certain answer, which knows syntax newer than the running Python."""
    from dataclasses import replace

    from raylint.checks.unreadable_file import check as rule
    from raylint.linting.locating import record_of
    from raylint.linting.suppressions import Suppressions
    from raylint.model.places import Place, Unreadable
    from raylint.model.programs import Project
    from raylint.model.versions import RayVersion
    from raylint.project.workers import parses
    from raylint.project.workspace import Workspace
    from raylint.readers.documents import UnreadableFile

    workspace = Workspace("", [path], overlays=overlays, disk=disk)
    try:
        document = workspace.document(path)
        if document.kind != "python" or parses(document.source):
            return None
        reason, offset = _syntax_error(document.source)
    except UnreadableFile as error:
        reason, offset = error.reason, error.offset
    unreadable = (Unreadable(Place(path, offset, offset), reason),)
    (finding,) = rule.check(Project(RayVersion(), lambda _: "", unreadable=unreadable))
    finding = replace(finding, code=rule.code)
    suppressions = Suppressions(workspace)
    if suppressions.silences(finding):
        return None
    return record_of(finding, workspace, suppressions.layout)


def _syntax_error(source: str) -> tuple[str, int]:
    from raylint.readers.documents import LINE_END

    try:
        _compile(source)
    except SyntaxError as error:
        starts = [0, *(ending.end() for ending in LINE_END.finditer(source))]
        offset = starts[min(error.lineno or 1, len(starts)) - 1] + max(1, error.offset or 1) - 1
        return f"it is not valid Python ({error.msg})", min(offset, len(source))
    except (RecursionError, MemoryError):
        return "it is nested too deeply", 0
    except ValueError:
        pass
    return "it cannot be parsed as Python", 0


def _compile(source: str | bytes) -> None:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        compile(source, "<named>", "exec", dont_inherit=True)
