# args: --ray-version 2.46
# want: RAY101
import os
import ray
import torch
from ray import serve
@serve.deployment
class M:
    def __init__(self): self.m = torch.load("m")
    async def __call__(self, r):
        d = await r.json()
        if "x" not in d: return {"error": "no x"}
        return self.m(torch.tensor(d["x"]).cuda()).tolist()
app = M.bind()
