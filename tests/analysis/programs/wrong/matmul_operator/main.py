# args: --ray-version 2.46
# want: RAY206
import os
import ray
import numpy as np
@ray.remote(num_cpus=0)
def f():
    a = np.random.rand(4000, 4000)
    return (a @ a).sum()
ray.get([f.remote() for _ in range(100)])
