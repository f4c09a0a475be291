# args: --ray-version 2.46
import ray
import torch

import torch.distributed as dist
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy
@ray.remote(num_gpus=0.5)
class W:
    def __init__(self, r):
        dist.init_process_group("nccl", rank=r, world_size=2)
nodes = ray.nodes()
ws = [W.options(scheduling_strategy=NodeAffinitySchedulingStrategy(nodes[r]["NodeID"], soft=False)).remote(r) for r in range(2)]
