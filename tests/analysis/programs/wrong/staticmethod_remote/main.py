# args: --ray-version 2.46
# want: RAY101
import os
import ray
import torch
class Job:
    @staticmethod
    @ray.remote
    def fit(p): return torch.ones(1).cuda()
ray.get(Job.fit.remote("a"))
