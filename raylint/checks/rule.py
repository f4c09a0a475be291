"""What a check declares about itself."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from raylint.model.findings import Finding
from raylint.model.programs import Project

Check = Callable[[Project], Iterable[Finding]]


@dataclass(frozen=True, slots=True)
class Rule:
    code: str
    name: str
    check: Check
    yields_to: tuple[str, ...] = ()
    """More specific rules: where one reports the same subject, this one is silent."""


def rule(code: str, name: str, yields_to: tuple[str, ...] = ()) -> Callable[[Check], Rule]:
    return lambda check: Rule(code, name, check, yields_to)
