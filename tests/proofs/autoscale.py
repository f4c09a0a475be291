"""Asks Ray's autoscaler which nodes it would add to cluster.yaml for one request, given as JSON."""

import json
import sys
from functools import partial

import yaml
from ray.autoscaler._private import resource_demand_scheduler as scheduler
from ray.autoscaler._private.kuberay.autoscaling_config import (
    _derive_autoscaling_config_from_ray_cr,
)
from ray.autoscaler._private.util import prepare_config, validate_config

if __name__ == "__main__":
    with open("cluster.yaml") as file:
        config = yaml.safe_load(file)
    if "apiVersion" in config:
        config["metadata"]["namespace"] = "default"
        config = _derive_autoscaling_config_from_ray_cr(config)
    else:
        validate_config(config := prepare_config(config))
    head = config["head_node_type"]
    added, _ = scheduler.get_nodes_for(
        config["available_node_types"],
        {head: 1},
        head,
        config["max_workers"],
        [json.loads(sys.argv[1])],
        partial(scheduler._default_utilization_scorer, node_availability_summary=None),
    )
    print("adds:", sorted(added))
