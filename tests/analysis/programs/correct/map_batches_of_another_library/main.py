# args: --ray-version 2.46
import ray
import torch

from frames import column
def gpu(b):
    return torch.tensor(b).cuda()
def f(col):
    return col.map_batches(gpu)
ray.init()
