# args: --ray-version 2.46
# want: RAY331
import os
import ray
from vllm import LLM
class P:
    def __init__(self): self.l = LLM("m", tensor_parallel_size=2, worker_use_ray=True)
    def __call__(self, b): return b
ray.data.range(9).map_batches(P, num_gpus=2, concurrency=1, batch_size=4).show()
