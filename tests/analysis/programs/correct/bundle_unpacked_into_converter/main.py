# args: --ray-version 2.61
import ray
from ray.util.placement_group import placement_group
def to_ray(cpu, gpu): return {"CPU": cpu, "GPU": gpu}
def reserve(cfg):
    bundles = [{"cpu": w.cpu, "gpu": w.gpu} for w in cfg.workers]
    return placement_group([to_ray(**b) for b in bundles])
