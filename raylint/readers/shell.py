"""The commands that a shell script runs, in order, with simple variables filled in.

Nothing is executed. Both arms of a condition are read, short loops are unrolled, and a function is
read where it is called. What cannot be known becomes a hole in a word.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from raylint.model.places import Place
from raylint.readers.excerpts import HOLE, Excerpt
from raylint.readers.shell_words import MAX_WORDS, Expander, Value, Word

MAX_STEPS = 20_000
MAX_DEPTH = 60

_NOT_ASCII = re.compile(r"[^\x01-\x7f]")
_LEAVES_LOOP = re.compile(r"\b(?:break|continue|return|exit)\b")
_COUNTING = re.compile(
    r"for\s*\(\(\s*(\w+)\s*=([^;]+);([^;]+);\s*(?:\1\s*\+\+|\+\+\1|\1\s*\+=\s*1)\s*\)\)"
)
_SETS_UP_TOOLS = re.compile(r"activate|conda|bashrc|profile|modules?\b|/lmod")
_SUCCEEDS = re.compile(
    r"(?:ray|cd|export|source|\.|sleep|ulimit|conda|mkdir|echo|module|pip|set|unset)\s|\w+="
)
_READS = ("read", "mapfile", "readarray", "getopts", "printf", "let")


@dataclass(frozen=True, slots=True)
class Context:
    """The conditions under which a command runs."""

    branch: tuple[Place, ...] = ()
    """The arms of the conditions around it, outermost first."""
    repeated: bool = False
    """It is in a loop of unknown length."""
    retried: bool = False
    """That loop may well run it once."""


ALWAYS = Context()


@dataclass(frozen=True, slots=True)
class Command:
    words: tuple[Word, ...]
    place: Place
    environment: Mapping[str, Word]
    """The variables that the script exports to it."""
    context: Context = ALWAYS
    input: Excerpt | None = None
    """Its here-document."""


@dataclass(slots=True)
class Script:
    commands: list[Command] = field(default_factory=list)
    complete: bool = True
    """False when it may run more commands than these."""


def read(
    source: Excerpt,
    environment: Mapping[str, Word],
    arguments: Sequence[Word] | None = None,
    hosts: Sequence[str] | None = None,
    context: Context = ALWAYS,
) -> Script:
    """`hosts` is what `scontrol show hostnames` would print."""
    source = _with_line_feeds(source)
    root = _parse(source.text)
    reader = _Reader(source, environment, hosts)
    if arguments is not None:
        reader.variables["@"] = tuple(arguments)
    reader.script.complete = not root.has_error
    reader.run(root, context)
    for name, body in list(reader.functions.items()):
        if name not in reader.called:
            reader.variables.pop("@", None)
            reader.either([[body]], context)
    return reader.script


def parses(text: str) -> bool:
    return not _parse(text.replace("\r\n", "\n")).has_error


def _with_line_feeds(source: Excerpt) -> Excerpt:
    if "\r\n" not in source.text:
        return source
    lines = re.finditer(r"[^\r]+", source.text)
    return Excerpt((piece for line in lines for piece in source.cut(*line.span())), source.editable)


def _parse(text: str) -> Node:
    # One byte for each character, so that the parser's offsets are ours.
    return _parser().parse(_NOT_ASCII.sub("?", text).encode("ascii")).root_node


@cache
def _parser() -> Parser:
    return Parser(Language(tree_sitter_bash.language()))


class _Reader:
    def __init__(
        self, source: Excerpt, environment: Mapping[str, Word], hosts: Sequence[str] | None
    ) -> None:
        self.variables: dict[str, Value] = {name: (word,) for name, word in environment.items()}
        self.exported = set(environment)
        self.inherited = {name for name in environment if name.startswith("SLURM_")}
        self.expand = Expander(source, self.variables, self.output)
        self.hosts = hosts
        self.functions: dict[str, Node] = {}
        self.called: set[str] = set()
        self.locals: dict[str, Value | None] = {}
        self.script = Script()
        self.steps = self.depth = 0

    def run(self, node: Node, context: Context) -> None:
        self.steps += 1 + (node.end_byte - node.start_byte) // 2000
        if self.steps > MAX_STEPS or self.depth > MAX_DEPTH:
            self.script.complete = False
            self.variables.clear()
            return
        self.depth += 1
        visit: Callable[[Node, Context], None] = getattr(self, f"_{node.type}", self.sequence)
        visit(node, context)
        self.depth -= 1

    def sequence(self, node: Node, context: Context) -> None:
        for child in node.named_children:
            if child.type != "comment":
                self.run(child, context)

    def either(self, arms: Sequence[Sequence[Node]], context: Context) -> None:
        """Reads arms of which at most one runs. A variable that any changes is then unknown."""
        before = dict(self.variables)
        changed: set[str] = set()
        for arm in filter(None, arms):
            inner = replace(context, branch=(*context.branch, self.expand.place(arm[0])))
            for node in arm:
                self.run(node, inner)
            changed.update(n for n, old in before.items() if self.variables.get(n) is not old)
            self.restore(before)
        for name in changed:
            del self.variables[name]

    def restore(self, variables: Mapping[str, Value]) -> None:
        self.steps += len(variables) // 50
        self.variables.clear()
        self.variables.update(variables)

    def forget_assigned(self, node: Node) -> None:
        self.expand.forget_assigned(self.expand.text(node))

    def output(self, node: Node) -> str | None:
        """What a command substitution prints, for the commands that count nodes."""
        inner = node.named_children
        if len(inner) != 1 or inner[0].type != "command":
            return None
        name = inner[0].child_by_field_name("name")
        if name is None or "$(" in self.expand.text(inner[0]).replace("$((", ""):
            return None
        words = [word.text for word in self.expand.words(_arguments(inner[0]))]
        if words[:2] in (["scontrol", "show"],) and "".join(words[2:3]).startswith("hostname"):
            return "\n".join(self.hosts) if self.hosts else None
        if words[:1] == ["seq"] and 1 < len(words) < 4:
            first, last = (self.expand.number(word) for word in ["1", *words[1:]][-2:])
            if first is not None and last is not None and last - first < MAX_WORDS:
                return "\n".join(map(str, range(first, last + 1)))
        return None

    def _command(self, node: Node, context: Context, redirects: Sequence[Node] = ()) -> None:
        nodes = _arguments(node)
        redirects = [*node.children_by_field_name("redirect"), *redirects]
        for redirect in redirects:  # The grammar takes words after `> file` for more files.
            nodes += redirect.children_by_field_name("destination")[1:]
        words = self.expand.words(nodes)
        self.steps += len(words) // 8
        if node.has_error or not words:
            return
        name = words[0].text
        if name in self.functions:
            self.call(name, words[1:], node, context)
            return
        place = self.expand.source.place(node.start_byte, nodes[-1].end_byte)
        environment = {
            key: value[0] if (value := self.variables.get(key)) else Word.of(HOLE, place)
            for key in sorted(self.exported)
        }
        self.steps += len(environment) // 20
        for child in node.named_children:
            if child.type == "variable_assignment" and (pair := self.assignment(child)):
                environment[pair[0]] = pair[1][0] if pair[1] else Word.of(HOLE, place)
        document = next(filter(None, map(self.here_document, redirects)), None)
        self.script.commands.append(Command(tuple(words), place, environment, context, document))
        self.apply_builtin(node, words, redirects)

    def apply_builtin(self, node: Node, words: Sequence[Word], redirects: Sequence[Node]) -> None:
        name = words[0].text
        if name in _READS:
            for word in words[1:]:
                self.variables.pop(re.split(r"\W", word.text)[0], None)
            inputs = [r.child_by_field_name("destination") for r in redirects]
            if name in ("mapfile", "readarray") and len(words) == 3 and inputs and inputs[0]:
                lines = (self.output(inputs[0]) or HOLE).split("\n")
                self.variables[words[2].text] = tuple(Word.of(x, words[2].place) for x in lines)
        elif name == "shift" or (name == "set" and any(word.text == "--" for word in words)):
            self.variables.pop("@", None)
        elif name in ("source", ".", "eval") and not _SETS_UP_TOOLS.search(self.expand.text(node)):
            self.script.complete = False
            self.restore({k: v for k, v in self.variables.items() if k in self.inherited})

    def call(self, name: str, arguments: Sequence[Word], node: Node, context: Context) -> None:
        self.called.add(name)
        outer, self.locals = self.locals, {"@": self.variables.get("@")}
        self.variables["@"] = tuple(arguments)
        for child in node.named_children:
            if child.type == "variable_assignment":
                self.declare(child, local=True, export=True)
        self.run(self.functions[name], context)
        for key, value in self.locals.items():
            self.assign(key, value)
        self.locals = outer

    def here_document(self, redirect: Node) -> Excerpt | None:
        parts = {child.type: child for child in redirect.children}
        if "heredoc_body" not in parts or "heredoc_start" not in parts:
            return None
        body = parts["heredoc_body"]
        if re.search(r"""['"\\]""", self.expand.text(parts["heredoc_start"])):
            return Excerpt(self.expand.source.cut(body.start_byte, body.end_byte))
        return Excerpt(self.expand.word(body, document=True).value.pieces)

    def assignment(self, node: Node) -> tuple[str, Value | None] | None:
        target, written = node.child_by_field_name("name"), node.child_by_field_name("value")
        if target is None:
            return None
        name = self.expand.text(target)
        if target.type == "subscript" or node.has_error:
            return name.partition("[")[0], None
        place = self.expand.place(node)
        value: Value = (Word.of("", place),)
        if array := written is not None and written.type == "array":
            elements = written.named_children if written else []
            value = tuple(self.expand.words([e for e in elements if e.type != "comment"]))
        elif written is not None:
            value = (self.expand.word(written),)
        if self.expand.text(node)[len(name) :].startswith("+="):
            old = self.variables.get(name, (Word.of(HOLE, place),))
            if array or not old:
                value = old + value
            else:
                pieces = old[0].value.pieces + value[0].value.pieces
                value = (Word(Excerpt(pieces), place),) if len(pieces) < MAX_WORDS else ()
            if not 0 < len(value) <= MAX_WORDS:
                return name, None
        return name, value

    def assign(self, name: str, value: Value | None) -> None:
        if value is None:
            self.variables.pop(name, None)
        else:
            self.variables[name] = value

    def declare(self, node: Node, local: bool = False, export: bool = False) -> None:
        pair = self.assignment(node) if node.type == "variable_assignment" else None
        name = pair[0] if pair else self.expand.text(node)
        if local:
            self.locals.setdefault(name, self.variables.get(name))
        if pair or local:
            self.assign(name, pair[1] if pair else None)
        if export and name.isidentifier():
            self.exported.add(name)

    def _variable_assignment(self, node: Node, context: Context) -> None:
        self.declare(node)
        if "ray " in (text := self.expand.text(node)) and ("$(" in text or "`" in text):
            self.either([list(_substitutions(node))], context)

    def _declaration_command(self, node: Node, context: Context) -> None:
        words = self.expand.text(node).split()
        for child in node.named_children:
            self.declare(child, words[0] == "local", words[0] == "export" or "-x" in words[:2])
            if words[1:2] in (["-A"], ["-i"], ["-n"]):
                self.forget_assigned(child)

    def _unset_command(self, node: Node, context: Context) -> None:
        for child in node.named_children:
            self.variables.pop(self.expand.text(child), None)
            self.exported.discard(self.expand.text(child))

    def _function_definition(self, node: Node, context: Context) -> None:
        name, body = node.child_by_field_name("name"), node.child_by_field_name("body")
        if name and body:
            self.functions[self.expand.text(name)] = body

    def _redirected_statement(self, node: Node, context: Context) -> None:
        body = node.child_by_field_name("body")
        if body and body.type == "command":
            self._command(body, context, node.children_by_field_name("redirect"))
        elif body:
            self.run(body, context)

    def _compound_statement(self, node: Node, context: Context) -> None:
        if self.expand.text(node).startswith("(("):
            self.forget_assigned(node)
        else:
            self.sequence(node, context)

    def _subshell(self, node: Node, context: Context) -> None:
        variables, exported = dict(self.variables), set(self.exported)
        self.sequence(node, context)
        self.restore(variables)
        self.exported = exported

    def _list(self, node: Node, context: Context) -> None:
        # A long chain is as deep as it is long, so it is unwound here and not by recursion.
        steps: list[tuple[bool, Node]] = []
        while node.type == "list" and len(parts := node.named_children) >= 2:
            steps.append((any(child.type == "&&" for child in node.children), parts[-1]))
            node = parts[0]
        if node.type == "list":
            return
        self.run(node, context)
        sure = True
        for on_success, following in reversed(steps):
            sure = sure and on_success and bool(_SUCCEEDS.match(self.expand.text(node)))
            if sure:
                self.run(following, context)
            else:
                self.either([[following]], context)
            node = following

    def _if_statement(self, node: Node, context: Context) -> None:
        conditions = node.children_by_field_name("condition")
        clauses = [c for c in node.named_children if c.type in ("elif_clause", "else_clause")]
        for condition in conditions:
            self.run(condition, context)
        first = [c for c in node.named_children if c not in conditions and c not in clauses]
        self.either([first, *([clause] for clause in clauses)], context)

    def _case_statement(self, node: Node, context: Context) -> None:
        self.either([[c] for c in node.named_children if c.type == "case_item"], context)

    def _ERROR(self, node: Node, context: Context) -> None:
        self.forget_assigned(node)
        self.either([[child] for child in node.named_children], context)

    def _while_statement(self, node: Node, context: Context) -> None:
        self.forget_assigned(node)
        self.either([node.named_children], replace(context, repeated=True, retried=True))

    def _for_statement(self, node: Node, context: Context) -> None:
        variable, written = (
            node.child_by_field_name("variable"),
            node.children_by_field_name("value"),
        )
        values = self.expand.words(written) if written else None
        known = values is not None and all(word.known is not None for word in values)
        self.loop(
            node, self.expand.text(variable) if variable else "", values if known else None, context
        )

    def _c_style_for_statement(self, node: Node, context: Context) -> None:
        found = _COUNTING.match(self.expand.text(node))
        values = self.count(found, self.expand.place(node)) if found else None
        self.loop(node, found[1] if found else "", values, context)

    def count(self, header: re.Match[str], place: Place) -> list[Word] | None:
        values: list[Word] = []
        first = self.expand.number(header[2])
        for number in range(first, first + MAX_WORDS) if first is not None else ():
            self.steps += 1
            self.variables[header[1]] = (word := Word.of(str(number), place),)
            if not (more := self.expand.number(header[3])):
                return None if more is None else values
            values.append(word)
        return None

    def loop(self, node: Node, name: str, values: Sequence[Word] | None, context: Context) -> None:
        if (body := node.child_by_field_name("body")) is None:
            return
        leaves = bool(_LEAVES_LOOP.search(self.expand.text(body)))
        if values is not None and not leaves:
            for word in values:
                self.variables[name] = (word,)
                self.run(body, context)
            if values:
                return
        self.forget_assigned(node)
        self.variables.pop(name, None)
        if values != []:
            inner = replace(context, repeated=True, retried=context.retried or leaves)
            self.either([[body]], inner)


def _arguments(command: Node) -> list[Node]:
    return [*command.children_by_field_name("name"), *command.children_by_field_name("argument")]


def _substitutions(node: Node) -> Iterator[Node]:
    pending = [node]
    while pending:
        if (found := pending.pop()).type == "command_substitution":
            yield found
        else:
            pending += reversed(found.named_children)
