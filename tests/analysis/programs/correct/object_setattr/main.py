# args: --ray-version 2.46
import ray
import torch
from dataclasses import dataclass, field

@dataclass(frozen=True)
class S:
    device: str = "cuda"
    num_gpus: float = 0
    def __post_init__(self):
        if self.device.startswith("cuda"):
            object.__setattr__(self, "num_gpus", 1)
s = S()
@ray.remote(num_gpus=s.num_gpus)
def f():
    return torch.zeros(2).to(s.device).sum().item()
ray.get(f.remote())
