# args: --ray-version 2.46
# want: RAY102
import os
import ray
@ray.remote
def f(b): return b // len(ray.get_gpu_ids())
ray.get(f.remote(64))
