# args: --ray-version 2.46 --node GPU=1,CPU=8
import torch
import os
from ray import serve

@serve.deployment(ray_actor_options={"num_gpus": 1})
class A:
    def __init__(self):
        torch.zeros(1).cuda()
@serve.deployment(ray_actor_options={"num_gpus": 1})
class B:
    def __init__(self):
        torch.zeros(1).cuda()
@serve.deployment
class I:
    def __init__(self, m):
        self.m = m
app = I.bind(A.bind() if os.getenv("KIND") == "a" else B.bind())
