# args: --ray-version 2.46
# want: RAY102
import os
import ray
@ray.remote(num_gpus=0)
class A:
    def __init__(self):
        os.environ["CUDA_VISIBLE_DEVICES"] = ",".join(map(str, ray.get_gpu_ids()))
        import torch
        self.m = torch.nn.Linear(1, 1).cuda()
a = A.remote()
