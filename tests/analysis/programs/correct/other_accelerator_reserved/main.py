# args: --ray-version 2.46
import ray
import torch

import torch_npu
from torch_npu.contrib import transfer_to_npu
@ray.remote(resources={"NPU": 1})
def f():
    return torch.zeros(1).cuda().item()
ray.get(f.remote())
