# args: --ray-version 2.46
import ray
import torch

class Agent:
    def __init__(self):
        self.net = torch.nn.Linear(2, 2).cuda()
        self.cfg = {"a": 1}
    def __getstate__(self):
        return {"cfg": self.cfg}
@ray.remote
def f(a):
    return a.cfg
ray.get(f.remote(Agent()))
