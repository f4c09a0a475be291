# args: --ray-version 2.46
# want: RAY101
import os
import ray
import torch, asyncio
from ray import serve
@serve.deployment
class M:
    def _load(self, i): return torch.load(i).cuda()
    async def __call__(self, r):
        return await asyncio.get_running_loop().run_in_executor(None, self._load, "a")
app = M.bind()
