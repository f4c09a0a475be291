# args: --ray-version 2.46
import ray
import torch

@ray.remote(num_gpus=1)
class A:
    def f(self):
        return torch.zeros(1).cuda().item()
with ray.init(num_gpus=1):
    a = A.remote()
    ray.get(a.f.remote())
with ray.init(num_gpus=2):
    ws = [A.remote() for _ in range(2)]
    ray.get([w.f.remote() for w in ws])
