# args: --ray-version 2.46
# want: RAY101
import os
import ray
import torch
dtype = torch.cuda.FloatTensor
@ray.remote
def f(): return torch.ones(2).type(dtype)
ray.get(f.remote())
