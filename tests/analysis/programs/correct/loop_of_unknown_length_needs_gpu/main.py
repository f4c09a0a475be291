# args: --ray-version 2.46
import ray
import torch
import json

@ray.remote
def f(cfg):
    for i in cfg["gpu_ids"]:
        torch.cuda.synchronize(i)
ray.get(f.remote(json.load(open("c.json"))))
