"""Ways to save a file that keep every row and column: from its name and text to its bytes."""

import re
import zlib


def bom(name, text):
    return text.encode("utf-8-sig")


def crlf(name, text):
    return text.replace("\n", "\r\n").encode()


def lone_cr(name, text):
    return text.replace("\n", "\r" if name.endswith((".py", ".yaml")) else "\n").encode()


def mixed_endings(name, text):
    def ending(line):
        return line[1] + ("\r\n" if zlib.crc32(line[1].encode()) % 2 else "\n")

    return re.sub(r"(.*)\n", ending, text).encode()


def no_final_newline(name, text):
    return text.removesuffix("\n").encode()


def other_encoding(name, text):
    if name.endswith(".yaml"):
        return text.encode("utf-16")
    return text.encode("latin-1" if "coding: latin-1" in text else "utf-8")


SAVINGS = {
    each.__name__: each
    for each in (bom, crlf, lone_cr, mixed_endings, no_final_newline, other_encoding)
}
