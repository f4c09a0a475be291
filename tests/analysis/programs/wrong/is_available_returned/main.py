# args: --ray-version 2.46
# want: RAY101
import os
import ray
import torch
ray.init(num_gpus=1)
@ray.remote
def f(): return torch.cuda.is_available()
print(ray.get(f.remote()))
