"""A GPU that the program lets its user ask for, near a request that asks Ray for none.

This reads the code's text, not its values: a setting is dropped even while it holds zero.
"""

import re
from collections.abc import Iterator

from raylint.apis.session import Session
from raylint.evaluation.values import Module
from raylint.model.facts import GpuSetting, Tie
from raylint.model.launches import Kind, Launch
from raylint.model.places import Place
from raylint.model.requests import CPU, GPU, Bundle
from raylint.readers import syntax

_SETTING = re.compile(
    r"use_(gpus?|cuda)|(num_|n_)?gpus|(num_|n_)?gpus?_per_(trial|worker|actor|task|replica)", re.I
)
_FOR_EACH_WORKER = re.compile(r"gpus?_\w*(trial|worker|actor|task|replica)", re.I)
_PER_TRIAL = re.compile(r"\w*gpus?_per_trial", re.I)
_FLAG = re.compile(r"""add_argument\(\s*(?:["']-\w["'],\s*)?["'](--[\w-]+)["']([^)]*)""")
_SWITCHES = ("--cuda", "--gpu")
_PASSES_ALL_FLAGS = re.compile(
    r"vars\(|__dict__|dest=|[(,=]\s*\w*(args|opts?)\s*[,)]|return .*args"
)
_FILLS_A_GPU_KEY = re.compile(
    r"""(["'](GPU|gpu|num_gpus)["']\s*(:|\]\s*\+?=|,)|(dict|update)\([^()]*\b(GPU|gpu|num_gpus)=)"""
    r"(?!\s*0\s*[,})\n])"
)
_PLAIN_DECORATORS = re.compile(r"staticmethod|classmethod|command|option|\w+API|[Dd]eprecated")


def note_settings(s: Session, request: Bundle, launch: Launch | None = None) -> None:
    """`launch` is None for options that are given to code of the caller's choice."""
    if s.muted or request.gpus or (request.gpus is None and request.place_of(GPU)):
        return
    cpus = request.amounts[CPU].field if CPU in request.amounts else None
    written = cpus.written if cpus else None
    places = [launch.place if launch else None, request.place, written]
    found: dict[Place, tuple[str, Tie]] = {}
    for place in dict.fromkeys(filter(None, places)):
        module = s.m.modules.get(place.file)
        if module and re.search("gpu|cuda", module.text, re.I):
            near = _Near(s, module, place, request, launch, written)
            found |= {at: (name, tie) for at, name, tie in near.settings() if at not in found}
    at_launch = launch.place if launch else None
    s.record(*(GpuSetting(name, at, tie, request, at_launch) for at, (name, tie) in found.items()))


def _twin(name: str) -> str:
    return name.replace("cpu", "gpu").replace("CPU", "GPU")


class _Near:
    """The code around one place where a request is made or launched."""

    def __init__(
        self,
        s: Session,
        module: Module,
        place: Place,
        request: Bundle,
        launch: Launch | None,
        cpus: Place | None,
    ) -> None:
        self.s = s
        self.module = module
        self.place = place
        self.request = request
        self.launch = launch
        self.cpus = cpus
        name = re.fullmatch(r"(?:[\w.]+\.)?(\w+)", s.m.source(cpus))
        self.cpus_name = name[1] if name else ""
        self.functions = [
            node
            for node in syntax.enclosing(module.tree, place.start)
            if isinstance(node, syntax.Function) and node.body and place.start >= node.body[0].start
        ]

    def settings(self) -> Iterator[tuple[Place, str, Tie]]:
        yield from self._unread_parameters()
        yield from self._unread_variables()
        is_launch = self.launch is not None and self.place == self.launch.place
        if is_launch:
            yield from self._unread_flags()
        # What is read may reach the request on a path that the values at hand do not take.
        is_here = self.request.place is None or self.request.place.file == self.module.path
        if is_here and not _FILLS_A_GPU_KEY.search(self.module.text):
            if self.place == self.cpus:
                yield from self._beside_cpus()
            if is_launch:
                yield from self._for_trials()
                yield from self._flags_for_the_worker()

    def _at(self, node: syntax.Node, name: str) -> Place:
        return Place(self.module.path, node.start, node.start + len(name))

    def _unread_parameters(self) -> Iterator[tuple[Place, str, Tie]]:
        for function in self.functions:
            # pytest passes fixtures for their effect, and a decorator may read any argument.
            is_plain = not function.name.startswith("test") and all(
                _PLAIN_DECORATORS.fullmatch(getattr(_callee(decorator), "name", ""))
                for decorator in function.decorators
            )
            for parameter in function.parameters:
                name = parameter.name
                is_twin = name == _twin(self.cpus_name) != self.cpus_name
                if is_twin or (is_plain and _SETTING.fullmatch(name)):
                    if not self._variable_reads(name, function):
                        yield self._at(parameter, name), name, Tie.UNREAD

    def _variable_reads(self, name: str, scope: syntax.Node, besides: int = 0) -> bool:
        held = [n for n in syntax.walk(scope) if isinstance(n, syntax.Name)]
        return sum(n.name == name for n in held) > besides or any(
            n.name in ("locals", "globals") for n in held
        )

    def _unread_variables(self) -> Iterator[tuple[Place, str, Tie]]:
        scope = self.functions[-1] if self.functions else self.module.tree
        assigned: dict[str, list[syntax.Assign]] = {}
        for node in _assignments(scope.body):
            if isinstance(target := node.targets[0], syntax.Name):
                assigned.setdefault(target.name, []).append(node)
        for name, nodes in assigned.items():
            tie = self._tie_of_variable(name, nodes)
            if tie is None or self._variable_reads(name, scope, len(nodes)):
                continue
            if isinstance(scope, syntax.Function):
                is_shared = name not in scope.locals
            else:
                is_shared = self.s.project.mentions(name, self.module.path)
            if not is_shared:
                yield self._at(nodes[0], name), name, tie

    def _tie_of_variable(self, name: str, assignments: list[syntax.Assign]) -> Tie | None:
        is_twin = name == _twin(self.cpus_name) != self.cpus_name
        kind = self.launch.kind if self.launch else None
        if is_twin or (name == "use_gpu" and kind is Kind.TRAIN_WORKER):
            return Tie.UNREAD
        if kind is Kind.TRIAL and any(_is_a_gpu_request(node.value) for node in assignments):
            return Tie.UNREAD
        if _SETTING.fullmatch(name):
            return Tie.UNREAD if _FOR_EACH_WORKER.search(name) else Tie.NEARBY
        return None

    def _flags(self) -> Iterator[tuple[Place, str, list[int]]]:
        """Each GPU flag, and where its value may be read."""
        text = self.module.text
        for match in _FLAG.finditer(text):
            name = match[1][2:].replace("-", "_")
            if _SETTING.fullmatch(name) or (match[1] in _SWITCHES and "store_true" in match[2]):
                # `torch.cuda` and "cuda" are not the flag `--cuda`.
                pattern = rf"""(?<!torch)\.{name}\b(?!\()|(?:\[|get\(|attr\(.*)["']{name}["']"""
                reads = [read.start() for read in re.finditer(pattern, text)]
                yield Place(self.module.path, *match.span(1)), match[1], reads

    def _unread_flags(self) -> Iterator[tuple[Place, str, Tie]]:
        for at, flag, reads in self._flags():
            if not reads and not _PASSES_ALL_FLAGS.search(self.module.text):
                yield at, flag, Tie.UNREAD

    def _flags_for_the_worker(self) -> Iterator[tuple[Place, str, Tie]]:
        code = self.launch.workload.place if self.launch else None
        if code and code.file == self.module.path:
            worker = syntax.enclosing(self.module.tree, code.start)[-1]
            for at, flag, reads in self._flags():
                if reads and all(worker.start <= read < worker.end for read in reads):
                    yield at, flag, Tie.NEARBY

    def _beside_cpus(self) -> Iterator[tuple[Place, str, Tie]]:
        name, twin, project = self.cpus_name, _twin(self.cpus_name), self.s.project
        if _SETTING.fullmatch(name):
            yield self.place, name, Tie.AS_CPUS
        elif twin != name and not self._goes_to_the_worker(twin):
            if _FOR_EACH_WORKER.search(twin) and project.mentions(twin):
                yield self.place, twin, Tie.WORKER_TWIN
            elif project.uses(self.module.path, twin):
                yield self.place, twin, Tie.TWIN

    def _goes_to_the_worker(self, name: str) -> bool:
        """A worker that is told a number of GPUs may start the workers that hold them."""
        pattern = rf"\.remote\((?:[^()]|\([^()]*\))*\b{name}\b"
        return re.search(pattern, self.module.text) is not None

    def _for_trials(self) -> Iterator[tuple[Place, str, Tie]]:
        if self.launch and self.launch.kind is Kind.TRIAL:
            for parameter in (p for function in self.functions for p in function.parameters):
                if _PER_TRIAL.fullmatch(parameter.name):
                    yield self._at(parameter, parameter.name), parameter.name, Tie.NEARBY


def _callee(node: syntax.Node) -> syntax.Node:
    return node.function if isinstance(node, syntax.Call) else node


def _assignments(body: list[syntax.Node]) -> Iterator[syntax.Assign]:
    """Those of one scope."""
    for node in body:
        if isinstance(node, syntax.Assign):
            yield node
        elif isinstance(node, syntax.If | syntax.Loop | syntax.With | syntax.Try):
            yield from _assignments(syntax.children(node))


def _is_a_gpu_request(node: syntax.Node) -> bool:
    entries = node.entries if isinstance(node, syntax.Dict) else []
    keys = {str(getattr(entry.key, "value", "")).lower() for entry in entries}
    return "gpu" in keys and keys <= {"cpu", "gpu", "memory"}
