# args: --ray-version 2.46
import ray
import torch

cfg = {"num_gpu": 1}
print(cfg["num_gpu"])
@ray.remote(**cfg)
def f():
    torch.zeros(1).cuda()
