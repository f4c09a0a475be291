# args: --ray-version 2.46
import ray
import torch

@ray.remote(num_gpus=1)
def f():
    m = torch.load("m.pt", map_location={"cuda:1": "cuda:0"})
    return torch.matmul(m, m)
ray.get(f.remote())
