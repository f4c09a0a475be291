# args: --ray-version 2.46
# want: RAY101
import os
import ray
import torch
ref = ray.put({"device": "cuda"})
@ray.remote
def f(cfg): return torch.ones(1).to(cfg["device"]).item()
ray.get(f.remote(ref))
