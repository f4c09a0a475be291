# args: --ray-version 2.46
# want: RAY101
import os
import ray
import torch
from concurrent.futures import ThreadPoolExecutor
def g(x): return torch.ones(x).cuda()
@ray.remote
def f(xs):
    with ThreadPoolExecutor() as ex: return list(ex.map(g, xs))
ray.get(f.remote([1]))
