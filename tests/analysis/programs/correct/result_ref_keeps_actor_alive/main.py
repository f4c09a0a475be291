# args: --ray-version 2.46
import ray
import torch

ray.init(num_gpus=1)
@ray.remote(num_gpus=1)
class T:
    def run(self, s):
        return torch.zeros(2).cuda().sum().item()
refs = [T.remote().run.remote(s) for s in range(4)]
print(ray.get(refs))
