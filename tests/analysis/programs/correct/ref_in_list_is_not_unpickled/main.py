# args: --ray-version 2.46
import ray
import torch

t = torch.zeros(1, device="cuda")
ref = ray.put(t)
@ray.remote(num_gpus=1)
def g(t):
    return t.cuda().sum().item()
@ray.remote
def coordinator(refs):
    return ray.get([g.remote(r) for r in refs])
ray.get(coordinator.remote([ref]))
