# args: --ray-version 2.46 --node CPU=8
import ray
import torch

@ray.remote(num_gpus=1)
def g():
    return torch.zeros(1).cuda().item()
if torch.cuda.is_available():
    ray.get(g.remote())
