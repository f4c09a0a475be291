# args: --ray-version 2.46
import ray
import torch

@ray.remote(num_gpus=1)
class W:
    def __init__(self):
        self.m = torch.nn.Linear(1, 1)
        self.steps = 0
    def step(self):
        self.steps += 1
        if self.steps > 100:
            self.m.cuda()
w = W.remote()
for _ in range(1000):
    w.step.remote()
