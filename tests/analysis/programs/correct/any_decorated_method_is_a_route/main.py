# args: --ray-version 2.46
import torch
from ray import serve

@serve.deployment
class M:
    def __init__(self):
        self.net = torch.nn.Linear(2, 2)
    @torch.no_grad()
    def to_gpu(self):
        self.net.cuda()
    @staticmethod
    def gpu_memory():
        return torch.cuda.mem_get_info()
    def __call__(self, r):
        if torch.cuda.is_available():
            return self.gpu_memory()
        return 0
app = M.bind()
