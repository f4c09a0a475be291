"""A GPU that the program lets its user ask for, and then never asks Ray for."""

import re

from raylint.apis.session import Session
from raylint.evaluation.values import Module
from raylint.model.launches import Launch
from raylint.model.places import Place
from raylint.model.requests import GPU
from raylint.model.workloads import Evidence, Sign
from raylint.readers import syntax

_ASKS_FOR_GPUS = re.compile(r"use_gpus?|(num_)?gpus|(num_)?gpus?_per_(trial|worker|actor|task)")
_FLAG = re.compile(r"""add_argument\(\s*(?:["']-\w["'],\s*)?["'](--[\w-]+)["']""")
_PASSES_ALL_FLAGS = re.compile(
    r"vars\(|__dict__|dest=|[(,=]\s*\w*(args|opts?)\s*[,)]|return .*args"
)


def unread_settings(s: Session, launch: Launch) -> list[Evidence]:
    """GPU parameters and flags that nothing reads, around a request that states no GPU."""
    request = launch.request
    if request.gpus or (request.gpus is None and request.place_of(GPU)):
        return []
    found = []
    for place in filter(None, (launch.place, request.place)):
        if (module := s.m.modules.get(place.file)) and "gpu" in module.text:
            found += _parameters(module, place)
            found += _flags(module) if place is launch.place else []
    return found


def _parameters(module: Module, place: Place) -> list[Evidence]:
    found = []
    for node in syntax.enclosing(module.tree, place.start):
        # pytest passes fixtures for their effect, and a decorator may read any argument.
        if not isinstance(node, syntax.Function) or node.decorators or node.name.startswith("test"):
            continue
        for parameter in node.parameters:
            name = parameter.name
            if _ASKS_FOR_GPUS.fullmatch(name) and not _reads(node, (name, "locals")):
                at = Place(module.path, parameter.start, parameter.start + len(name))
                found.append(Evidence(Sign.UNREAD_GPU_SETTING, at, name))
    return found


def _reads(function: syntax.Function, names: tuple[str, ...]) -> bool:
    return any(isinstance(n, syntax.Name) and n.name in names for n in syntax.walk(function))


def _flags(module: Module) -> list[Evidence]:
    found = []
    for match in _FLAG.finditer(module.text):
        name = match[1][2:].replace("-", "_")
        is_read = re.search(rf"""\.{name}\b|["']{name}["']""", module.text)
        if _ASKS_FOR_GPUS.fullmatch(name) and not is_read:
            if not _PASSES_ALL_FLAGS.search(module.text):
                at = Place(module.path, *match.span(1))
                found.append(Evidence(Sign.UNREAD_GPU_SETTING, at, match[1]))
    return found
