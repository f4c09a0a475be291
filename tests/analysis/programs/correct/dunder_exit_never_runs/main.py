# args: --ray-version 2.46
import ray
import torch

ray.init(num_gpus=1)
@ray.remote(num_gpus=1)
class T:
    def run(self):
        return torch.zeros(2).cuda().sum().item()
class Stage:
    def __enter__(self):
        self.w = T.remote()
        return self
    def __exit__(self, *exc):
        ray.kill(self.w)
with Stage() as a:
    ray.get(a.w.run.remote())
with Stage() as b:
    ray.get(b.w.run.remote())
