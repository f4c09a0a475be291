"""Reading a fixed file again, before anything is written."""

from raylint.readers.documents import Document, UnreadableFile, read_document


def fault_of(original: Document, data: bytes) -> str | None:
    """Why `data` may not replace the original, if there is a reason."""
    try:
        fixed = read_document(original.path, data, original.kind)
    except UnreadableFile as error:
        return f"the result could not be read: {error.reason}"
    return None if _parses(fixed) else "the result would not parse"


def _parses(document: Document) -> bool:
    # Each parser is slow to import, and most runs need one at most.
    if document.kind in ("python", "notebook"):
        from raylint.project.workers import parses

        return parses(document.source)
    return True
