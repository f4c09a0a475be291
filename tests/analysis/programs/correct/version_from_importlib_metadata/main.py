# args: --ray-version 2.46
import ray

import importlib.metadata as m
if m.version("ray") < "2.44":
    ray.init(_redis_max_memory=10**8)
else:
    ray.init()
