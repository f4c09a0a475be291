# args: --ray-version 2.46 --node GPU=1,CPU=8
import torch
from ray import serve

@serve.deployment(ray_actor_options={"num_gpus": 1}, autoscaling_config={"min_replicas": 0, "max_replicas": 1})
class A:
    def __init__(self):
        torch.zeros(1).cuda()
@serve.deployment
class I:
    def __init__(self, *m):
        self.m = m
app = I.bind(A.bind(), A.options(name="b").bind())
