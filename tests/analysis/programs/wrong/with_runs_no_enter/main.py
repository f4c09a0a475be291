# args: --ray-version 2.46
# want: RAY401
import os
import ray
from ext import t
class R:
    def __enter__(self): ray.init(num_cpus=0, num_gpus=1, ignore_reinit_error=True); return self
    def __exit__(self, *a): ray.shutdown()
with R(): ray.get(ray.remote(t).remote())
