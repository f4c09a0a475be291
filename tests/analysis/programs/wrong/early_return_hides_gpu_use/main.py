# args: --ray-version 2.46
# want: RAY101
import os
import ray
import torch
@ray.remote
def f(p):
    if not os.path.exists(p): return None
    return torch.load(p).cuda()
ray.get([f.remote(p) for p in os.listdir(".")])
