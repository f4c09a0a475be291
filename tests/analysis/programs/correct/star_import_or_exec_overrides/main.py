# args: --ray-version 2.46
import ray
import torch

NUM_GPUS = 0
try:
    from local_settings import *
except ImportError:
    pass
@ray.remote(num_gpus=NUM_GPUS)
def f():
    return torch.zeros(1).cuda().item()
ray.get(f.remote())
