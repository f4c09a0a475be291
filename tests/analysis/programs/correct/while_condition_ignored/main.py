# args: --ray-version 2.46
import ray
import torch

@ray.remote
def f(gpus):
    while gpus:
        torch.cuda.synchronize(gpus.pop())
ray.get(f.remote([]))
