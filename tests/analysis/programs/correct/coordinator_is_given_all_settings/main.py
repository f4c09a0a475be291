# args: --ray-version 2.61
import ray
from framework import Controller
def main(cfg):
    print("GPUs:", cfg.num_gpus)
    c = ray.remote(Controller).options(num_cpus=cfg.num_cpus).remote(cfg)
    ray.get(c.fit.remote())
