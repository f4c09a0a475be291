# args: --ray-version 2.46
# want: RAY101
import os
import ray
import torch
from ext import load
class M:
    def __init__(self): self.m = torch.load("m").cuda()
    def __call__(self, b): return b
def run(ds): return ds.map_batches(M, batch_size=8, concurrency=2)
ray.init(); run(load()).show()
