"""Cluster definitions: manifests, launcher files and scripts in, the model out."""

from __future__ import annotations

import json
import os
from typing import Any

from raylint.apis.clusters.described import cluster_of_json, cluster_of_nodes
from raylint.errors import RaylintError
from raylint.model.clusters import Cluster
from raylint.model.definitions import ClusterFiles

__all__ = ["cluster_of_nodes", "load_cluster", "read_cluster_files"]


def read_cluster_files(workspace: Any) -> ClusterFiles:
    return ClusterFiles()


def load_cluster(path: str | os.PathLike[str]) -> Cluster:
    name = os.fspath(path)
    try:
        with open(name, "rb") as file:
            data = json.load(file)
    except OSError as error:
        raise RaylintError(f"cannot read the cluster file {name}: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise RaylintError(f"{name} is not valid JSON: {error}") from None
    return cluster_of_json(data, name)
