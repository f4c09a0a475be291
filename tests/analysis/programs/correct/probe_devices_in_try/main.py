# args: --ray-version 2.46
import ray
import torch

@ray.remote
def f():
    for d in ("cuda", "mps", "cpu"):
        try:
            torch.zeros(1, device=d)
            break
        except (RuntimeError, AssertionError):
            continue
    return torch.zeros(1).to(d)
ray.get(f.remote())
