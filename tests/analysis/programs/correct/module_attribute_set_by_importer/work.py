import ray
import torch

import config
@ray.remote(num_gpus=config.NUM_GPUS)
def f():
    return torch.zeros(1).cuda().item()
def go():
    ray.get(f.remote())
