# args: --ray-version 2.61
from ray import tune
import ray
from mylib import launch
n = ray.cluster_resources().get("GPU", 0)
resource_bundle = {"cpu": 2, "gpu": 1}
launch(resources_per_trial=resource_bundle)
