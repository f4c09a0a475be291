# args: --ray-version 2.46
import torch
from ray import serve

@serve.deployment(user_config={"device": "cpu"})
class M:
    def __init__(self):
        self.device = "cuda"
    def reconfigure(self, c):
        self.device = c["device"]
    def __call__(self, r):
        return torch.zeros(1).to(self.device)
app = M.bind()
