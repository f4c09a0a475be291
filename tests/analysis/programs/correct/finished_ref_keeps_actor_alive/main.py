# args: --ray-version 2.46
import ray
import torch

ray.init(num_gpus=1)
@ray.remote(num_gpus=1)
class T:
    def run(self, s):
        return torch.zeros(2).cuda().sum().item()
a = T.remote()
ref = a.run.remote(1)
print(ray.get(ref))
del a
b = T.remote()
print(ray.get(b.run.remote(ref)))
