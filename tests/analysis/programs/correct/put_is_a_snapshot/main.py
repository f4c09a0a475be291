# args: --ray-version 2.46
import ray
import torch

m = torch.nn.Linear(1, 1)
ref = ray.put(m)
m.cuda()
@ray.remote
def f(m):
    return m(torch.zeros(1))
ray.get(f.remote(ref))
