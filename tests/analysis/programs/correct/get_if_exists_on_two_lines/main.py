# args: --ray-version 2.46
import ray
import torch

ray.init(num_gpus=1)
@ray.remote(num_gpus=1)
class A:
    def f(self):
        return torch.zeros(1).cuda().item()
def actor():
    return A.options(name="a", get_if_exists=True).remote()
x = actor()
y = A.options(name="a", get_if_exists=True).remote()
ray.get([x.f.remote(), y.f.remote()])
