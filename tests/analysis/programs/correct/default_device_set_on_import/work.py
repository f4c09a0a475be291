import ray
import torch

torch.set_default_device("cuda")
@ray.remote(num_gpus=1)
def f():
    return (torch.randn(9, 9) @ torch.randn(9, 9)).sum().item()
