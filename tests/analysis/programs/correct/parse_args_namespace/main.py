# args: --ray-version 2.46
import ray
import torch
import argparse

class Cfg:
    gpus = 0
cfg = Cfg()
p = argparse.ArgumentParser()
p.add_argument("--gpus", type=int, required=True)
p.parse_args(namespace=cfg)
@ray.remote(num_gpus=cfg.gpus)
def f():
    return torch.zeros(1).cuda().item()
ray.get(f.remote())
