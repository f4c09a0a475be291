# args: --ray-version 2.46
import ray
import torch

@ray.remote(num_gpus=2)
class W:
    def load(self, i):
        torch.zeros(1).to(f"cuda:{i}")
w = W.remote()
for i in (0, 0, 0, 0, 0, 0, 0, 0, 1):
    w.load.remote(i)
