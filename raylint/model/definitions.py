"""What manifests, launcher files and shell scripts say."""

from dataclasses import dataclass

from raylint.model.clusters import Cluster
from raylint.model.data import Data, Table
from raylint.model.places import Place, Unreadable


@dataclass(frozen=True, slots=True)
class Invocation:
    """A line that runs a Python file: an `entrypoint`, an `import_path`, `python train.py`."""

    place: Place
    script: str | None
    """The file, when it is in the project."""
    cluster: Cluster | None = None
    submitted: bool = False
    """It runs as a Ray job, so it joins a running cluster."""
    entrypoint: Table | None = None
    """A job's own resources, under the option names of `ray.remote`."""
    runtime_env: Data | None = None
    environment: Table | None = None
    """Variables that the script starts with."""
    arguments: tuple[str | None, ...] = ()
    """The script's command line; None for a word that is unknown."""
    application: Table | None = None
    """The entry of a Serve config's `applications` that deploys it."""


@dataclass(frozen=True, slots=True)
class ClusterFiles:
    clusters: tuple[Cluster, ...] = ()
    invocations: tuple[Invocation, ...] = ()
    runtime_envs: tuple[Data, ...] = ()
    """Environments that no invocation carries, such as a lone `runtime_env.yaml`."""
    unreadable: tuple[Unreadable, ...] = ()
