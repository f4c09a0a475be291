# args: --ray-version 2.46
import ray
import torch

import attrs
@attrs.define
class S:
    gpus: int = 0
    def __attrs_post_init__(self):
        self.gpus = 1
@ray.remote(num_gpus=S().gpus)
def f():
    torch.zeros(1).cuda()
f.remote()
