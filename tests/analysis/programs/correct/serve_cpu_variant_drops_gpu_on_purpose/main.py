# args: --ray-version 2.46
import torch
from ray import serve

@serve.deployment(ray_actor_options={"num_gpus": 1})
class M:
    def __init__(self, device):
        torch.zeros(1).to(device)
gpu_app = M.bind("cuda")
cpu_app = M.options(ray_actor_options={"num_cpus": 4}).bind("cpu")
