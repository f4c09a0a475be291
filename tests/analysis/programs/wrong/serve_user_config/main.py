# args: --ray-version 2.46
# want: RAY101
import os
import ray
import torch
from ray import serve
@serve.deployment(user_config={"device": "cuda"})
class A:
    def reconfigure(self, c): self.m = torch.load("m").to(c["device"])
app = A.bind()
