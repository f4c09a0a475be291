# args: --ray-version 2.46
# want: RAY101
import os
import ray
import torch
ray.init(num_gpus=1)
device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
@ray.remote
def f(): return torch.nn.Linear(2, 2).to(device)(torch.ones(2).to(device)).sum().item()
ray.get(f.remote())
