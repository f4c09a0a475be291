# args: --ray-version 2.46
import ray
import torch

class L(torch.nn.Module):
    def forward(self, x):
        return x.cuda()
@ray.remote(num_gpus=1)
def f():
    return torch.nn.Sequential(L())(torch.zeros(1))
ray.get(f.remote())
