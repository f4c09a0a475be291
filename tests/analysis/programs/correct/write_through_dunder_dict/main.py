# args: --ray-version 2.46
import ray
import torch
import json

class Config:
    def __init__(self):
        self.num_gpus = 0
        self.device = "cuda"
cfg = Config()
cfg.__dict__.update(json.load(open("c.json")))
@ray.remote(num_gpus=cfg.num_gpus)
def f():
    return torch.zeros(2).to(cfg.device).sum().item()
ray.get(f.remote())
