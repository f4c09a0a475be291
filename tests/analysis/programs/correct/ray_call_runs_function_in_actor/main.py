# args: --ray-version 2.46
import ray
import torch
import os

@ray.remote(num_gpus=1)
class W:
    def init(self, r):
        torch.cuda.set_device(r)
def share(self, ids):
    os.environ["CUDA_VISIBLE_DEVICES"] = ids
ws = [W.remote() for _ in range(2)]
ray.get([w.__ray_call__.remote(share, "0,1") for w in ws])
ray.get([w.init.remote(r) for r, w in enumerate(ws)])
