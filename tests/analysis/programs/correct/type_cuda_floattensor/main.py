# args: --ray-version 2.46
import ray
import torch

@ray.remote(num_gpus=1)
def f():
    dtype = torch.cuda.FloatTensor
    x = torch.randn(9, 9).type(dtype)
    return (x @ x).sum().item()
ray.get(f.remote())
