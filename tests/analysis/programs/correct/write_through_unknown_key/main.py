# args: --ray-version 2.46
import ray
import torch
import sys

cfg = {"ray": {"num_gpus": 0}}
for item in sys.argv[1:]:
    section, key, value = item.split(":")
    cfg[section][key] = float(value)
@ray.remote(**cfg["ray"])
def f():
    return torch.zeros(1).cuda().item()
ray.get(f.remote())
