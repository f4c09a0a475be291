"""Decoding a file as the program that it is written for would."""

import codecs
import re
from typing import NamedTuple

from raylint.readers.unreadable import UnreadableFile

# UTF-32 LE comes first: its mark starts with that of UTF-16 LE.
_MARKS = (
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_CODING_LINE = re.compile(
    rb"(?:[ \t\f]*(?:#[^\r\n]*)?(?:\r\n|\r|\n))??[ \t\f]*#[^\r\n]*?coding[:=][ \t]*([-\w.]+)"
)


class Encoding(NamedTuple):
    codec: str
    mark: bytes = b""
    errors: str = "strict"

    def decode(self, data: bytes) -> str:
        body = data[len(self.mark) :]
        try:
            text = body.decode(self.codec, self.errors)
            if self.codec != "utf-8":
                text.encode()  # Some codecs let half a surrogate pair through.
            return text
        except UnicodeDecodeError as error:
            row = body.count(b"\n", 0, error.start) + 1
            byte = body[error.start : error.start + 1].hex().upper()
            raise UnreadableFile(
                f"it is not valid {self.codec.upper()}: byte 0x{byte} on line {row}"
            ) from None
        except (LookupError, ValueError):
            raise UnreadableFile(f"it cannot be decoded as `{self.codec}`") from None

    def encode(self, text: str) -> bytes:
        return text.encode(self.codec, self.errors)


def unicode_encoding(data: bytes) -> Encoding:
    """UTF-8, unless a byte order mark says otherwise."""
    for mark, codec in _MARKS:
        if data.startswith(mark):
            return Encoding(codec, mark)
    return Encoding("utf-8")


def python_encoding(data: bytes) -> Encoding:
    encoding = unicode_encoding(data)
    if encoding.codec != "utf-8":
        raise UnreadableFile(
            f"it is saved as {encoding.codec[:6].upper()}, which Python cannot run; "
            "save it as UTF-8"
        )
    declared = _CODING_LINE.match(data, len(encoding.mark))
    if declared is None:
        return encoding
    name = declared[1].decode("ascii")
    codec = _codec_named(name)
    if codec is None:
        raise UnreadableFile(f"its `coding:` line names the unknown encoding `{name}`")
    if encoding.mark and codec != "utf-8":
        raise UnreadableFile(f"its `coding:` line says `{name}`, but it starts with a UTF-8 mark")
    return Encoding(codec, encoding.mark)


def shell_encoding(data: bytes) -> Encoding:
    """A shell reads bytes, so a Latin-1 comment is no fault."""
    encoding = unicode_encoding(data)
    if encoding.codec == "utf-8":
        return encoding._replace(errors="surrogateescape")
    return encoding


def _codec_named(name: str) -> str | None:
    # Python accepts Emacs's suffixes (`utf-8-unix`, `latin-1-dos`) on these two.
    spelt = name.lower().replace("_", "-") + "-"
    if spelt.startswith("utf-8-"):
        return "utf-8"
    if spelt.startswith(("latin-1-", "iso-8859-1-", "iso-latin-1-")):
        return "latin-1"
    try:
        return codecs.lookup(name).name
    except LookupError:
        return None
