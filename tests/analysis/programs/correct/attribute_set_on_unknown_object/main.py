# args: --ray-version 2.46
import ray
import torch

from yacs.config import CfgNode
cfg = CfgNode()
cfg.GPUS = 0
cfg.merge_from_file("c.yaml")
@ray.remote(num_gpus=cfg.GPUS)
def f():
    return torch.zeros(1).cuda().item()
ray.get(f.remote())
