# args: --ray-version 2.46
import ray
import torch

@ray.remote(num_gpus=1)
class W:
    def __init__(self):
        self.m = torch.nn.Linear(1, 1)
    def _to_gpu(self):
        self.m.cuda()
w = W.options(name="w").remote()
