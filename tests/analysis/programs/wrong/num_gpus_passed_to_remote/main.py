# args: --ray-version 2.46
# want: RAY203
import os
import ray
@ray.remote
class A:
    def __init__(self): pass
A.remote(num_gpus=1)
