# args: --ray-version 2.46
import ray
import torch

num_gpus = 0
exec(open("configurator.py").read())
@ray.remote(num_gpus=num_gpus)
def f():
    return torch.zeros(1).cuda().item()
ray.get(f.remote())
