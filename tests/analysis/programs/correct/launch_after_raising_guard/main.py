# args: --ray-version 2.46
import ray
import torch

ray.init(num_cpus=2, num_gpus=0)
@ray.remote(num_gpus=1)
class A:
    def f(self):
        return torch.zeros(1).cuda().item()
def bench():
    if not torch.cuda.is_available():
        raise RuntimeError("skip")
    ray.get(A.remote().f.remote())
try:
    bench()
except RuntimeError:
    pass
