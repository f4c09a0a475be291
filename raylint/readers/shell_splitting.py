"""Cuts a script into simple commands by its quotes and brackets alone.

tree-sitter-bash rejects some valid scripts, and then loses commands near the place. This is the
second opinion: it finds those commands, and tells such a script from one that is really broken.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass

_MAX_DEPTH = 60
_CLOSERS = {"(": ")", "{": "}", "`": "`", '"': '"'}
_NAMES = {"(": "bracket", "{": "brace"}
_BLANKS = re.compile(r"(?<=`)[ \t]*#[^\n`]*(?=`)|(?:[ \t]|\\\n)+|(?<![^\s;&|(])#[^\n]*")
_KEYWORD = re.compile(r"(?:if|then|elif|else|while|until|do|time|!|\{)(?=\s)")
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*\+?=", re.ASCII)
_REDIRECTION = re.compile(r"(?:\d*|&|\{\w+\})(<<<|<<-?|[<>][<>&|]?)(?!\()[ \t]*")
_OPENER = re.compile(r"\$\(\(|\$[({]|`")
_BRACKET_IN_WORD = re.compile(r"[<>?*+@!=](?=\()|(?<==)(?=\()")
"""A process substitution, an extended pattern or an array."""
_SINGLE_QUOTED = re.compile(r"\$'(?:[^'\\]|\\.)*'|'[^']*'", re.DOTALL)


@dataclass(slots=True)
class SimpleCommand:
    start: int
    plain: str = ""
    """As long as the command, with the same words and expansions, and nothing to misread."""
    document: tuple[int, int] | None = None
    """Where the body of its here-document is."""

    @property
    def end(self) -> int:
        return self.start + len(self.plain)


@dataclass(slots=True)
class Fault(Exception):
    """A shell would stop at `offset`. Nothing from `start` to `end` is a command."""

    reason: str
    offset: int
    start: int = 0
    end: int = 0


def split(text: str) -> tuple[list[SimpleCommand], list[Fault]]:
    splitter = _Splitter(text)
    try:
        splitter.commands_until("")
    except Fault as fault:
        splitter.faults.append(Fault(fault.reason, fault.offset, splitter.outermost, len(text)))
    return splitter.commands, splitter.faults


def innermost(commands: Iterable[SimpleCommand]) -> list[SimpleCommand]:
    """In the order of the text, without those that have another inside them."""
    kept: list[SimpleCommand] = []
    for command in sorted(commands, key=lambda command: command.end):
        if not kept or kept[-1].end < command.start:
            kept.append(command)
    return kept


def alone(commands: Iterable[SimpleCommand]) -> str:
    """A script of only these commands, each at its own offset."""
    text = ""
    for command in commands:
        text += "\n" * (command.start - len(text)) + command.plain
    return text


class _Splitter:
    def __init__(self, text: str) -> None:
        self.text = text
        self.at = self.depth = self.outermost = 0
        self.commands: list[SimpleCommand] = []
        self.faults: list[Fault] = []
        self.awaited: list[tuple[str, SimpleCommand]] = []
        """The here-documents that start on the next line, by their last word."""

    def take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := pattern.match(self.text, self.at):
            self.at = found.end()
        return found

    def commands_until(self, closer: str) -> None:
        brackets = 0
        while (character := self.text[self.at : self.at + 1]) and (brackets or character != closer):
            if self.take(_BLANKS) or self.take(_KEYWORD):
                continue
            if self.text.startswith("((", self.at):
                self.enclosed("(")
            elif character in ";&|()\n":
                brackets = max(0, brackets + (character == "(") - (character == ")"))
                self.at += 1
                if character == "\n":
                    self.documents()
            else:
                self.command(closer)

    def command(self, closer: str) -> None:
        command, parts, named = SimpleCommand(self.at), [], False
        if not self.depth:
            self.outermost = self.at
        while True:
            start = self.at
            if redirection := self.take(_REDIRECTION):
                self.word(closer)
                if redirection[1] in ("<<", "<<-"):
                    last_word = re.sub(r"""['"\\]""", "", self.text[redirection.end() : self.at])
                    self.awaited.append((last_word, command))
            elif not named and (assignment := self.take(_ASSIGNMENT)):
                parts.append(assignment[0] + self.word(closer))
                continue
            elif not self.take(_BLANKS):
                if not (word := self.word(closer)):
                    break
                parts.append(word)
                named = True
                continue
            parts.append(" " * (self.at - start))
        command.plain = "".join(parts).rstrip()
        if self.text.startswith("(", self.at) and not self.text.startswith("[[", command.start):
            reason = "the shell does not allow a `(` here without quotes"
            self.faults.append(Fault(reason, self.at, command.start, self.at))
        elif named:
            self.commands.append(command)

    def word(self, closer: str) -> str:
        parts = []
        while (character := self.text[self.at : self.at + 1]) not in ("", closer):
            start = self.at
            if self.take(_BRACKET_IN_WORD):
                self.enclosed("(")
                parts.append(_expansion(self.at - start))
            elif character in " \t\n;&|()<>":
                break
            else:
                parts.append(self.part(quoted=False))
        return "".join(parts)

    def part(self, quoted: bool) -> str:
        """Passes one character, quotation or expansion, and returns what stands in for it."""
        start, text = self.at, self.text
        if opener := self.take(_OPENER):
            self.at = start + (opener[0] != "`")
            self.enclosed(text[self.at], holds_commands=opener[0] in ("$(", "`"))
            return _expansion(self.at - start)
        if text[start] == '"':
            return self.enclosed('"')
        if quoted or not self.take(_SINGLE_QUOTED):
            if text[start] == "'" and not quoted:
                raise Fault("this quote is never closed", start)
            self.at = min(start + 1 + (text[start] == "\\"), len(text))
        return "_" * (self.at - start)

    def enclosed(self, opener: str, holds_commands: bool = False) -> str:
        start, closer = self.at, _CLOSERS[opener]
        self.at += 1
        self.depth += 1
        if self.depth > _MAX_DEPTH:
            raise Fault(f"it is nested more than {_MAX_DEPTH} levels deep", start)
        if holds_commands:
            self.commands_until(closer)
        parts = []
        while (character := self.text[self.at : self.at + 1]) != closer:
            if not character:
                raise Fault(f"this {_NAMES.get(opener, 'quote')} is never closed", start)
            if opener == "(" and self.take(_BLANKS):
                continue
            nested = character == opener == "("
            parts.append(self.enclosed(opener) if nested else self.part(quoted=opener == '"'))
        self.at += 1
        self.depth -= 1
        return f"_{''.join(parts)}_"

    def documents(self) -> None:
        for last_word, command in self.awaited:
            last = re.compile(rf"^\t*{re.escape(last_word)}(?=\)|$)", re.MULTILINE)
            found = last.search(self.text, self.at)
            command.document = self.at, found.start() if found else len(self.text)
            self.at = found.end() if found else len(self.text)
        self.awaited.clear()


def _expansion(length: int) -> str:
    return "${" + "_" * (length - 3) + "}" if length > 3 else "_" * length
