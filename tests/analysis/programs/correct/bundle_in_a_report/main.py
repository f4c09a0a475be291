# args: --ray-version 2.61
import ray, json
from ray.train import ScalingConfig
def describe(cfg):
    sc = ScalingConfig(num_workers=cfg.n, use_gpu=True, resources_per_worker={"CPU": cfg.cpus, "GPU": cfg.gpus})
    json.dump({"workers": cfg.n, "resources_per_worker": {"cpu": cfg.cpus, "gpu": cfg.gpus}}, open("run.json", "w"))
    return sc
