# args: --ray-version 2.46
# want: RAY102
import os
import ray
@ray.remote
def f(): return sorted(int(i) for i in ray.get_gpu_ids())[0]
ray.get(f.remote())
