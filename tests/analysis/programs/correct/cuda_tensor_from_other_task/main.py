# args: --ray-version 2.46
import ray
import torch

@ray.remote(num_gpus=1)
def make():
    return torch.randn(9, 9, device="cuda")
@ray.remote(num_gpus=1)
def use(x):
    w = torch.ones(9, 9).type_as(x)
    return (x @ w).sum().item()
ray.get(use.remote(make.remote()))
