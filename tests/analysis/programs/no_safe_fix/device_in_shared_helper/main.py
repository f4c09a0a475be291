# args: --ray-version 2.46
import ray
import torch

def load():
    return torch.zeros(1).to("cuda:1")
@ray.remote(num_gpus=1)
def f():
    load()
@ray.remote(num_gpus=2)
def g():
    torch.zeros(1).to("cuda:0")
    load()
ray.get([f.remote(), g.remote()])
