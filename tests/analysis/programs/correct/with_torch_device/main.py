# args: --ray-version 2.46
import ray
import torch

@ray.remote(num_gpus=1)
def f():
    with torch.device("cuda"):
        return (torch.randn(9, 9) @ torch.randn(9, 9)).sum().item()
ray.get(f.remote())
