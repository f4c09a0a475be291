# args: --ray-version 2.46
import ray
import torch

import functools
ray.init(num_gpus=1)
@ray.remote(num_gpus=1)
class A:
    def f(self):
        return torch.zeros(1).cuda().item()
class C:
    @functools.cached_property
    def actor(self):
        return A.remote()
c = C()
x, y = c.actor, c.actor
ray.get([x.f.remote(), y.f.remote()])
