"""What each entry point does, and the project as a whole."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from raylint.model.clusters import Cluster
from raylint.model.data import Table
from raylint.model.definitions import ClusterFiles, Invocation
from raylint.model.launches import Gathering, Launch
from raylint.model.places import Place, Unreadable
from raylint.model.versions import RayVersion


@dataclass(frozen=True, slots=True)
class Init:
    """One call of `ray.init`."""

    place: Place
    options: Table
    cluster: Cluster | None = None
    """The cluster that it starts, when it states amounts and joins none."""


@dataclass(frozen=True, slots=True)
class Program:
    """One entry point: a module's body, or a function that nothing was seen to call."""

    place: Place
    invocation: Invocation | None = None
    inits: tuple[Init, ...] = ()
    launches: tuple[Launch, ...] = ()
    gatherings: tuple[Gathering, ...] = ()

    def all_launches(self) -> Iterator[Launch]:
        for launch in self.launches:
            yield from launch.family()


@dataclass(frozen=True, slots=True)
class Project:
    version: RayVersion
    text: Callable[[str], str]
    """A file's decoded text, which places index."""
    programs: tuple[Program, ...] = ()
    cluster_files: ClusterFiles = ClusterFiles()
    unreadable: tuple[Unreadable, ...] = ()

    def source(self, place: Place) -> str:
        return self.text(place.file)[place.start : place.end]

    def launches(self) -> Iterator[Launch]:
        for program in self.programs:
            yield from program.all_launches()
