# args: --ray-version 2.46
# want: RAY401
import os
import ray
import torch
use_gpu = torch.cuda.is_available()
ray.init(num_cpus=0 if use_gpu else 4, num_gpus=1 if use_gpu else 0)
@ray.remote
def f(): return 1
ray.get(f.remote())
