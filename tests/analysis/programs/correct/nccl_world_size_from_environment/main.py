# args: --ray-version 2.46
import ray
import torch
import os

import torch.distributed as dist
@ray.remote(num_gpus=0.5)
def f(port):
    os.environ.update(RANK="0", WORLD_SIZE="1", MASTER_ADDR="localhost", MASTER_PORT=str(port))
    dist.init_process_group("nccl")
ray.get([f.remote(p) for p in range(29500, 29504)])
