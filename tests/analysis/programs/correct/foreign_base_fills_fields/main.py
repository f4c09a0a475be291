# args: --ray-version 2.46
import ray
import torch

from tap import Tap
class Args(Tap):
    gpus: int = 0
a = Args()
a.parse_args()
@ray.remote(num_gpus=a.gpus)
def f():
    return torch.zeros(1).cuda().item()
ray.get(f.remote())
