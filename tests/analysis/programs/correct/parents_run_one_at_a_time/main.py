# args: --ray-version 2.46
import ray
import torch

ray.init(num_gpus=2)
@ray.remote(num_gpus=1)
def child():
    return torch.zeros(1).cuda().item()
@ray.remote(num_gpus=1)
def parent():
    return torch.zeros(1).cuda().item() + ray.get(child.remote())
for _ in range(5):
    ray.get(parent.remote())
