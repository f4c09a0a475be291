# args: --ray-version 2.46
import ray
import torch

@ray.remote(num_gpus=1)
class W:
    def __init__(self):
        self.m = torch.nn.Linear(1, 1)
        self.on = False
    def run(self):
        if self.on:
            self.m.cuda()
    def enable(self):
        self.on = True
w = W.options(name="w", lifetime="detached").remote()
